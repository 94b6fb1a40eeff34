#pragma once

#include <memory>

#include "base/document.hpp"
#include "jobspec/request.hpp"

namespace rq {

/// Reads an RFC 31 constraint. Null if it admits every node, whatever the graph.
std::shared_ptr<const NodePredicate> parse_constraint(Value value);

}  // namespace rq
