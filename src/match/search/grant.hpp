// The heart of matching: a vertex makes an offer if each entry below its own can be granted from
// its children's offers. A grant leaves picks on the stack, and returns their vertices' merit.
#pragma once

#include "match/search/search.hpp"

namespace rq {

using Granted = std::optional<Merit>;

/// When gathering may stop: at `bundles` bundles of at least `units` each.
struct Goal {
  Amount units = kUnbounded;
  Amount bundles = 1;
  /// The caller will come back for more if it needs them.
  bool is_provisional = false;
};

/// Pushes the offer that a vertex of the step's type makes, if any. It must not be unmatchable.
bool make_offer(Search& s, Place place, const Step& step, Merit node_score);

/// Pushes the offers of a group in the policy's order, until the goal is reached.
void gather(Search& s, BranchId parent, const Group& group, const Step& step, Goal goal);

/// Replaces the offers since `start` with the picks of the best that cover the largest count
/// allowed. `ranked` says that they are best first already.
Granted choose(Search& s, Search::Mark start, const Count& count, bool ranked);

/// Sorts offers best first, keeping ties in the order met.
void rank(std::span<Offer> offers);
/// The same for the members of a slot, which `variation` takes from the other end.
void rank_members(const Search& s, std::span<Offer> offers);

/// Grants `count` of an entry or a slot from below the branch.
Granted grant(Search& s, BranchId parent, const Step& step, const Count& count);

/// Grants every entry of the step's `with`.
Granted grant_all(Search& s, BranchId parent, const Step& step);

/// The children in the part that the step may match, noting the others as failed.
inline Mask matchable(Search& s, const Part& part, const Step& step) {
  const Mask candidates = s.not_failed(part);
  if (candidates == 0) return 0;
  const Mask unmatchable = s.vacancy.unmatchable(part.word, step);
  s.note_failed(part.word, candidates & unmatchable);
  return candidates & ~unmatchable;
}

inline Amount total_units(std::span<const Offer> offers) {
  Amount total = 0;
  for (const Offer& offer : offers) total = saturating_add(total, offer.units);
  return total;
}

inline Pick::Hold hold_for(const Step& step) {
  if (step.whole) return Pick::Hold::kWhole;
  return step.exclusive ? Pick::Hold::kExclusive : Pick::Hold::kShared;
}

/// Copies the offer's picks to the top of the stack: of a divisible pool, just enough for
/// `wanted`. Takes what they cover off the offer, and returns it.
Amount take_from(Search& s, Offer& offer, Amount wanted);

/// Grants one entry as if it stood alone, from what is not tentatively taken.
using GrantOne = std::function<Granted(const Step&, const Count&)>;

/// Grants entries that could want the same vertices below `scope`, on disjoint resources. They go
/// in the order listed if that works. If not, an entry that fails goes first, and failing that the
/// earlier choices are revised one by one, within a budget (Effort::gave_up).
Granted grant_side_by_side(Search& s, BranchId scope, std::span<const Step> steps,
                           const GrantOne& grant_one);

}  // namespace rq
