// A machine's node groups, and what a replay did with them. Every node that a group may come to
// have is in the graph from the start, and is down until it is ready. So the machine is never
// rebuilt, and a job is admitted if it fits at the greatest size.
#pragma once

#include <map>
#include <set>

#include "engine/engine.hpp"
#include "sched/node_group_spec.hpp"

namespace rq {

struct NodeGroup {
  NodeGroupSpec spec;
  /// Those that are there at the start, and those that can be added, which are down.
  std::vector<VertexId> present = {};
  std::vector<VertexId> spare = {};
  /// Those among the present that take no work, unlike the new ones that may come in their place.
  std::vector<VertexId> closed = {};
  /// The autoscaler sets its size.
  bool scales = false;
};

/// What a booking means to the removal of its node.
struct Tenant {
  /// It goes with its node.
  bool is_daemon = false;
  /// Why it keeps the node, as in "a pod without a controller", or "".
  std::string blocker = {};
  /// For one that may move: what it asks of another node.
  std::optional<Request> request = {};
};

/// Judges bookings, as an engine has them when it is made.
using TenantJudge = std::function<Tenant(const Booking&)>;

struct Fleet {
  std::vector<NodeGroup> groups = {};
  AutoscalerSpec autoscaler = {};
  /// What is booked before the first job comes.
  std::vector<Snapshot::Job> residents = {};
  /// Those of a trace's script, for this machine.
  std::vector<Request> requests = {};
  /// Empty if no booking may move.
  std::function<TenantJudge(Engine&)> make_judge = {};

  bool scales() const {
    return std::ranges::any_of(groups, [](const NodeGroup& group) { return group.scales; });
  }
};

/// Times are on the trace's clock.
struct FleetHistory {
  /// One node's life. Those that were there at the start were ordered and ready at -kHorizon.
  struct Spell {
    std::size_t group;
    Time ordered;
    Time ready;
    Time gone = kUnbounded;
    /// By type, as the run's capacity.
    std::vector<Amount> units = {};
  };
  /// As things stood when all of an instant's events were over. A job counts as its tasks.
  struct Census {
    Time time = 0;
    Amount created = 0;
    Amount running = 0;
    Amount pending = 0;
    /// Of the whole machine.
    Amount nodes = 0;
    Amount starting = 0;

    bool operator==(const Census&) const = default;
  };

  std::vector<NodeGroupSpec> groups = {};
  std::vector<Spell> spells = {};
  /// One for each change.
  std::vector<Census> censuses = {};
  /// From the first arrival to the last end.
  Window span = {0, 0};
  /// By type: the most that the machine had beyond what it began with.
  std::vector<Amount> peak_growth = {};
  /// By job: the part of its wait through which a node that it then got was starting.
  std::vector<Time> start_up_waits = {};
  /// Off nodes that were removed.
  Amount moved = 0;
  /// The nodes that were little used at some time and could not go, by what kept them.
  std::map<std::string, std::set<VertexId>> kept = {};
};

}  // namespace rq
