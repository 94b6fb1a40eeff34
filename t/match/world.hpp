#pragma once

#include <map>
#include <vector>

#include "graph/graph.hpp"
#include "ledger/timetable.hpp"

namespace rq::model {

/// The units that a job has to itself, by vertex. Its shared holds are the ways down to these.
using Holding = std::map<VertexId, Amount>;

struct Job {
  Window window;
  Holding holding;
};

/// A machine and its jobs, kept in the plainest way: a list of holds on every vertex.
class World {
 public:
  World(Graph graph, SubsystemId dominant);

  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }
  SubsystemId dominant() const { return dominant_; }
  VertexId root() const { return graph_.root(dominant_); }
  VertexId parent(VertexId v) const { return graph_.parent(dominant_, v); }
  const std::vector<VertexId>& children(VertexId v) const { return children_[v]; }
  Amount size(VertexId v) const { return graph_.kind(v).size; }
  /// The vertex and everything below it, in pre-order.
  std::vector<VertexId> subtree(VertexId top) const;
  /// The nearest `node` at or above the vertex, or kNoVertex.
  VertexId node_of(VertexId v) const;
  bool has_child(VertexId v, TypeId type) const;
  bool has_below(VertexId v, TypeId type) const;

  const std::map<JobId, Job>& jobs() const { return jobs_; }
  void add(JobId id, const Job& job);
  void remove(JobId id);

  /// Shared holds count too.
  bool is_held(VertexId v, Window window) const;
  /// The least that is left of the vertex at any time in the window.
  Amount units_left(VertexId v, Window window) const;
  /// Whether the job could be added without any unit being held twice.
  bool has_room_for(const Job& job) const;

  Amount weight(VertexId v) const { return weights_[v]; }
  void set_weight(VertexId v, Amount weight) { weights_[v] = weight; }

  /// The same machine with no jobs, everything up, and infinite weights.
  World emptied() const;
  /// The same jobs and weights on another graph. `new_ids` has kNoVertex for what is gone.
  World moved_to(Graph graph, const std::vector<VertexId>& new_ids) const;

 private:
  struct Hold {
    JobId job;
    Window window;
    /// 0 for a shared hold.
    Amount amount;
  };

  Graph graph_;
  SubsystemId dominant_;
  std::vector<std::vector<VertexId>> children_;
  std::vector<std::vector<Hold>> holds_;
  std::vector<Amount> weights_;
  std::map<JobId, Job> jobs_;
};

}  // namespace rq::model
