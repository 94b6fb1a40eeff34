#include "sim/pool.hpp"

#include "sim/pool_vacancies.hpp"

namespace rq {
namespace {

/// Ends that differ only by rounding are one instant.
bool is_due(double time, double now) { return time <= now + 1e-9 + now * 1e-14; }

class PoolRun final : public Pool {
 public:
  PoolRun(const PoolSpec& spec, std::span<const Worker> workers, std::span<const PoolTask> tasks,
          std::uint64_t seed)
      : spec_(spec),
        workers_(workers),
        tasks_(tasks),
        nodes_(workers.size()),
        vacancies_(make_vacancies(spec.dispatch, workers.size(), seed)) {
    history_.tasks.resize(tasks.size());
  }

  const PoolHistory& history() const override { return history_; }
  std::size_t ended() const override { return ended_; }

  double next_event() const override {
    const double arrival = arrived_ < tasks_.size() ? tasks_[arrived_].submit : kNoEvent;
    const double end = ends_.empty() ? kNoEvent : ends_.begin()->first;
    return is_due(arrival, end) ? arrival : end;
  }

  void act(double now) override {
    if (next_event() > now) return;
    now_ = now;
    while (!ends_.empty() && is_due(ends_.begin()->first, now_)) end_tasks(ends_.begin()->second);
    for (; arrived_ < tasks_.size() && tasks_[arrived_].submit <= now_; ++arrived_) {
      waiting_.emplace(-std::int64_t{tasks_[arrived_].priority}, arrived_);
    }
    dispatch();
    for (const std::uint32_t node : changed_) settle(node);
    changed_.clear();
  }

 private:
  struct Running {
    std::uint32_t task;
    /// Its demand, within the limit.
    double wanted;
    /// The cpu-seconds that were left at `since`, when it took on the pace of `cpus`.
    double left;
    double since;
    double cpus = 0;
    double end = kNoEvent;
  };
  struct Node {
    /// By rising `wanted`.
    std::vector<Running> running;
    std::vector<std::uint32_t> freed_slots;
    Amount memory_mib = 0;
    /// The latest task to start while the memory was enough.
    std::uint32_t overrun_task = 0;
    double next_end = kNoEvent;
    /// The one that is going on, as an index into the history's.
    std::optional<std::size_t> overrun;
    bool has_changed = false;
  };

  double cap(std::uint32_t node) const { return std::min(spec_.cpu_cap, workers_[node].cpus); }

  void note_change(std::uint32_t index) {
    Node& node = nodes_[index];
    // Summed afresh, so that equal loads compare equal whatever came and went before.
    double wanted = 0;
    for (const Running& task : node.running) wanted += task.wanted;
    vacancies_->update(index, {.share = wanted / cap(index),
                               .tasks = node.running.size(),
                               .is_full = std::ssize(node.running) == spec_.concurrency});
    if (node.has_changed) return;
    node.has_changed = true;
    changed_.push_back(index);
    ends_.erase({node.next_end, index});
  }

  void close_pace(Running& task) {
    if (now_ > task.since) history_.paces.push_back({task.since, now_, task.cpus, task.task});
    task.left = std::max(task.left - task.cpus * (now_ - task.since), 0.0);
    task.since = now_;
  }

  void end_tasks(std::uint32_t index) {
    Node& node = nodes_[index];
    const auto has_ended = [&](const Running& task) { return is_due(task.end, now_); };
    for (Running& task : node.running) {
      if (!has_ended(task)) continue;
      close_pace(task);
      history_.tasks[task.task].end = now_;
      node.freed_slots.push_back(history_.tasks[task.task].slot);
      node.memory_mib -= tasks_[task.task].memory_mib;
      ++ended_;
    }
    std::erase_if(node.running, has_ended);
    note_change(index);
  }

  void dispatch() {
    while (!waiting_.empty()) {
      const std::uint32_t task = waiting_.begin()->second;
      Vacancies::Suits has_memory;
      if (spec_.memory_cap_mib != kUnbounded) {
        has_memory = [this, task](std::uint32_t node) {
          return nodes_[node].memory_mib + tasks_[task].memory_mib <= spec_.memory_cap_mib;
        };
      }
      const std::optional<std::uint32_t> node = vacancies_->pick(has_memory);
      if (!node) return;
      waiting_.erase(waiting_.begin());
      start(task, *node);
    }
  }

  void start(std::uint32_t task, std::uint32_t index) {
    Node& node = nodes_[index];
    std::uint32_t slot = node.running.size();
    if (!node.freed_slots.empty()) {
      slot = node.freed_slots.back();
      node.freed_slots.pop_back();
    }
    history_.tasks[task] = {.start = now_, .worker = index, .slot = slot};
    const double wanted = std::min(tasks_[task].cpu_demand, spec_.cpu_limit);
    node.running.insert(std::ranges::upper_bound(node.running, wanted, {}, &Running::wanted),
                        {task, wanted, tasks_[task].cpu_seconds, now_});
    if (node.memory_mib <= workers_[index].memory_mib) node.overrun_task = task;
    node.memory_mib += tasks_[task].memory_mib;
    note_change(index);
  }

  /// Shares the cap out: what the small tasks leave of an equal share goes to the others.
  void settle(std::uint32_t index) {
    Node& node = nodes_[index];
    node.has_changed = false;
    node.next_end = kNoEvent;
    double spare = cap(index);
    auto sharers = static_cast<double>(node.running.size());
    for (Running& task : node.running) {
      const double cpus = std::min(task.wanted, spare / sharers--);
      spare -= cpus;
      if (cpus != task.cpus) {
        close_pace(task);
        task.cpus = cpus;
        task.end = now_ + task.left / cpus;
      }
      node.next_end = std::min(node.next_end, task.end);
    }
    if (!node.running.empty()) ends_.emplace(node.next_end, index);
    watch_memory(index);
  }

  void watch_memory(std::uint32_t index) {
    Node& node = nodes_[index];
    const bool exceeds = node.memory_mib > workers_[index].memory_mib;
    if (exceeds && !node.overrun) {
      node.overrun = history_.overruns.size();
      history_.overruns.push_back({now_, now_, 0, index, node.overrun_task});
    }
    if (!node.overrun) return;
    PoolHistory::Overrun& overrun = history_.overruns[*node.overrun];
    overrun.end = now_;
    overrun.peak_mib = std::max(overrun.peak_mib, node.memory_mib);
    if (!exceeds) node.overrun.reset();
  }

  const PoolSpec& spec_;
  std::span<const Worker> workers_;
  std::span<const PoolTask> tasks_;
  std::vector<Node> nodes_;
  std::unique_ptr<Vacancies> vacancies_;
  PoolHistory history_;
  double now_ = 0;
  std::size_t arrived_ = 0;
  std::size_t ended_ = 0;
  /// Negated priority, and task.
  std::set<std::pair<std::int64_t, std::uint32_t>> waiting_;
  /// Each busy node's next end.
  std::set<std::pair<double, std::uint32_t>> ends_;
  /// The nodes whose tasks changed at this instant.
  std::vector<std::uint32_t> changed_;
};

}  // namespace

std::unique_ptr<Pool> make_pool(const PoolSpec& spec, std::span<const Worker> workers,
                                std::span<const PoolTask> tasks, std::uint64_t seed) {
  return std::make_unique<PoolRun>(spec, workers, tasks, seed);
}

}  // namespace rq
