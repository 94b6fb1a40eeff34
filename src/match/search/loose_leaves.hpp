// A request for bare leaves, such as 500 cores anywhere, under a policy that stops early. All that
// is gathered is taken, but for the few worst, so each word's leaves are offered as one run of
// bits.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// Whether the top's one entry can be granted so.
bool is_for_loose_leaves(const Search& s, const Step& top);

/// As `gather`, for a plain group. Each offer has one pick, and the merit of its worst leaf.
void offer_runs(Search& s, BranchId parent, const Group& group, const Step& step, Amount wanted);

/// As `choose`, for such offers.
bool choose_among_runs(Search& s, Search::Mark start, const Step& step);

/// The runs that a node has offered, which are still on the stack. Its twins offer the same.
struct NodeRuns {
  BranchId node = kNone;
  std::uint32_t first_offer = 0;
  std::uint32_t end_offer = 0;
};
/// Pushes the offers of another node, unless that is no twin.
bool copy_runs(Search& s, const NodeRuns& runs, BranchId twin);

}  // namespace rq
