#include "sim/scale_down.hpp"

#include <algorithm>
#include <utility>

#include "sim/scale_up.hpp"

namespace rq {

ScaleDown::ScaleDown(Scheduler& scheduler, const Fleet& fleet, FleetHistory& history)
    : scheduler_(scheduler), engine_(*scheduler.engine()), fleet_(fleet), history_(history) {
  const TenantJudge judge = fleet.make_judge ? fleet.make_judge(engine_) : TenantJudge();
  for (const Snapshot::Job& resident : fleet.residents) {
    const Booking* const booking = engine_.ledger().find(resident.id);
    if (booking == nullptr) continue;
    // Where nothing moves, the only residents are those that go with their nodes.
    if (judge && !judge(*booking).is_daemon) {
      add(resident.id);
    } else {
      daemons_[nodes_of(engine_.tree(), booking->placement).front()].push_back(resident.id);
    }
  }
}

void ScaleDown::add(JobId id) {
  nodes_[id] = nodes_of(engine_.tree(), engine_.ledger().find(id)->placement);
  for (const VertexId node : nodes_[id]) tenants_[node].push_back(id);
}

void ScaleDown::remove(JobId id) {
  const auto known = nodes_.extract(id);
  if (known.empty()) return;
  for (const VertexId node : known.mapped()) std::erase(tenants_[node], id);
}

bool ScaleDown::is_empty(VertexId node) const {
  const auto found = tenants_.find(node);
  return found == tenants_.end() || found->second.empty();
}

/// A node with gpus is judged by those alone.
bool ScaleDown::is_little_used(VertexId node) {
  const double threshold = fleet_.autoscaler.threshold;
  if (is_empty(node) && !daemons_.contains(node)) return threshold > 0;
  const Tree& tree = engine_.tree();
  const std::vector<Amount> has = units_of_node(engine_, node);
  std::vector<Amount> used(has.size());
  for (auto* const by_node : {&tenants_, &daemons_}) {
    const auto ids = by_node->find(node);
    if (ids == by_node->end()) continue;
    for (const JobId id : ids->second) {
      for_each_amount(tree, engine_.ledger().find(id)->placement,
                      [&](BranchId parent, TypeId type, Amount units) {
                        const BranchId own = tree.branch(parent).node;
                        if (own != kNone && tree.branch(own).vertex == node) used[type] += units;
                      });
    }
  }
  const auto is_low = [&](std::optional<TypeId> type) {
    return !type || has[*type] == 0 ||
           static_cast<double>(used[*type]) < threshold * static_cast<double>(has[*type]);
  };
  return has[kGpu] > 0 ? is_low(kGpu)
                       : is_low(kCore) && is_low(engine_.graph().find_type("memory"));
}

bool ScaleDown::may_drain(VertexId node, const TenantJudge& judge) {
  return std::ranges::all_of(tenants_[node], [&](JobId id) {
    const std::string blocker = judge(*engine_.ledger().find(id)).blocker;
    if (!blocker.empty()) history_.kept[blocker].insert(node);
    return blocker.empty();
  });
}

std::optional<std::vector<ScaleDown::Moved>> ScaleDown::reschedule(VertexId node,
                                                                   std::span<const Place> avoid,
                                                                   const TenantJudge& judge) {
  struct Evictee {
    JobId id;
    Window window;
    std::shared_ptr<const Query> query;
  };
  std::vector<Evictee> evictees;
  for (const JobId id : tenants_[node]) {
    const Booking& booking = *engine_.ledger().find(id);
    const QueuedJob* const job = scheduler_.find(id);
    evictees.push_back({id,
                        {engine_.now(), booking.window.end},
                        job != nullptr ? job->need->quorum
                                       : std::make_shared<const Query>(*judge(booking).request)});
  }
  for (const Evictee& evictee : evictees) engine_.cancel(evictee.id);
  std::vector<Moved> moves;
  for (const Evictee& evictee : evictees) {
    std::optional<Placement> placement = engine_.place(*evictee.query, evictee.window, avoid);
    if (!placement) return std::nullopt;
    engine_.hold(evictee.id, {evictee.window, *placement});
    moves.push_back({evictee.id, std::move(*placement)});
  }
  return moves;
}

std::vector<VertexId> ScaleDown::find_unneeded(std::span<const Surplus> groups) {
  std::vector<VertexId> unneeded;
  std::vector<std::size_t> left;
  std::vector<std::pair<VertexId, std::size_t>> to_drain;
  TenantJudge judge;
  for (const Surplus& group : groups) {
    std::size_t& more = left.emplace_back(group.most);
    for (const VertexId node : group.nodes) {
      if (more == 0) break;
      if ((!is_empty(node) && !fleet_.make_judge) || !is_little_used(node)) continue;
      if (is_empty(node)) {
        unneeded.push_back(node);
        --more;
        continue;
      }
      if (!judge) judge = fleet_.make_judge(engine_);
      if (may_drain(node, judge)) to_drain.emplace_back(node, left.size() - 1);
    }
  }
  if (to_drain.empty()) return unneeded;

  const Tree& tree = engine_.tree();
  std::vector<Place> avoid;
  avoid.reserve(unneeded.size());
  for (const VertexId node : unneeded) avoid.push_back(tree.place_of(node));
  std::set<VertexId> hosts;
  const Engine::Trial undone(engine_);
  for (const auto& [node, group] : to_drain) {
    if (left[group] == 0 || hosts.contains(node)) continue;
    Engine::Trial attempt(engine_);
    avoid.push_back(tree.place_of(node));
    const auto moves = reschedule(node, avoid, judge);
    if (!moves) {
      avoid.pop_back();
      continue;
    }
    attempt.commit();
    for (const Moved& move : *moves) hosts.insert(nodes_of(tree, move.placement).front());
    unneeded.push_back(node);
    --left[group];
  }
  return unneeded;
}

bool ScaleDown::drain(VertexId node, std::span<const VertexId> leaving) {
  std::vector<Place> avoid;
  avoid.reserve(leaving.size());
  for (const VertexId other : leaving) avoid.push_back(engine_.tree().place_of(other));
  std::optional<std::vector<Moved>> moves;
  {
    const TenantJudge judge = fleet_.make_judge(engine_);
    const Engine::Trial undone(engine_);
    moves = reschedule(node, avoid, judge);
  }
  if (!moves) return false;
  for (Moved& move : *moves) {
    ++history_.moved;
    const QueuedJob* const job = scheduler_.find(move.id);
    if (job != nullptr && job->runtime < kHorizon) {
      scheduler_.evict(move.id);  // It has work to do, and begins that again.
      continue;
    }
    if (job != nullptr) {
      scheduler_.move(move.id, std::move(move.placement));
    } else {
      engine_.cancel(move.id);
      engine_.hold(move.id, {Window::from(engine_.now(), 0), std::move(move.placement)});
    }
    remove(move.id);
    add(move.id);
  }
  return true;
}

}  // namespace rq
