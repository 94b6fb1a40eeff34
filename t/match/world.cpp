#include "t/match/world.hpp"

#include <algorithm>
#include <set>

namespace rq::model {

World::World(Graph graph, SubsystemId dominant)
    : graph_(std::move(graph)),
      dominant_(dominant),
      children_(graph_.size()),
      holds_(graph_.size()),
      weights_(graph_.size(), kUnbounded) {
  for (const EdgeRun& run : graph_.edges(dominant)) {
    for (VertexId i = 0; i < run.count; ++i) children_[run.parent].push_back(run.first_child + i);
  }
}

std::vector<VertexId> World::subtree(VertexId top) const {
  std::vector<VertexId> all;
  for (std::vector<VertexId> rest = {top}; !rest.empty();) {
    all.push_back(rest.back());
    rest.pop_back();
    rest.insert(rest.end(), children(all.back()).rbegin(), children(all.back()).rend());
  }
  return all;
}

VertexId World::node_of(VertexId v) const {
  while (v != kNoVertex && graph_.type(v) != kNode) v = parent(v);
  return v;
}

bool World::has_child(VertexId v, TypeId type) const {
  return std::ranges::any_of(children(v), [&](VertexId c) { return graph_.type(c) == type; });
}

bool World::has_below(VertexId v, TypeId type) const {
  return has_child(v, type) ||
         std::ranges::any_of(children(v), [&](VertexId c) { return has_below(c, type); });
}

void World::add(JobId id, const Job& job) {
  jobs_.emplace(id, job);
  std::set<VertexId> ways;
  for (const auto& [vertex, amount] : job.holding) {
    holds_[vertex].push_back({id, job.window, amount});
    for (VertexId v = parent(vertex); v != kNoVertex; v = parent(v)) ways.insert(v);
  }
  for (const VertexId v : ways) holds_[v].push_back({id, job.window, 0});
}

void World::remove(JobId id) {
  jobs_.erase(id);
  for (std::vector<Hold>& holds : holds_) {
    std::erase_if(holds, [id](const Hold& hold) { return hold.job == id; });
  }
}

bool World::is_held(VertexId v, Window window) const {
  return std::ranges::any_of(holds_[v], [&](const Hold& h) { return h.window.overlaps(window); });
}

Amount World::units_left(VertexId v, Window window) const {
  Amount peak = 0;
  for (const Hold& rise : holds_[v]) {
    if (rise.amount == 0 || !rise.window.overlaps(window)) continue;
    const Time t = std::max(rise.window.start, window.start);
    Amount used = 0;
    for (const Hold& hold : holds_[v]) used += hold.window.contains(t) ? hold.amount : 0;
    peak = std::max(peak, used);
  }
  return size(v) - peak;
}

bool World::has_room_for(const Job& job) const {
  for (const auto& [vertex, amount] : job.holding) {
    if (amount > units_left(vertex, job.window)) return false;
    if (!graph_.kind(vertex).divisible && is_held(vertex, job.window)) return false;
    for (VertexId v = parent(vertex); v != kNoVertex; v = parent(v)) {
      if (units_left(v, job.window) < size(v)) return false;
    }
  }
  return true;
}

World World::emptied() const {
  World empty(graph_, dominant_);
  for (const VertexId v : graph_.down_vertices()) empty.graph_.set_down(v, false);
  return empty;
}

World World::moved_to(Graph graph, const std::vector<VertexId>& new_ids) const {
  World next(std::move(graph), dominant_);
  for (const auto& [id, job] : jobs_) {
    Job kept{job.window, {}};
    for (const auto& [v, amount] : job.holding) {
      if (new_ids[v] != kNoVertex) kept.holding[new_ids[v]] = amount;
    }
    if (!kept.holding.empty() || job.holding.empty()) next.add(id, kept);
  }
  for (VertexId v = 0; v < graph_.size(); ++v) {
    if (new_ids[v] == kNoVertex || next.children(new_ids[v]).empty()) continue;
    next.weights_[new_ids[v]] = weights_[v];
  }
  return next;
}

}  // namespace rq::model
