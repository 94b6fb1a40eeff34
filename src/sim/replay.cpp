#include "sim/replay.hpp"

#include "base/spelling.hpp"
#include "engine/engine.hpp"
#include "sim/autoscaler.hpp"
#include "sim/cause_recorder.hpp"
#include "sim/deletions.hpp"
#include "sim/event_loop.hpp"
#include "sim/host_filter.hpp"
#include "sim/leaf_numbers.hpp"
#include "sim/outage_events.hpp"
#include "sim/trace.hpp"
#include "sim/trace_edits.hpp"

namespace rq {
namespace {

using State = JobOutcome::State;

constexpr std::size_t kStepsBetweenReports = 256;

State outcome_of(JobState state, bool has_started) {
  if (state == JobState::kCanceled && has_started) return State::kCompleted;
  if (state == JobState::kCompleted) return State::kCompleted;
  if (state == JobState::kTimedOut) return State::kKilled;
  return state == JobState::kFailed ? State::kFailed : State::kUnfinished;
}

/// The source of a trace's arrivals, and the record of what becomes of them.
class Replay final : public EventSource {
 public:
  Replay(const Workload& workload, const QueueConfig& config, const ReplayOptions& options)
      : trace_(workload.trace),
        workload_(workload),
        config_(config),
        options_(options),
        arrivals_(arrival_order(trace_)),
        admissions_(config.queues.size()) {
    std::erase_if(arrivals_, [&](std::uint32_t job) { return workload.routes[job] == kNoQueue; });
    for (const std::uint32_t job : arrivals_) {
      counted_left_ += trace_.jobs[job].is_counted() ? 1 : 0;
    }
    result_.jobs.resize(trace_.jobs.size());
    if (arrivals_.empty()) return;
    origin_ = trace_.jobs[arrivals_.front()].arrival;
    if (trace_.jobs[arrivals_.back()].arrival - origin_ >= kHorizon) {
      throw Error(trace_.source, 0, "its jobs are submitted over more than a hundred years");
    }
  }

  ReplayResult run(Amount cores) {
    result_.capacity = {{"core", "", cores, cores}};
    Scheduler scheduler(config_, cores, listeners());
    play(scheduler);
    if (options_.numbers_leaves) number_counted_cores(result_);
    return std::move(result_);
  }

  ReplayResult run(Engine& engine) {
    engine_ = &engine;
    origin_ -= engine.now();
    requests_ = trace_.script ? workload_.fleet->requests
                              : requests_for(trace_, engine.graph(), result_.warnings);
    result_.ignores_demands = !result_.warnings.empty();
    for (std::size_t i = 0; trace_.script && i < requests_.size(); ++i) {
      const Warnings doubts = engine.doubts_about(Query(requests_[i]));
      if (!doubts.empty()) throw Error(doubts.front() + "; so it is unknown where its pods fit");
    }
    leaves_.emplace(engine.tree());
    result_.capacity = leaves_->capacity();
    Scheduler scheduler(config_, engine, listeners());
    play(scheduler);
    return std::move(result_);
  }

  double next_event() const override {
    if (next_ == arrivals_.size()) return kNoEvent;
    const TraceJob& job = trace_.jobs[arrivals_[next_]];
    // What comes after a window matters only to the jobs of the window.
    const bool is_past = counted_left_ == 0 && trace_.window && job.arrival >= trace_.window->to;
    return is_past ? kNoEvent : static_cast<double>(job.arrival);
  }

  void act(double now) override {
    while (next_event() <= now && !options_.is_interrupted()) submit(arrivals_[next_++]);
  }

 private:
  /// The need of one demand in one queue, or why there is none.
  struct Admission {
    const Need* need = nullptr;
    std::optional<std::uint32_t> refusal = {};
  };

  Scheduler::Listeners listeners() {
    return {.on_job = [this](JobEvent event, const QueuedJob& job) { record(event, job); }};
  }

