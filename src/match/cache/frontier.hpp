// Hands out the sources of one entry's offers, the most promising first. It pays only for those
// that it hands out: the others wait in their equivalence classes.
#pragma once

#include "ledger/change_log.hpp"
#include "match/cache/equivalence_classes.hpp"
#include "match/cache/tournament.hpp"

namespace rq {

/// The bound of a source that has nothing to offer.
inline constexpr Merit kNoOffer = -kMostMerit;

/// A family at whose members a top entry's offers arise: parents of its type, or a slot's holders.
struct SourceFamily {
  FamilyId family;
  /// Whatever is booked, no offer has more merit than this and its node's for each of `vertices`.
  Merit base = kMostMerit;
  Amount vertices = 0;
};

class Frontier {
 public:
  struct Source {
    /// No offer from it has more merit.
    Merit bound = kNoOffer;
    /// Rises in graph order, which breaks ties.
    WordId order = kNone;
    BranchId branch = kNone;

    /// Less promising: a lower bound, or an equal one that comes later. Written without a branch.
    bool operator<(const Source& other) const {
      return bound - (order > other.order ? 1 : 0) < other.bound;
    }
  };

  Frontier(const EquivalenceClasses& classes, std::span<const SourceFamily> families);

  /// The best of those in play; its bound is kNoOffer if there is none.
  const Source& best();
  /// Takes that one out of play, to come back with `new_bound` at `put_back`.
  void take_best(Merit new_bound);
  void put_back();

  /// These forget what has been learnt: of the sources at, below and above a branch, of those that
  /// a change touches, or of all.
  void invalidate_around(BranchId b);
  /// With `whole_nodes`, a passage counts for all of each node that it touches.
  void reopen(const BranchChange& change, bool whole_nodes);
  void forget();

  std::size_t bytes() const;

 private:
  struct Queue {
    SourceFamily sources;
    /// The first position of the family that has not been visited.
    std::uint32_t next;
  };
  /// For 64 positions.
  struct Flags {
    /// Its bound is in `learnt_`, unless it has nothing.
    Mask visited = 0;
    Mask out_of_play = 0;
  };

  Source head_of(const Queue& queue) const;
  void advance(Queue& queue) const;
  bool is_current(const Source& learnt) const;
  bool has_learnt_better() const;
  void invalidate(BranchId b) {
    const EquivalenceClasses::Membership membership = classes_.membership_of(b);
    if (has(flags_[membership.position / 64].visited, membership.position % 64)) {
      mark_unvisited(membership);
    }
  }
  void invalidate_subtree(BranchId top);
  void mark_unvisited(EquivalenceClasses::Membership membership);
  void drop_outdated();

  const Tree& tree_;
  const EquivalenceClasses& classes_;
  std::vector<Queue> queues_;
  std::vector<std::uint32_t> queue_of_family_;
  std::uint32_t source_count_ = 0;
  /// As Branch::types_below, for the sources themselves.
  Mask source_types_ = 0;
  Tournament<Source> heads_;
  std::vector<Flags> flags_;
  /// A heap. A source that was invalidated leaves an outdated entry behind, which does no harm.
  std::vector<Source> learnt_;
  /// Those out of play: with a bound that was learnt, and with the one that they always have.
  std::vector<Source> taken_;
  std::vector<BranchId> borrowed_;
};

}  // namespace rq
