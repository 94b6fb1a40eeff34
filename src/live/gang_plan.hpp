// Finds nodes for all of a gang's pods at once, and books nothing.
#pragma once

#include "live/cluster.hpp"

namespace rq::service {

/// Some of a graph's nodes.
class NodeSet {
 public:
  void insert(VertexId node) {
    if (bits_.size() <= node / 8) bits_.resize(node / 8 + 1);
    bits_[node / 8] |= 1 << node % 8;
  }
  bool contains(VertexId node) const {
    return node / 8 < bits_.size() && (bits_[node / 8] >> node % 8 & 1) != 0;
  }
  /// Equal for sets that are.
  const std::string& key() const { return bits_; }

 private:
  std::string bits_;
};

/// Where a pod would go, and with it as many of its gang as must.
struct GangPlan {
  struct Assignment {
    Pod* pod;
    VertexId node;
  };
  /// That pod's is first. Empty if there is no plan.
  std::vector<Assignment> assignments = {};
  /// Why not, if that was asked for.
  std::string refusal = {};
  /// The gang is complete, so that room was looked for.
  bool has_searched = false;
  /// Any other member would be refused alike, whatever nodes it was offered.
  bool fails_for_all = false;
  /// The refusal is of a rule that we cannot judge or carry out, and not for lack of room.
  bool is_in_doubt = false;
  /// It needs room that is held for pods of lower priority.
  bool displaces = false;

  /// Gives the first pod one of these nodes, if need be by a trade with a pod that is like it.
  bool fit_to(const NodeSet& offered);
};

enum class Reason { kWanted, kUnwanted };

/// Plans afresh for all that are not steered or bound, and books nothing. `offered` may be null.
/// Here and below, the cluster's machine must not be stale.
GangPlan plan_gang(Cluster& cluster, Pod& pod, const NodeSet* offered, Reason reason);

/// The plan that is booked for a pod that has one. None if one of its nodes has gone.
GangPlan booked_plan(Cluster& cluster, Pod& pod);

/// Moves the plan's pods to their nodes. Returns the groups whose pods have lost theirs to it.
std::set<std::string> book_plan(Cluster& cluster, const GangPlan& plan, PodState state);

/// What `plan_gang` would look for, for a search that goes node by node.
struct GangDemand {
  /// Pods that are alike.
  struct Kind {
    const Pod* model;
    std::size_t count;
    Request one;

    bool has_rules() const { return one.resources.front().tag != nullptr; }
  };

  std::vector<Pod*> members;
  std::int64_t priority;
  /// The bulkiest is first.
  std::vector<Kind> kinds = {};
  /// The gang must lie within one of these sets of nodes.
  std::vector<std::vector<VertexId>> domains = {};
};

/// Nothing if the gang is incomplete, or asks for what the cluster has none of.
std::optional<GangDemand> demand_of(Cluster& cluster, Pod& pod);

/// For a pod that is unbound.
Request request_of_one(Cluster& cluster, const Pod& pod);
bool fits_on(Engine& engine, const Request& one, VertexId node);
/// Whether a pod with a plan could be given its node now, beside all the others.
bool still_fits(Cluster& cluster, const Pod& pod);
/// Within a trial: frees the pod's room, unless that has been done.
void vacate(Engine& engine, const Pod& pod);

}  // namespace rq::service