  void play(Scheduler& scheduler) {
    scheduler_ = &scheduler;
    if (options_.order.rank) {
      scheduler.dispatcher().orders().replace_all(
          GivenOrder(options_.order, trace_, indexes_, origin_), config_.queues.size());
    }
    if (options_.finds_causes) {
      result_.causes.resize(trace_.jobs.size(), result_.capacity.size());
      causes_.emplace(scheduler, result_.capacity, result_.causes,
                      !workload_.closures.empty() || workload_.fleet != nullptr ||
                          std::ranges::any_of(trace_.demands, &JobDemand::has_whole_nodes));
    }
    const auto note_new_machine = [this] {
      if (causes_) causes_->note_new_machine();
    };
    OutageEvents outages(scheduler, origin_, result_.capacity.front().units, workload_.closures,
                         note_new_machine);
    if (trace_.script) deletions_.emplace(scheduler);
    if (workload_.fleet != nullptr) {
      autoscaler_.emplace(scheduler, origin_, workload_, result_.capacity, note_new_machine);
    }
    put_in_place();
    SchedulerEvents ends(scheduler, origin_);
    // An instant's arrivals come before its ends, as in the literature's simulators.
    std::vector<EventSource*> sources = {this, &ends};
    if (!workload_.closures.empty()) sources.insert(sources.begin(), &outages);
    if (deletions_) sources.push_back(&*deletions_);
    if (autoscaler_) sources.push_back(&*autoscaler_);
    if (causes_) sources.push_back(&*causes_);
    result_.was_interrupted = !run_to_end(sources, options_, ended_, arrivals_.size());
    if (autoscaler_) result_.fleet = std::make_shared<const FleetHistory>(autoscaler_->finish());
  }

  /// Starts the jobs that were running when the window began, before any node is drained.
  void put_in_place() {
    Amount misfits = 0;
    while (next_ < arrivals_.size() &&
           trace_.jobs[arrivals_[next_]].role == TraceJob::Role::kInPlace) {
      const std::uint32_t index = arrivals_[next_++];
      if (const Need* const need = need_on_own_nodes(index)) {
        submit(index, need);
      } else {
        submit(index);
      }
      scheduler_->settle();
      misfits += result_.jobs[index].start < 0 ? 1 : 0;
    }
    if (misfits == 0) return;
    result_.warnings.push_back(
        fmt::format("{} that ran at the window's start did not start then on this machine",
                    counted(misfits, "job")));
  }

  /// Null unless the machine has the nodes that the job ran on, with room for it.
  const Need* need_on_own_nodes(std::size_t index) {
    const TraceJob& job = trace_.jobs[index];
    if (engine_ == nullptr || job.hosts == 0) return nullptr;
    try {
      Request request = requests_[job.demand];
      request.constraint =
          both(request.constraint, std::make_shared<HostFilter>(trace_.hosts[job.hosts]));
      const Need* const need = scheduler_->need_for(request, workload_.routes[index]);
      return engine_->place(*need->quorum, Window::from(engine_->now(), job.estimate)) ? need
                                                                                       : nullptr;
    } catch (const Error&) {
      return nullptr;
    }
  }

  const Admission& admission_of(std::size_t index) {
    const std::uint32_t queue = workload_.routes[index];
    const std::uint32_t demand = trace_.jobs[index].demand;
    admissions_[queue].resize(trace_.demands.size());
    Admission& admission = admissions_[queue][demand];
    if (admission.need != nullptr || admission.refusal) return admission;
    try {
      admission.need = engine_ != nullptr
                           ? scheduler_->need_for(requests_[demand], queue)
                           : scheduler_->need_for(trace_.demands[demand].cores(), queue);
    } catch (const Error& error) {
      admission.refusal = result_.refusals.size();
      result_.refusals.emplace_back(error.what());
    }
    return admission;
  }

  void submit(std::size_t index) {
    const Admission& admission = admission_of(index);
    if (admission.need != nullptr) return submit(index, admission.need);
    result_.jobs[index].state = State::kRejected;
    result_.jobs[index].refusal = *admission.refusal;
    note_end(index);
  }

  void submit(std::size_t index, const Need* need) {
    const TraceJob& job = trace_.jobs[index];
    indexes_.push_back(index);
    scheduler_->submit({need, workload_.routes[index], job.priority, job.estimate,
                        job.timed_out ? job.estimate + 1 : job.run, trace_.users[job.user],
                        trace_.accounts[job.account]});
  }

