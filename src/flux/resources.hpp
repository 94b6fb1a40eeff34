#pragma once

#include <cstddef>
#include <vector>

#include "io/document.hpp"
#include "request/request.hpp"

namespace rq {

inline constexpr std::size_t kMaxEntries = 10'000;
inline constexpr std::size_t kMaxEntryDepth = 64;

/// Reads a jobspec's `resources`. Throws with file, line and cause.
std::vector<Entry> parse_resources(Value list, Warnings& warnings);

}  // namespace rq
