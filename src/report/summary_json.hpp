// The figures of a run as JSON.
#pragma once

#include "io/json_writer.hpp"
#include "sim/summary.hpp"

namespace rq {

/// Writes the members "overall" and "queues" of an object.
void write_json_members(JsonWriter& json, const Summary& summary);
/// Writes the member "by", if there are breakdowns.
void write_json_breakdowns(JsonWriter& json, const Summary& summary);

}  // namespace rq
