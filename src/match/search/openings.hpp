// Finds the next time at which enough nodes could have room for a request, in enough racks or
// whatever else it names above them. It only rules starts out; the search decides.
#pragma once

#include "match/plan/shape.hpp"
#include "match/search/node_opening.hpp"

namespace rq {

class Openings {
 public:
  /// The variant's demand must be for something.
  Openings(const Ledger& ledger, PlanVariant& variant, Rejections& rejections, Window starts,
           Time duration);

  /// No start from `t` up to the result can fit; it stops looking at the end of the starts. `t`
  /// must not fall, nor lie before them.
  Time first_from(Time t);

  /// By upper word, some of the nodes that are of no use at the time that `first_from` has just
  /// returned. Empty if the plan may want other things of them.
  std::span<const Mask> useless_at(Time t);

 private:
  /// Nodes of one domain that are alike and hold the same jobs, and so open together.
  struct Nodes {
    NodeOpening::Room room;
    BranchId first;
    std::uint32_t count;
  };
  /// Some of those, in one word.
  struct Members {
    std::uint32_t nodes;
    std::uint32_t upper;
    Mask bits;
  };
  struct Domain {
    std::uint32_t first_nodes;
    std::uint32_t end_nodes;
    Time opening = -1;
  };

  void add_nodes_below(BranchId parent, bool is_in_domain, Rejections& rejections);
  void add_nodes(WordId word, Mask nodes);
  /// The index of the node's class, which is added if it is new.
  std::uint32_t class_of(BranchId node, bool is_never_held, Time opening);
  bool are_alike(BranchId a, BranchId b) const;
  Time opening_of(const Domain& domain, Time t);
  void look_at(Nodes& nodes, Time t);

  const Tree& tree_;
  const Holds& holds_;
  NodeDemand demand_;
  Window starts_;
  /// Null unless the demand is for nodes.
  KnownOpenings* known_;
  NodeOpening node_opening_;
  std::vector<Nodes> nodes_;
  std::vector<Members> members_;
  /// A hash table without chains: a class that is not found is only worked out twice.
  std::vector<std::uint32_t> by_hash_;
  std::uint32_t first_of_domain_ = 0;
  std::vector<Domain> domains_;
  std::vector<Blocker> busy_nodes_;
  std::vector<Blocker> busy_domains_;
  /// For all the starts, and for the last.
  std::vector<Mask> useless_;
  std::vector<Mask> useless_now_;
};

}  // namespace rq
