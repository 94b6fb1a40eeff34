#include "sim/summary.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>

#include "sim/fleet_figures.hpp"
#include "sim/groups.hpp"
#include "sim/idle.hpp"
#include "sim/peak.hpp"

namespace rq {
namespace {

using State = JobOutcome::State;
using enum Figure::Unit;

/// Shorter jobs count as this long, or they would dominate the mean.
constexpr double kSlowdownThreshold = 10;

using Number = std::optional<double>;

/// In the order of the enumeration.
constexpr std::pair<std::string_view, std::string_view> kCauseNames[] = {
    {"held", "held, and not yet eligible"},
    {"behind_head", "behind the head of its queue"},
    {"reservation", "behind a reservation"},
    {"quota", "a quota"},
    {"limit", "a pool's limit"},
    {"evicted", "evicted, or backing off"},
    {"fragmentation", "fragmentation"}};

Number ratio(double part, Number whole) { return whole > 0 ? Number(part / *whole) : std::nullopt; }

/// Gathers the jobs of one row of a summary.
class Tally {
 public:
  Tally(const Trace& trace, const ScenarioRun& run)
      : trace_(&trace), run_(&run), unit_seconds_(run.capacity.size()), causes_(causes_in(run)) {}

  void add_job(std::size_t index) {
    const ScenarioRun::Job& job = run_->jobs[index];
    const auto submit = static_cast<double>(trace_->jobs[index].submit);
    ++jobs_;
    ++by_state_[static_cast<int>(job.state)];
    preemptions_ += job.preemptions;
    if (job.start >= 0 && job.end >= 0) add_run(job.start, job.end);
    if (!job.ran_to_its_end()) return;
    const double turnaround = job.end - submit;
    waits_.push_back(job.start - submit);
    turnarounds_.push_back(turnaround);
    slowdowns_.push_back(job.slowdown_since(submit));
    bounded_.push_back(std::max(1.0, turnaround / std::max(job.alone, kSlowdownThreshold)));
    running_slowdown_ += job.slowdown_since(job.start);
    extend(submit, job.end);
    for (std::size_t cause = 0; cause < causes_.size(); ++cause) {
      const double seconds = run_->causes.of(index)[cause];
      causes_[cause].seconds += seconds;
      causes_[cause].jobs += seconds > 0 ? 1 : 0;
    }
  }
  void add(const LostRun& lost) {
    add_run(static_cast<double>(lost.start), static_cast<double>(lost.end));
  }
  /// Of any job, whether or not it counts.
  void add(const ScenarioRun::Use& use, Stretch stretch) {
    const double seconds = std::min(use.end, stretch.end) - std::max(use.start, stretch.start);
    unit_seconds_[use.type] += use.units * std::max(seconds, 0.0);
    if (run_->jobs[use.job].is_counted) extend(use.start, use.end);
  }
  void add(const ScenarioRun::Overrun& overrun) {
    ++overruns_;
    overrun_seconds_ += overrun.end - overrun.start;
  }

  void reserve(std::size_t jobs) {
    for (auto* const list : {&starts_, &ends_, &waits_, &turnarounds_, &slowdowns_, &bounded_}) {
      list->reserve(jobs);
    }
  }
  bool empty() const { return jobs_ == 0; }

  /// Use is a share of the `available` unit-seconds of each type.
  Metrics metrics(std::string name, std::span<const double> available) {
    const auto ran = static_cast<double>(waits_.size());
    const auto count = [&](State state) { return by_state_[static_cast<int>(state)]; };
    // A record does not tell of these.
    const auto replayed = [&](double value) { return run_->is_recorded ? Number() : value; };
    const Number makespan = last_ >= first_ ? Number(last_ - first_) : std::nullopt;
    figures_ = {{"jobs", "jobs", kCount, jobs_},
                {"completed", "completed", kCount, count(State::kCompleted)},
                {"killed", "stopped at their estimate", kCount, count(State::kKilled), 0},
                {"failed", "out of retries", kCount, replayed(count(State::kFailed)), 0},
                {"rejected", "refused", kCount, replayed(count(State::kRejected)), 0},
                {"unfinished", "unfinished", kCount, replayed(count(State::kUnfinished)), 0},
                {"makespan", "makespan (s)", kSeconds, makespan},
                {"throughput", "throughput (jobs/h)", kRatio, ratio(ran * 3600, makespan)}};
    add_distribution("wait", "wait (s)", kSeconds, waits_);
    figures_.push_back({"max_wait", "longest wait (s)", kSeconds,
                        waits_.empty() ? Number() : std::ranges::max(waits_)});
    add_distribution("turnaround", "turnaround (s)", kSeconds, turnarounds_);
    add_distribution("slowdown", "slowdown", kRatio, slowdowns_);
    add_distribution("bounded_slowdown", "bounded slowdown", kRatio, bounded_);
    figures_.push_back({"mean_running_slowdown", "mean slowdown once started", kRatio,
                        ratio(running_slowdown_, ran), 1});
    for (std::size_t type = 0; type < unit_seconds_.size(); ++type) {
      const Capacity& capacity = run_->capacity[type];
      figures_.push_back({"use_" + capacity.type, "use of " + capacity.type, kFraction,
                          ratio(unit_seconds_[type], available[type])});
    }
    figures_.push_back(
        {"peak_concurrency", "peak concurrency", kCount, peak_overlap(starts_, ends_)});
    figures_.push_back({"preemptions", "preemptions", kCount, replayed(preemptions_)});
    figures_.push_back({"memory_overruns", "memory overruns", kCount, replayed(overruns_)});
    figures_.push_back(
        {"overrun_seconds", "time over memory (s)", kSeconds, replayed(overrun_seconds_), 0});
    return {std::move(name), std::move(figures_), std::move(causes_)};
  }

