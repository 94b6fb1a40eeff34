#pragma once

#include "flux/claims.hpp"

namespace rq {

/// One claim for each vertex of the file, in file order. In `shorthand`, an exclusive vertex with
/// no edges from it stands for its whole subtree.
std::vector<Claim> read_jgf_claims(const Input& input, const Graph& graph, PathIndex& paths,
                                   bool shorthand);

}  // namespace rq
