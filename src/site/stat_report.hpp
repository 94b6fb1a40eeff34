#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "io/json_writer.hpp"
#include "site/statistics.hpp"

namespace rq {

struct TypeUse {
  std::string_view type;
  std::string unit;
  Amount used;
  Amount total;
};

/// Of the types that jobs could be given: leaves, whatever is held, and what is drawn from the
/// auxiliary subsystems.
std::vector<TypeUse> use_by_type(Engine& engine);

/// Of the whole process.
std::int64_t peak_memory_bytes();

/// Writes all that `stat` reports into a JSON object that is open.
void write_members(JsonWriter& json, const Statistics& statistics, std::span<const TypeUse> uses);

}  // namespace rq
