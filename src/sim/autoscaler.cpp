#include "sim/autoscaler.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "sim/scenario_machine.hpp"
#include "sim/trace.hpp"

namespace rq {
namespace {

/// Of each queue, in one scan. The others wait for the next.
constexpr std::size_t kMostJobsPacked = 5000;

Amount least_of(const Need& need, std::optional<TypeId> type) {
  const auto found = std::ranges::find(need.least, type, &std::pair<TypeId, Amount>::first);
  return found == need.least.end() ? 0 : found->second;
}

}  // namespace

Autoscaler::Autoscaler(Scheduler& scheduler, Time origin, const Workload& workload,
                       std::span<const Capacity> capacity, std::function<void()> on_change)
    : scheduler_(scheduler),
      engine_(*scheduler.engine()),
      origin_(origin),
      trace_(workload.trace),
      spec_(workload.fleet->autoscaler),
      on_change_(std::move(on_change)),
      random_(workload.seed),
      scales_(workload.fleet->scales()),
      growth_(capacity.size()),
      now_(origin + scheduler.now()),
      last_scan_(now_ - spec_.scan_interval) {
  for (const Capacity& one : capacity) types_.push_back(*engine_.graph().find_type(one.type));
  for (const NodeGroup& group : workload.fleet->groups) {
    history_.groups.push_back(group.spec);
    for (const VertexId node : group.present) {
      begin_spell(groups_.size(), node, -kHorizon, -kHorizon);
    }
    groups_.push_back({&group, group.present, {}, group.spare});
  }
  if (scales_ && spec_.scales_down) scale_down_.emplace(scheduler, *workload.fleet, history_);
  census_.nodes = std::ssize(holdings_by_node(engine_.graph()));
  history_.span = {now_, now_};
  history_.peak_growth = growth_;
  history_.start_up_waits.resize(trace_.jobs.size());
}

void Autoscaler::begin_spell(std::size_t group, VertexId node, Time ordered, Time ready) {
  spells_[node] = history_.spells.size();
  FleetHistory::Spell& spell =
      history_.spells.emplace_back(FleetHistory::Spell{group, ordered, ready});
  if (engine_.graph().is_down(node) && ordered == -kHorizon) return;  // It is out of service.
  const std::vector<Amount> units = units_of_node(engine_, node);
  for (const TypeId type : types_) spell.units.push_back(units[type]);
}

void Autoscaler::count_in(VertexId node, Amount sign) {
  const std::vector<Amount>& units = spell_of(node).units;
  if (!units.empty()) census_.nodes += sign;
  for (std::size_t type = 0; type < units.size(); ++type) {
    growth_[type] += sign * units[type];
    history_.peak_growth[type] = std::max(history_.peak_growth[type], growth_[type]);
  }
  engine_.set_down(node, sign < 0);
}

void Autoscaler::on_job(JobEvent event, const QueuedJob& job, std::size_t index) {
  has_changed_ = true;
  history_.span.end = origin_ + scheduler_.now();
  if (event == JobEvent::kSubmitted) {
    arrivals_.push_back({trace_.script ? trace_.script->tasks[trace_.jobs[index].demand] : 1});
    census_.created += arrivals_.back().tasks;
    census_.pending += arrivals_.back().tasks;
    return;
  }
  Arrival& arrival = arrivals_[job.turn - 1];
  (arrival.is_running ? census_.running : census_.pending) -= arrival.tasks;
  arrival.is_running = event == JobEvent::kStarted;
  if (!job.has_ended()) (arrival.is_running ? census_.running : census_.pending) += arrival.tasks;
  if (arrival.is_running && scales_) note_start(job, index);
  if (!scale_down_) return;
  arrival.is_running ? scale_down_->add(job.id) : scale_down_->remove(job.id);
}

void Autoscaler::note_start(const QueuedJob& job, std::size_t index) {
  Time& wait = history_.start_up_waits[index] = 0;
  for (const VertexId node : nodes_of(engine_.tree(), engine_.ledger().find(job.id)->placement)) {
    if (!spells_.contains(node)) continue;
    const FleetHistory::Spell& spell = spell_of(node);
    wait = std::max(wait, spell.ready - std::max(spell.ordered, trace_.jobs[index].arrival));
  }
}

double Autoscaler::next_event() const {
  if (!scales_) return kNoEvent;
  Time next = has_changed_ ? now_ : kUnbounded;
  for (const auto& [node, since] : unneeded_) next = std::min(next, removal_time(since));
  if (next != kUnbounded) {
    const Time scans = divide_rounding_up(std::max(next, now_) - last_scan_, spec_.scan_interval);
    next = last_scan_ + std::max<Time>(scans, 1) * spec_.scan_interval;
  }
  for (const Group& group : groups_) {
    if (group.starting.empty()) continue;
    next = std::min(next, history_.spells[spells_.at(group.starting.front())].ready);
  }
  return next >= origin_ + kHorizon ? kNoEvent : static_cast<double>(next);
}

void Autoscaler::act(double now) {
  now_ = static_cast<Time>(now);
  const auto let_jobs_in = [&] {
    has_changed_ = true;
    scheduler_.notice_changes();
    on_change_();
  };
  if (admit_ready_nodes()) let_jobs_in();
  if (scales_ && now_ > last_scan_ && (now_ - last_scan_) % spec_.scan_interval == 0) {
    last_scan_ = now_;
    const bool is_stale = std::exchange(has_changed_, false);
    if (is_stale && order_nodes()) {
      has_changed_ = true;
      if (admit_ready_nodes()) let_jobs_in();
    } else if (scale_down_) {
      if (is_stale) find_unneeded();
      if (remove_nodes()) let_jobs_in();
    }
  }
  take_census();
}

bool Autoscaler::admit_ready_nodes() {
  const Amount before = census_.starting;
  for (Group& group : groups_) {
    for (; !group.starting.empty() && spell_of(group.starting.front()).ready <= now_;
         group.starting.pop_front()) {
      group.ready.push_back(group.starting.front());
      count_in(group.starting.front(), 1);
      --census_.starting;
    }
  }
  return census_.starting < before;
}

/// A job that its quota holds back asks for no node, and nor does one behind the blocked head of a
/// strict queue. Where jobs may pass one another, the largest go first, as bin packing has it.
Packing Autoscaler::pack_waiting() {
  Dispatcher& dispatcher = scheduler_.dispatcher();
  Calendar& calendar = dispatcher.calendar();
  const std::optional<TypeId> memory = engine_.graph().find_type("memory");
  // A controller's jobs are in no line. Those that it has admitted have pods that wait.
  std::vector<std::vector<const QueuedJob*>> admitted(scheduler_.config().queues.size());
  if (!dispatcher.controllers().empty()) {
    for (const QueuedJob& job : scheduler_.jobs()) {
      const bool waits_for_room = job.award && job.state == JobState::kWaiting;
      if (waits_for_room && admitted[job.queue].size() < kMostJobsPacked) {
        admitted[job.queue].push_back(&job);
      }
    }
  }
  std::optional<Packing> packing;
  calendar.on_trial([&] {
    for (const auto& [start, stamp, job] : dispatcher.reserved()) calendar.release(*job);
    Amount tasks = 0;
    std::unordered_set<const Need*> roomless;
    for (std::size_t queue = 0; queue < scheduler_.config().queues.size(); ++queue) {
      const bool is_strict =
          dispatcher.controller(queue) == nullptr && !scheduler_.policy(queue).lets_jobs_pass();
      std::vector<const QueuedJob*> jobs = std::move(admitted[queue]);
      for (const QueuedJob* const job : dispatcher.line(queue).in_order()) {
        if (jobs.size() == kMostJobsPacked) break;
        jobs.push_back(job);
      }
      if (!is_strict) {
        std::ranges::stable_sort(jobs, std::greater(), [&](const QueuedJob* job) {
          return std::tuple(job->priority, least_of(*job->need, kCore),
                            least_of(*job->need, memory));
        });
      }
      for (const QueuedJob* const job : jobs) {
        const Window window = job->window_from(scheduler_.now(), job->estimate);
        std::optional<Allotment> room;
        if (!roomless.contains(job->need) && calendar.admits(queue, *job->need, window)) {
          room = calendar.fit(queue, *job->need, window);
          if (!room) roomless.insert(job->need);
        }
        if (!room && is_strict) break;
        if (!room) continue;
        calendar.hold(*job, std::move(*room));
        tasks += arrivals_[job->turn - 1].tasks;
      }
    }
    packing.emplace(engine_, tasks, roomless.empty());
  });
  return *packing;
}

bool Autoscaler::order_nodes() {
  if (census_.pending == 0) return false;
  std::vector<Headroom> room;
  room.reserve(groups_.size());
  for (const Group& group : groups_) {
    const NodeGroupSpec& spec = group.group->spec;
    const Amount more =
        spec.most.value_or(0) - std::ssize(group.ready) - std::ssize(group.starting);
    room.push_back(
        {&spec,
         std::span(group.spare).first(std::clamp<Amount>(more, 0, std::ssize(group.spare)))});
  }
  if (std::ranges::all_of(room, [](const Headroom& one) { return one.nodes.empty(); })) {
    return false;
  }

  // What will fit on the nodes that are on their way asks for no more.
  const auto set_starting_down = [&](bool down) {
    for (const Group& group : groups_) {
      for (const VertexId node : group.starting) engine_.set_down(node, down);
    }
  };
  set_starting_down(false);
  const std::vector<std::size_t> counts = scale_up(
      engine_, room, spec_.expanders, [this] { return pack_waiting(); }, random_);
  set_starting_down(true);

  const Amount before = census_.starting;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    Group& group = groups_[index];
    for (const VertexId node : std::span(group.spare).first(counts[index])) {
      begin_spell(index, node, now_, now_ + group.group->spec.start_up);
      group.starting.push_back(node);
      ++census_.starting;
      last_order_ = now_;
    }
    group.spare.erase(group.spare.begin(),
                      group.spare.begin() + static_cast<std::ptrdiff_t>(counts[index]));
  }
  return census_.starting > before;
}

