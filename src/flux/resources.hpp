// The `resources` section of a jobspec.
#pragma once

#include "io/document.hpp"
#include "request/request.hpp"

namespace rq {

/// Reads a jobspec's `resources`. Throws with file, line and cause.
std::vector<Entry> parse_resources(Value list, Warnings& warnings);

}  // namespace rq