 private:
  void add_run(double start, double end) {
    if (end == start) return;
    starts_.push_back(start);
    ends_.push_back(end);
  }

  void extend(double first, double last) {
    first_ = std::min(first_, first);
    last_ = std::max(last_, last);
  }

  void add_distribution(const std::string& key, const std::string& label, Figure::Unit unit,
                        std::vector<double>& values) {
    figures_.push_back({"mean_" + key, "mean " + label, unit, mean_of(values)});
    figures_.push_back({"p95_" + key, "p95 " + label, unit, percentile_of(values, 95)});
  }

  const Trace* trace_;
  const ScenarioRun* run_;
  double jobs_ = 0;
  double by_state_[static_cast<int>(State::kUnfinished) + 1] = {};
  double preemptions_ = 0;
  double overruns_ = 0;
  double overrun_seconds_ = 0;
  double running_slowdown_ = 0;
  double first_ = std::numeric_limits<double>::infinity();
  double last_ = 0;
  std::vector<double> starts_, ends_, waits_, turnarounds_, slowdowns_, bounded_;
  std::vector<double> unit_seconds_;
  std::vector<CauseTotal> causes_;
  std::vector<Figure> figures_;
};

/// The metrics of the groups that have jobs. `group_of` gives a job's index in `names`.
template <typename GroupOf>
std::vector<Metrics> tally(const Trace& trace, const ScenarioRun& run,
                           std::span<const std::string> names, GroupOf group_of) {
  const Stretch stretch = stretch_of(trace, run);
  std::vector<Tally> tallies(names.size(), Tally(trace, run));
  if (tallies.size() == 1) tallies[0].reserve(run.jobs.size());
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    if (run.jobs[job].is_counted) tallies[group_of(job)].add_job(job);
  }
  for (const ScenarioRun::Use& use : run.uses) tallies[group_of(use.job)].add(use, stretch);
  for (const LostRun& lost : run.lost_runs) {
    if (run.jobs[lost.job].is_counted) tallies[group_of(lost.job)].add(lost);
  }
  for (const ScenarioRun::Overrun& overrun : run.overruns) {
    if (run.jobs[overrun.job].is_counted) tallies[group_of(overrun.job)].add(overrun);
  }
  const std::vector<double> available = unit_seconds_within(run, stretch);
  std::vector<Metrics> all;
  for (std::size_t group = 0; group < names.size(); ++group) {
    if (tallies[group].empty() && names.size() > 1) continue;
    all.push_back(tallies[group].metrics(names[group], available));
  }
  return all;
}

void add_idle_figures(const Trace& trace, const ScenarioRun& run, Metrics& metrics) {
  for (std::size_t type = 0; type < run.capacity.size(); ++type) {
    double idle = 0;
    double seconds = 0;
    for (const IdleSpell& spell : idle_spells(trace, run, type)) {
      idle += spell.share * (spell.end - spell.start);
      seconds += spell.end - spell.start;
    }
    const std::string& name = run.capacity[type].type;
    metrics.figures.push_back(
        {"idle_" + name, "idle " + name + " while jobs waited", kFraction, ratio(idle, seconds)});
  }
}

}  // namespace

