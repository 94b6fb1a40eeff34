// Finds, for each node, the next time at which it could have room for its part of a request, and so
// the next time at which enough nodes could. It only rules starts out; the search decides.
#pragma once

#include "ledger/ledger.hpp"
#include "match/plan/analysis.hpp"

namespace rq {

class Openings {
 public:
  Openings(const Ledger& ledger, NodeNeed need, Rejections& rejections, Time from, Time duration);

  /// No start from `t` up to the result can fit. The horizon if none can. `t` must not fall,
  /// nor lie before `from`.
  Time first_from(Time t);

 private:
  /// Neighbours that are alike and hold the same jobs, and so open together.
  struct Nodes {
    Time opening;
    /// The last start that need not be looked at again.
    Time open_until;
    BranchId first;
    std::uint32_t count;
  };
  /// Until that time, so many more units are busy for some of the window.
  struct Blocker {
    Time until;
    Amount units;
  };

  void add_nodes_below(BranchId parent, Rejections& rejections, Time from);
  void add_nodes(WordId word, Mask nodes, Time from);
  void find_opening(Nodes& nodes, Time t);
  /// When so many units of the blockers are no longer busy. There must be that many.
  static Time time_to_free(std::span<Blocker> blockers, Amount units);

  // Each returns a time before which the thing cannot be had, `t` itself if it may be had at `t`.
  Time vertex_opening(Place place, const Step& step, Time t);
  Time entry_opening(BranchId parent, const Step& step, Amount times, Time t);
  Time branches_opening(const Group& group, const Step& step, Amount units, Time t);
  Time leaves_opening(BranchId first, BranchId end, TypeId type, Amount units, Time t);
  /// For a start from which no more than `spare` of the children are held at some time.
  Time word_opening(WordId word, Mask mask, Amount spare, Time t);
  /// Empty unless each order is for leaves within one word.
  std::optional<Time> orders_opening(BranchId parent, const Step& step, Time t);
  void add_blockers(const Part& part, Amount size, Window window);

  const Tree& tree_;
  const Holds& holds_;
  NodeNeed need_;
  Time duration_;
  std::vector<Nodes> nodes_;
  Amount node_count_ = 0;
  std::vector<Blocker> busy_nodes_;
  /// The openings found for the node at hand hold for every start up to this one.
  Time open_until_ = 0;
  std::vector<Blocker> blockers_;
};

}  // namespace rq
