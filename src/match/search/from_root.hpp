// The two ways to grant a request's top entries: depth first from the root, and best first.
#pragma once

#include "match/search/grant.hpp"

namespace rq {

/// Grants `counts` of the top entries `steps` by walking down from the root, each vertex of
/// another type handing on its children's offers.
Granted grant_from_root(Search& s, std::span<const Step> steps, std::span<const Count> counts);
/// The same for an entry that `is_for_loose_leaves`.
bool grant_loose_leaves(Search& s, const Step& step);

/// Pushes the offers that the branch would hand on for one step, of which `wanted` units will do.
void gather_passing_through(Search& s, BranchId from, const Step& step, Amount wanted);

/// Whether the types that the step itself takes all lie below the branch.
bool may_arise_below(const Tree& tree, BranchId b, const Step& step);

/// Grants one entry of `top.with` as ranking every offer on the machine would, but visits its
/// sources in the order of the best that each could offer, and stops when none could do better.
Granted grant_best_first(Search& s, const Step& top, const Step& step, const Count& count);

}  // namespace rq
