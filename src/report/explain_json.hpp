#pragma once

#include "engine/explain.hpp"
#include "io/json_writer.hpp"

namespace rq {

/// Writes its members into a JSON object that is open.
void write_members(JsonWriter& json, const Explanation& explanation);

}  // namespace rq
