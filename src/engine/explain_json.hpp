#pragma once

#include "base/json_writer.hpp"
#include "engine/explain.hpp"

namespace rq {

/// Writes its members into a JSON object that is open.
void write_members(JsonWriter& json, const Explanation& explanation);

}  // namespace rq
