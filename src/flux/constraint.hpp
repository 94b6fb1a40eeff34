// The constraints of a jobspec, as a filter on nodes.
#pragma once

#include <memory>

#include "io/document.hpp"
#include "request/request.hpp"

namespace rq {

/// Reads an RFC 31 constraint. Null if it admits every node, whatever the graph.
FilterPtr parse_constraint(Value value);

}  // namespace rq
