#include "sim/summary.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace rq {
namespace {

using State = JobOutcome::State;
using enum Figure::Unit;

/// Shorter jobs count as this long, or they would dominate the mean.
constexpr double kSlowdownThreshold = 10;

/// Gathers the jobs of one row of a summary.
class Tally {
 public:
  explicit Tally(std::size_t types) : unit_seconds_(types) {}

  void add(double submit, const ScenarioRun::Job& job) {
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
  }
  void add(const LostRun& lost) {
    add_run(static_cast<double>(lost.start), static_cast<double>(lost.end));
  }
  void add(const ScenarioRun::Use& use) {
    unit_seconds_[use.type] += use.units * (use.end - use.start);
    extend(use.start, use.end);
  }
  void add(const ScenarioRun::Overrun& overrun) {
    ++overruns_;
    overrun_seconds_ += overrun.end - overrun.start;
  }

  bool empty() const { return jobs_ == 0; }
  double makespan() const { return std::max(last_ - first_, 0.0); }

  /// Use is a share of the whole machine over `span`.
  Metrics metrics(std::string name, const std::vector<Capacity>& capacity, double span) {
    const auto ran = static_cast<double>(waits_.size());
    const auto count = [&](State state) { return by_state_[static_cast<int>(state)]; };
    figures_ = {{"jobs", "jobs", kCount, jobs_},
                {"completed", "completed", kCount, count(State::kCompleted)},
                {"killed", "stopped at their estimate", kCount, count(State::kKilled), 0},
                {"failed", "out of retries", kCount, count(State::kFailed), 0},
                {"rejected", "refused", kCount, count(State::kRejected), 0},
                {"unfinished", "unfinished", kCount, count(State::kUnfinished), 0},
                {"makespan", "makespan (s)", kSeconds, makespan()},
                {"throughput", "throughput (jobs/h)", kRatio, ratio(ran * 3600, makespan())}};
    add_distribution("wait", "wait (s)", kSeconds, waits_);
    figures_.push_back(
        {"max_wait", "longest wait (s)", kSeconds, waits_.empty() ? 0 : std::ranges::max(waits_)});
    add_distribution("turnaround", "turnaround (s)", kSeconds, turnarounds_);
    add_distribution("slowdown", "slowdown", kRatio, slowdowns_);
    add_distribution("bounded_slowdown", "bounded slowdown", kRatio, bounded_);
    figures_.push_back({"mean_running_slowdown", "mean slowdown once started", kRatio,
                        ran > 0 ? running_slowdown_ / ran : 1, 1});
    for (std::size_t type = 0; type < capacity.size(); ++type) {
      figures_.push_back(
          {"use_" + capacity[type].type, "use of " + capacity[type].type, kFraction,
           ratio(unit_seconds_[type], static_cast<double>(capacity[type].units) * span)});
    }
    figures_.push_back({"peak_concurrency", "peak concurrency", kCount, peak_concurrency()});
    figures_.push_back({"preemptions", "preemptions", kCount, preemptions_});
    figures_.push_back({"memory_overruns", "memory overruns", kCount, overruns_});
    figures_.push_back({"overrun_seconds", "time over memory (s)", kSeconds, overrun_seconds_, 0});
    return {std::move(name), std::move(figures_)};
  }

 private:
  static double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

  void add_run(double start, double end) {
    if (end == start) return;
    starts_.push_back(start);
    ends_.push_back(end);
  }

  void extend(double first, double last) {
    first_ = std::min(first_, first);
    last_ = std::max(last_, last);
  }

  /// The percentile is by nearest rank.
  void add_distribution(const std::string& key, const std::string& label, Figure::Unit unit,
                        std::vector<double>& values) {
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    figures_.push_back(
        {"mean_" + key, "mean " + label, unit, ratio(sum, static_cast<double>(values.size()))});
    double percentile = 0;
    if (!values.empty()) {
      const auto rank = values.begin() + (divide_rounding_up(std::ssize(values) * 95, 100) - 1);
      std::ranges::nth_element(values, rank);
      percentile = *rank;
    }
    figures_.push_back({"p95_" + key, "p95 " + label, unit, percentile});
  }

  double peak_concurrency() {
    std::ranges::sort(starts_);
    std::ranges::sort(ends_);
    std::size_t peak = 0;
    for (std::size_t started = 0, ended = 0; started < starts_.size(); ++started) {
      while (ended < started && ends_[ended] <= starts_[started]) ++ended;
      peak = std::max(peak, started + 1 - ended);
    }
    return static_cast<double>(peak);
  }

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
  std::vector<Figure> figures_;
};

void write_members(JsonWriter& json, const Metrics& metrics) {
  for (const Figure& figure : metrics.figures) {
    if (figure.unit == kCount) {
      json.member(figure.key, std::llround(figure.value));
    } else {
      json.member(figure.key, figure.value);
    }
  }
}

}  // namespace

const Figure* Metrics::find(std::string_view key) const {
  const auto found = std::ranges::find(figures, key, &Figure::key);
  return found == figures.end() ? nullptr : &*found;
}

double Metrics::operator[](std::string_view key) const {
  const Figure* const figure = find(key);
  return figure == nullptr ? 0 : figure->value;
}

Summary summarize(const Trace& trace, const ScenarioRun& run) {
  Tally overall(run.capacity.size());
  std::vector<Tally> queues(run.queues.size(), overall);
  const auto add = [&](std::size_t job, const auto&... item) {
    overall.add(item...);
    if (queues.size() > 1) queues[run.jobs[job].queue].add(item...);
  };
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    add(job, static_cast<double>(trace.jobs[job].submit), run.jobs[job]);
  }
  for (const ScenarioRun::Use& use : run.uses) add(use.job, use);
  for (const LostRun& lost : run.lost_runs) add(lost.job, lost);
  for (const ScenarioRun::Overrun& overrun : run.overruns) add(overrun.job, overrun);

  const double span = overall.makespan();
  Summary summary{overall.metrics("all", run.capacity, span), {}};
  for (std::size_t queue = 0; queue < queues.size(); ++queue) {
    if (queues[queue].empty()) continue;
    summary.queues.push_back(queues[queue].metrics(run.queues[queue], run.capacity, span));
  }
  if (summary.queues.size() <= 1) {
    const std::string& name = summary.queues.empty() ? run.queues.front() : summary.queues[0].name;
    summary.queues = {{name, summary.overall.figures}};
  }
  return summary;
}

std::string format_figure(Figure::Unit unit, double value) {
  if (unit == kFraction) return fmt::format("{:.2f}%", 100 * value);
  if (unit == kCount) return fmt::format("{:.{}f}", value, value == std::round(value) ? 0 : 1);
  return fmt::format("{:.{}f}", value, unit == kSeconds ? 2 : 3);
}

void write_json_members(JsonWriter& json, const Summary& summary) {
  write_members(json.key("overall").begin_object(), summary.overall);
  json.end_object().key("queues").begin_array();
  for (const Metrics& queue : summary.queues) {
    write_members(json.begin_object().member("name", queue.name), queue);
    json.end_object();
  }
  json.end_array();
}

}  // namespace rq
