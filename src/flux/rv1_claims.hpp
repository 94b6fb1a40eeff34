#pragma once

#include "flux/claims.hpp"

namespace rq {

/// Exclusive claims for the children and portions that an R names, at whatever depth they lie
/// below their nodes, and a claim for each node: exclusive, with all the levels between, if the R
/// names the whole of everything below it.
std::vector<Claim> read_rv1_claims(const Input& input, const Graph& graph, PathIndex& paths);

}  // namespace rq
