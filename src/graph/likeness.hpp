#pragma once

#include <vector>

#include "graph/tree.hpp"

namespace rq {

/// For each branch, what Tree::likeness says of it. The tree need have all but that.
std::vector<BranchId> find_likenesses(const Tree& tree);

}  // namespace rq
