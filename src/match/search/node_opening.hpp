// How much of a demand one node could meet from a given start, and when it could next meet more.
// These are upper bounds on room, and so lower bounds on time.
#pragma once

#include "ledger/ledger.hpp"
#include "match/plan/node_demand.hpp"

namespace rq {

/// Until that time, so many more units are busy for some of the window.
struct Blocker {
  Time until;
  Amount units;
};

/// When so many units of the blockers are no longer busy. There must be that many. It uses the
/// blockers up.
Time time_to_free(std::span<Blocker> blockers, Amount units);

class NodeOpening {
 public:
  struct Room {
    /// For a start before it rises, the node gives no more than `units`, and after that `most`.
    Amount units = 0;
    Amount most = 0;
    Time rises = 0;
    /// The last start for which it need not be looked at again.
    Time holds_until = -1;

    Amount units_at(Time t) const { return t < rises ? units : most; }
  };

  NodeOpening(const Ledger& ledger, const NodeDemand& demand, Time duration)
      : tree_(ledger.tree()), holds_(ledger.holds()), demand_(demand), duration_(duration) {}

  Room room_from(BranchId node, Time t) {
    return demand_.kind == NodeDemand::Kind::kNodes ? room_for_one(node, t)
                                                    : room_for_many(node, t);
  }

  /// The same for one start alone.
  Amount units_at(BranchId node, Time t) {
    if (demand_.kind != NodeDemand::Kind::kNodes) return room_for_many(node, t).units_at(t);
    return vertex_opening(tree_.branch(node).place, *demand_.step, t) == t ? 1 : 0;
  }

 private:
  /// Some leaves of one word, and its steps. Those before `end` begin before the window's end.
  struct Scan {
    std::span<const Steps<Mask>::Step> steps;
    Mask leaves;
    std::size_t end = 0;
    /// Going back from there: the steps that are left, and the leaves that were not yet held.
    std::size_t passed = 0;
    Mask free = 0;
  };

  Room room_for_one(BranchId node, Time t);
  Room room_for_many(BranchId node, Time t);

  // Each returns a time before which the thing cannot be had, `t` itself if it may be had at `t`.
  Time vertex_opening(Place place, const Step& step, Time t);
  Time entries_opening(BranchId parent, const Step& step, Amount times, Time t);
  Time entry_opening(BranchId parent, const Step& step, Amount times, Time t);
  Time branches_opening(const Group& group, const Step& step, Amount units, Time t);
  Time leaves_opening(BranchId parent, TypeId type, Amount units, Time t);
  Time equal_leaves_opening(BranchId parent, TypeId type, Amount leaves, Time t);
  /// For a start from which no more than `spare` of the children are held at some time.
  Time word_opening(WordId word, Mask mask, Amount spare, Time t);
  /// Empty unless each order is for leaves within one word.
  std::optional<Time> orders_opening(BranchId parent, const Step& step, Time t);

  /// `t` if no more than `spare` of the scans' leaves are held in its window, or else a later
  /// start.
  Time first_passing(Amount spare, Time t);
  /// What is open at `t` stays so until the window reaches the first of these.
  void note_next_step(std::span<const Steps<Mask>::Step> later, Time t);

  /// The units that a count of leaves takes, where pools are taken whole.
  Amount units_taken_by(const Step& leaves) const;
  /// The units of all the leaves of a type at any depth below a branch, and those that are free.
  struct Stock {
    Amount total = 0;
    Amount free = 0;
  };
  /// Also pushes the blockers of those that are not.
  Stock take_stock(BranchId parent, TypeId type, Window window);
  void add_held(WordId word, Mask leaves, Amount size, Window window);
  void add_shares(const Profile& shares, Amount size, Window window);

  const Tree& tree_;
  const Holds& holds_;
  NodeDemand demand_;
  Time duration_;
  /// Whether only holds on whole vertices have been looked at for the node at hand. If so, what was
  /// found holds for every start up to `open_until_`.
  bool is_plain_ = true;
  Time open_until_ = 0;
  std::vector<Blocker> blockers_;
  std::vector<Scan> scans_;
  /// For each member of a slot: the end of its blockers, and its free units.
  std::vector<std::pair<std::size_t, Amount>> members_;
};

}  // namespace rq
