#pragma once

#include <cstddef>

#include "base/input.hpp"
#include "jobspec/request.hpp"

namespace rq {

inline constexpr std::size_t kMaxJobspecBytes = std::size_t{16} << 20;

/// Reads an RFC 14 or RFC 25 jobspec, in YAML or JSON. Throws with file, line and cause.
Request parse_jobspec(const Input& input);

}  // namespace rq