void Autoscaler::find_unneeded() {
  const std::unordered_map<VertexId, Time> since(unneeded_.begin(), unneeded_.end());
  const auto unneeded_since = [&](VertexId node) {
    return since.contains(node) ? since.at(node) : now_;
  };
  std::vector<ScaleDown::Surplus> surplus;
  for (const Group& group : groups_) {
    const Amount most = std::ssize(group.ready) - group.group->spec.least;
    if (!group.group->scales || most <= 0) continue;
    // Those that have been unneeded the longest come first, and then the newest.
    std::vector<VertexId> nodes(group.ready.rbegin(), group.ready.rend());
    std::ranges::stable_sort(nodes, {}, unneeded_since);
    surplus.push_back({std::move(nodes), static_cast<std::size_t>(most)});
  }
  unneeded_.clear();
  for (const VertexId node : scale_down_->find_unneeded(surplus)) {
    unneeded_.emplace_back(node, unneeded_since(node));
  }
}

Time Autoscaler::removal_time(Time since) const {
  // A gang may be waiting for slow nodes to join the idle ones.
  if (census_.starting > 0 && census_.pending > 0) return kUnbounded;
  return std::max(since + spec_.unneeded_time, last_order_ + spec_.delay_after_add);
}

bool Autoscaler::remove_nodes() {
  std::vector<VertexId> leaving;
  std::vector<VertexId> due;
  for (const auto& [node, since] : unneeded_) {
    leaving.push_back(node);
    if (removal_time(since) <= now_) due.push_back(node);
  }
  Amount removed = 0;
  bool has_drained = false;
  for (const VertexId node : due) {
    const bool needs_draining = !scale_down_->is_empty(node);
    if (removed == spec_.parallelism || (needs_draining && has_drained)) continue;
    std::erase_if(unneeded_, [&](const auto& one) { return one.first == node; });
    has_drained |= needs_draining;
    if (needs_draining && !scale_down_->drain(node, leaving)) continue;
    FleetHistory::Spell& spell = spell_of(node);
    Group& group = groups_[spell.group];
    spell.gone = now_;
    count_in(node, -1);
    std::erase(group.ready, node);
    if (std::ranges::count(group.group->closed, node) == 0) {
      group.spare.insert(group.spare.begin(), node);
    }
    ++removed;
  }
  return removed > 0;
}

void Autoscaler::take_census() {
  if (!history_.censuses.empty() && history_.censuses.back() == census_) return;
  if (!history_.censuses.empty() && census_.time == now_) history_.censuses.pop_back();
  census_.time = now_;
  history_.censuses.push_back(census_);
}

}  // namespace rq