std::vector<CauseTotal> causes_in(const ScenarioRun& run) {
  std::vector<CauseTotal> causes;
  for (std::size_t cause = 0; cause < run.causes.width; ++cause) {
    if (cause < WaitCauses::kShortage) {
      causes.push_back(
          {std::string(kCauseNames[cause].first), std::string(kCauseNames[cause].second)});
    } else {
      const std::string& type = run.capacity[cause - WaitCauses::kShortage].type;
      causes.push_back({"short_of_" + type, "short of " + type});
    }
  }
  return causes;
}

const Figure* Metrics::find(std::string_view key) const {
  const auto found = std::ranges::find(figures, key, &Figure::key);
  return found == figures.end() ? nullptr : &*found;
}

double Metrics::operator[](std::string_view key) const {
  const Figure* const figure = find(key);
  return figure != nullptr && figure->value ? *figure->value : std::nan("");
}

const Metrics* Breakdown::find(std::string_view name) const {
  const auto found = std::ranges::find(groups, name, &Metrics::name);
  return found == groups.end() ? nullptr : &*found;
}

Stretch stretch_of(const Trace& trace, const ScenarioRun& run) {
  Stretch stretch{std::numeric_limits<double>::infinity(), 0};
  const auto cover = [&](double start, double end) {
    stretch = {std::min(stretch.start, start), std::max(stretch.end, end)};
  };
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    const ScenarioRun::Job& job = run.jobs[index];
    if (!job.is_counted || !job.ran_to_its_end()) continue;
    cover(static_cast<double>(trace.jobs[index].submit), job.end);
  }
  for (const ScenarioRun::Use& use : run.uses) {
    if (run.jobs[use.job].is_counted) cover(use.start, use.end);
  }
  if (!trace.window || stretch.seconds() == 0) return stretch;
  return {static_cast<double>(trace.window->from),
          std::min(stretch.end, static_cast<double>(trace.window->to))};
}

Summary summarize(const Trace& trace, const ScenarioRun& run, std::span<const std::string> by) {
  const std::string all[] = {"all"};
  Summary summary{tally(trace, run, all, [](std::size_t) { return 0; }).front(), {}};
  const auto first = std::ranges::find_if(run.jobs, &ScenarioRun::Job::is_counted);
  const std::uint32_t queue = first == run.jobs.end() ? 0 : first->queue;
  const auto is_elsewhere = [&](const auto& job) { return job.is_counted && job.queue != queue; };
  if (std::ranges::any_of(run.jobs, is_elsewhere)) {
    summary.queues =
        tally(trace, run, run.queues, [&](std::size_t job) { return run.jobs[job].queue; });
  } else {
    summary.queues.emplace_back(summary.overall).name = run.queues[queue];
  }
  if (!run.causes.empty()) add_idle_figures(trace, run, summary.overall);
  for (const std::string& key : by) summary.breakdowns.push_back(break_down(trace, run, key));
  if (run.fleet) add_fleet_figures(trace, run, summary);
  return summary;
}

Breakdown break_down(const Trace& trace, const ScenarioRun& run, std::string_view by) {
  const Groups groups = group_jobs(trace, run, by);
  return {std::string(by),
          tally(trace, run, groups.names, [&](std::size_t job) { return groups.of_job[job]; })};
}

std::optional<double> mean_of(std::span<const double> values) {
  return ratio(std::accumulate(values.begin(), values.end(), 0.0),
               static_cast<double>(values.size()));
}

std::optional<double> percentile_of(std::span<double> values, int percent) {
  if (values.empty()) return std::nullopt;
  auto rank = static_cast<std::size_t>(divide_rounding_up(std::ssize(values) * percent, 100) - 1);
  // As Floyd and Rivest do: a sample gives a bound that sets most values aside in one quick pass.
  constexpr std::size_t kSample = 200;
  if (percent >= 90 && values.size() > 10 * kSample) {
    std::array<double, kSample> sample;
    for (std::size_t i = 0; i < kSample; ++i) sample[i] = values[i * (values.size() / kSample)];
    const double bound = *percentile_of(sample, percent - 7);
    const auto above =
        std::partition(values.begin(), values.end(), [&](double value) { return value < bound; });
    if (const auto below = static_cast<std::size_t>(above - values.begin()); below <= rank) {
      values = values.subspan(below);
      rank -= below;
    }
  }
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

std::string format_figure(Figure::Unit unit, double value) {
  if (std::isnan(value)) return "-";
  if (unit == kFraction) return fmt::format("{:.2f}%", 100 * value);
  if (unit == kCount) return fmt::format("{:.{}f}", value, value == std::round(value) ? 0 : 1);
  return fmt::format("{:.{}f}", value, unit == kSeconds ? 2 : 3);
}

}  // namespace rq