  void note_end(std::size_t index) {
    ++ended_;
    counted_left_ -= trace_.jobs[index].is_counted() ? 1 : 0;
    if (options_.on_end) options_.on_end(index, result_.jobs[index]);
  }

  Time deletion_time(std::size_t index) const {
    return std::min(trace_.jobs[index].arrival + trace_.script->lifetimes[index],
                    trace_.script_end());
  }

  void record(JobEvent event, const QueuedJob& job) {
    if (event == JobEvent::kResized) return;  // It was moved off its node, and runs on.
    const std::size_t index = indexes_[job.turn - 1];
    if (causes_) causes_->on_job(event, job, index);
    if (event == JobEvent::kAdmitted) return;
    if (autoscaler_) autoscaler_->on_job(event, job, index);
    if (event == JobEvent::kSubmitted) {
      if (deletions_) deletions_->add(deletion_time(index), job);
      return;
    }
    JobOutcome& outcome = result_.jobs[index];
    outcome.preemptions = job.preemptions;
    if (event == JobEvent::kStarted) {
      outcome.start = origin_ + job.window.start;
      record_holdings(job, outcome);
    } else if (job.has_ended()) {
      outcome.state = outcome_of(job.state, outcome.start >= 0);
      outcome.end = origin_ + job.end;
      note_end(index);
    } else if (outcome.start >= 0) {
      result_.lost_runs.push_back({index, std::exchange(outcome.start, -1),
                                   origin_ + scheduler_->now(), std::exchange(outcome.units, {}),
                                   std::exchange(outcome.leaves, {})});
    }
  }

  void record_holdings(const QueuedJob& job, JobOutcome& outcome) const {
    if (engine_ == nullptr) {
      outcome.units = {job.need->cores};
      return;
    }
    const Placement& placement = engine_->ledger().find(job.id)->placement;
    outcome.units = leaves_->units_in(placement);
    if (options_.numbers_leaves) outcome.leaves = leaves_->numbers_in(placement);
  }

  const Trace& trace_;
  const Workload& workload_;
  const QueueConfig& config_;
  const ReplayOptions& options_;
  /// The trace's time when the scheduler's clock shows 0.
  Time origin_ = 0;
  /// The scheduler's jobs, in the order in which they come.
  std::vector<std::uint32_t> arrivals_;
  /// By queue and demand.
  std::vector<std::vector<Admission>> admissions_;
  /// The trace's index of each job that was admitted, in turn.
  std::vector<std::size_t> indexes_;
  std::size_t next_ = 0;
  std::size_t ended_ = 0;
  std::size_t counted_left_ = 0;
  ReplayResult result_;
  std::optional<CauseRecorder> causes_;
  std::optional<Deletions> deletions_;
  std::optional<Autoscaler> autoscaler_;

  Scheduler* scheduler_ = nullptr;
  /// These are unused by count.
  Engine* engine_ = nullptr;
  std::vector<Request> requests_;
  std::optional<LeafNumbers> leaves_;
};

}  // namespace

bool run_to_end(std::vector<EventSource*> sources, const ReplayOptions& options,
                const std::size_t& ended, std::size_t total) {
  sources.insert(sources.end(), options.sources.begin(), options.sources.end());
  std::size_t steps = 0;
  const bool has_ended = run_events(sources, kNoEvent, [&] {
    if (options.progress && steps++ % kStepsBetweenReports == 0) options.progress(ended, total);
    return !options.is_interrupted();
  });
  if (options.progress && has_ended) options.progress(ended, total);
  return has_ended;
}

ReplayResult replay(const Workload& workload, const QueueConfig& config, Amount cores,
                    const ReplayOptions& options) {
  return Replay(workload, config, options).run(cores);
}

ReplayResult replay(const Workload& workload, const QueueConfig& config, Engine& engine,
                    const ReplayOptions& options) {
  return Replay(workload, config, options).run(engine);
}

}  // namespace rq
