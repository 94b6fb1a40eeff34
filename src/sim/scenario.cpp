#include "sim/scenario.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "sim/fleet.hpp"
#include "sim/scenario_machine.hpp"

namespace rq {
namespace {

std::string pool_description(const PoolSpec& pool) {
  std::string text = counted(pool.concurrency, "task") + " a node";
  if (pool.nodes > 0) text += " on " + counted(pool.nodes, "node");
  if (pool.cpu_limit != kNoCpuBound) text += fmt::format(", limit {}", pool.cpu_limit);
  if (pool.cpu_cap != kNoCpuBound) text += fmt::format(", cap {}", pool.cpu_cap);
  if (pool.memory_limit_mib != kUnbounded) {
    text += fmt::format(", {} MiB a task", pool.memory_limit_mib);
  }
  if (pool.memory_cap_mib != kUnbounded) {
    text += fmt::format(", {} MiB a node", pool.memory_cap_mib);
  }
  return pool.dispatch == Dispatch::kLeastLoaded ? text + ", least loaded" : text;
}

}  // namespace

bool Scenario::is_random() const {
  if (fleet && std::ranges::count_if(fleet->groups, &NodeGroup::scales) > 1) return true;
  return std::ranges::any_of(config.queues, [](const QueueSpec& queue) {
    return queue.pool && queue.pool->dispatch == Dispatch::kRandom;
  });
}

std::string Scenario::description() const {
  if (is_recorded) return "what the trace says happened";
  std::string text = counted(cores, "core");
  if (const Amount nodes = graph ? std::ssize(holdings_by_node(*graph)) : 0) {
    text += " on " + counted(nodes, "node");
  }
  if (system) text += ", " + system->description;
  std::vector<std::string_view> policies;
  for (const QueueSpec& queue : config.queues) {
    const std::string& policy = queue.system.empty() ? queue.policy : queue.system;
    if (system || queue.pool || std::ranges::count(policies, policy) > 0) continue;
    text += (policies.empty() ? ", " : " and ") + policy;
    policies.push_back(policy);
  }
  if (!policies.empty()) {
    text += reserve == Reserve::kCount ? " by count" : " by resources (-P " + settings.policy + ")";
  }
  for (const QueueSpec& queue : config.queues) {
    if (queue.pool) text += fmt::format("; {}: {}", queue.name, pool_description(*queue.pool));
    if (queue.pool || queue.order == kDefaultOrder) continue;
    text +=
        fmt::format("; {}{} order", config.queues.size() > 1 ? queue.name + ": " : "", queue.order);
  }
  for (std::size_t i = 0; fleet && i < fleet->groups.size(); ++i) {
    const NodeGroupSpec& group = fleet->groups[i].spec;
    if (!fleet->groups[i].scales) continue;
    text += fmt::format("; {}: {} to {}", group.name, group.least, counted(*group.most, "node"));
  }
  if (outages) text += "; " + counted(std::ssize(outages->list), "event");
  if (load != 1) text += fmt::format("; load {}", load);
  return text;
}

std::string ScenarioRun::Refusal::text(const Trace& trace) const {
  return fmt::format("{} refused, first {}: {}", jobs, quote_briefly(trace.name(first_job)),
                     reason);
}

void ScenarioRun::refuse(std::size_t job, const std::string& reason) {
  constexpr std::size_t kMaxReasons = 10;
  jobs[job].state = JobOutcome::State::kRejected;
  if (!jobs[job].is_counted) return;
  auto known = std::ranges::find(refusals, reason, &Refusal::reason);
  if (known == refusals.end()) {
    if (refusals.size() <= kMaxReasons) {
      refusals.push_back({refusals.size() < kMaxReasons ? reason : "other reasons", 0, job});
    }
    known = refusals.end() - 1;
  }
  ++known->jobs;
}

std::int64_t ScenarioRun::add_band(std::string name, std::int64_t lanes) {
  const std::int64_t first = bands.empty() ? 0 : bands.back().first + bands.back().count;
  bands.push_back({std::move(name), first, lanes});
  return first;
}

}  // namespace rq
