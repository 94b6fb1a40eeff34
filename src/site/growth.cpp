#include "site/growth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kube/node_pools.hpp"
#include "match/plan/plan.hpp"

namespace rq {
namespace {

/// Of one group.
constexpr Amount kMostTried = 5000;

}  // namespace

GrowingMachine::GrowingMachine(const Engine& engine, std::span<const NodeGroupSpec> groups,
                               const AutoscalerSpec& autoscaler, Amount tasks,
                               const LoadOptions& options)
    : expanders_(autoscaler.expanders) {
  Snapshot machine = engine.snapshot();
  for (const FoundGroup& group : find_groups(machine, groups)) {
    // A gang may have to lie in one of the group's zones.
    const Amount enough = saturating_multiply(tasks, std::max<Amount>(std::ssize(group.models), 1));
    const Amount allowed = group.spec.most ? *group.spec.most - std::ssize(group.members) : enough;
    const Amount useful = std::clamp<Amount>(allowed, 0, enough);
    is_cut_short_ |= useful > kMostTried;
    groups_.push_back(
        {group.spec, add_spare_nodes(machine, group, std::min(useful, kMostTried), options)});
  }
  engine_.emplace(std::move(machine), engine.inherited_settings());
}

void GrowingMachine::set_added(Group& group, std::size_t count) {
  while (group.added < count) engine_->set_down(group.spare[group.added++], false);
  while (group.added > count) engine_->set_down(group.spare[--group.added], true);
}

Growth GrowingMachine::grow_for(const Packer& pack) {
  std::vector<std::size_t> before;
  before.reserve(groups_.size());
  for (const Group& group : groups_) before.push_back(group.added);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::vector<Headroom> room;
    room.reserve(groups_.size());
    for (const Group& group : groups_) {
      room.push_back({&group.spec, std::span(group.spare).subspan(group.added)});
    }
    const std::vector<std::size_t> counts = scale_up(*engine_, room, expanders_, pack, chance_);
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      has_grown |= counts[i] > 0;
      set_added(groups_[i], groups_[i].added + counts[i]);
    }
  }
  Growth growth{pack().is_complete};
  if (!growth.is_enough && is_cut_short_) {
    growth.doubts.push_back(fmt::format("no more than {} nodes of a group were tried", kMostTried));
  }
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    Group& group = groups_[i];
    if (!growth.is_enough) set_added(group, before[i]);
    if (!growth.is_enough || group.added == 0) continue;
    growth.steps.push_back(
        {group.spec.name, static_cast<Amount>(group.added), group.spec.most.has_value()});
  }
  return growth;
}

std::vector<std::optional<Growth>> growth_for(GrowingMachine& machine,
                                              std::vector<kube::WorkloadRequest> workloads,
                                              std::span<const kube::CheckedWorkload> checked) {
  Engine& engine = machine.engine();
  std::vector<std::optional<Growth>> growths(workloads.size());
  // Each is booked on top of those before it, but for any that can never fit.
  std::vector<kube::WorkloadRequest> so_far;
  Warnings doubts;
  const Packer pack = [&] {
    const Engine::Trial undone(engine);
    Amount placed = 0;
    bool is_complete = true;
    for (const kube::CheckedWorkload& one : kube::book_workloads(engine, so_far, false)) {
      if (one.kind == "DaemonSet") continue;  // It follows the nodes, and asks for none.
      placed += one.placed;
      is_complete &= one.placed == one.wanted;
      doubts = one.doubts;
    }
    return Packing(engine, placed, is_complete);
  };
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    kube::refit(so_far.emplace_back(std::move(workloads[i])).request, engine.graph());
    if (checked[i].fits != kube::Fit::kNo || checked[i].kind == "DaemonSet") continue;
    Growth& growth = growths[i].emplace(machine.grow_for(pack));
    if (growth.is_enough) growth.doubts = doubts;
    if (!growth.is_enough) so_far.pop_back();
  }
  return growths;
}

Growth growth_for(GrowingMachine& machine, Request request) try {
  Engine& engine = machine.engine();
  kube::refit(request, engine.graph());
  const Window window = Window::from(engine.now(), request.duration);
  const Query query(std::move(request));
  bool gave_up = false;
  Growth growth = machine.grow_for([&] {
    const Engine::Trial undone(engine);
    std::optional<Placement> placement = engine.place(query, window);
    const bool fits = placement.has_value();
    gave_up |= !fits && engine.gave_up();
    if (fits) engine.hold(-engine.next_job_id(), {window, std::move(*placement)});
    return Packing(engine, fits ? 1 : 0, fits);
  });
  if (growth.is_enough) growth.doubts = engine.doubts_about(query);
  if (gave_up && !growth.is_enough) growth.doubts.emplace_back("the search gave up");
  return growth;
} catch (const UnknownType&) {
  return {};  // No group has what it asks for, either.
}

}  // namespace rq
