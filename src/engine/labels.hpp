#pragma once

#include <string_view>

#include "graph/tree.hpp"
#include "request/request.hpp"

namespace rq {

/// The label of the entry that a placed vertex matched, going by the types on the way down to it.
/// "" if it has none, or if several entries with different labels could have matched it.
std::string_view label_of(const Tree& tree, const Request& request, VertexId vertex);

}  // namespace rq
