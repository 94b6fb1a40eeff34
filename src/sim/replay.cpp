#include "sim/replay.hpp"

#include "engine/engine.hpp"
#include "sim/event_loop.hpp"
#include "sim/leaf_numbers.hpp"
#include "sim/trace.hpp"

namespace rq {
namespace {

using State = JobOutcome::State;

constexpr std::size_t kStepsBetweenReports = 256;

State outcome_of(JobState state) {
  if (state == JobState::kCompleted) return State::kCompleted;
  if (state == JobState::kTimedOut) return State::kKilled;
  return state == JobState::kFailed ? State::kFailed : State::kUnfinished;
}

/// The source of a trace's arrivals, and the record of what becomes of them.
class Replay final : public EventSource {
 public:
  Replay(const Trace& trace, const QueueConfig& config, const ReplayOptions& options)
      : trace_(trace),
        config_(config),
        options_(options),
        origin_(trace.jobs.empty() ? 0 : trace.jobs.front().submit) {
    if (!trace.jobs.empty() && trace.jobs.back().submit - origin_ >= kHorizon) {
      throw Error(trace.source, 0, "its jobs are submitted over more than a hundred years");
    }
    std::vector<std::uint32_t> queues;
    queues.reserve(trace.queues.size());
    for (const std::string& name : trace.queues) queues.push_back(config.queue_index(name));
    result_.jobs.resize(trace.jobs.size());
    for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
      result_.jobs[i].submit = trace.jobs[i].submit;
      result_.jobs[i].queue = queues[trace.jobs[i].queue];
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
    requests_ = requests_for(trace_, engine.graph(), result_.warnings);
    leaves_.emplace(engine.tree());
    result_.capacity = leaves_->capacity();
    Scheduler scheduler(config_, engine, listeners());
    play(scheduler);
    return std::move(result_);
  }

  double next_event() const override {
    return next_ < trace_.jobs.size() ? static_cast<double>(trace_.jobs[next_].submit) : kNoEvent;
  }

  void act(double now) override {
    while (next_event() <= now && !options_.is_interrupted()) submit(next_++);
  }

 private:
  /// The need of one demand in one queue, or why there is none.
  struct Admission {
    const Need* need = nullptr;
    std::string refusal = {};
  };

  Scheduler::Listeners listeners() {
    return {.on_job = [this](JobEvent event, const QueuedJob& job) { record(event, job); }};
  }

  void play(Scheduler& scheduler) {
    scheduler_ = &scheduler;
    SchedulerEvents ends(scheduler, origin_);
    // An instant's arrivals come before its ends, as in the literature's simulators.
    result_.was_interrupted = !run_to_end({this, &ends}, options_, ended_, trace_.jobs.size());
  }

  void submit(std::size_t index) {
    const TraceJob& job = trace_.jobs[index];
    JobOutcome& outcome = result_.jobs[index];
    const auto [known, is_new] = admissions_.try_emplace({job.demand, outcome.queue});
    Admission& admission = known->second;
    if (is_new) {
      try {
        admission.need = engine_ != nullptr
                             ? scheduler_->need_for(requests_[job.demand], outcome.queue)
                             : scheduler_->need_for(trace_.demand(index).cores(), outcome.queue);
      } catch (const Error& error) {
        admission.refusal = error.what();
      }
    }
    if (admission.need == nullptr) {
      outcome.state = State::kRejected;
      outcome.reason = admission.refusal;
      ++ended_;
      return;
    }
    indexes_.push_back(index);
    scheduler_->submit({admission.need, outcome.queue, job.priority, job.estimate,
                        job.timed_out ? job.estimate + 1 : job.run});
  }

  void record(JobEvent event, const QueuedJob& job) {
    if (event == JobEvent::kSubmitted) return;
    const std::size_t index = indexes_[job.turn - 1];
    JobOutcome& outcome = result_.jobs[index];
    outcome.preemptions = job.preemptions;
    if (event == JobEvent::kStarted) {
      outcome.start = origin_ + job.window.start;
      record_holdings(job, outcome);
    } else if (job.has_ended()) {
      outcome.state = outcome_of(job.state);
      outcome.end = origin_ + job.end;
      ++ended_;
    } else {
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
  const QueueConfig& config_;
  const ReplayOptions& options_;
  /// The trace's time when the scheduler's clock shows 0.
  Time origin_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Admission> admissions_;
  /// The trace's index of each job that was admitted, in turn.
  std::vector<std::size_t> indexes_;
  std::size_t next_ = 0;
  std::size_t ended_ = 0;
  ReplayResult result_;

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

ReplayResult replay(const Trace& trace, const QueueConfig& config, Amount cores,
                    const ReplayOptions& options) {
  return Replay(trace, config, options).run(cores);
}

ReplayResult replay(const Trace& trace, const QueueConfig& config, Engine& engine,
                    const ReplayOptions& options) {
  return Replay(trace, config, options).run(engine);
}

}  // namespace rq
