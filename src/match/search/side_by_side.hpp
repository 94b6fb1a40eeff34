#pragma once

#include <functional>
#include <span>

#include "match/search/grant.hpp"

namespace rq {

/// Grants one entry as if it stood alone, from what is not tentatively taken.
using GrantOne = std::function<Granted(const Step&, const Count&)>;

/// Grants entries that could want the same vertices below `scope`, on disjoint resources. They go
/// in the order listed if that works. If not, an entry that fails goes first, and failing that the
/// earlier choices are revised one by one, within a budget (Effort::gave_up).
Granted grant_side_by_side(Search& s, BranchId scope, std::span<const Step> steps,
                           const GrantOne& grant_one);

}  // namespace rq
