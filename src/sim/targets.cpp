#include "sim/targets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/spelling.hpp"
#include "base/split.hpp"

namespace rq {
namespace {

double parse_bound(std::string_view text, Figure::Unit unit) {
  const bool is_percent = unit == Figure::Unit::kFraction && text.ends_with('%');
  const std::optional<double> number = parse_as<double>(text.substr(0, text.size() - is_percent));
  if (!number && unit == Figure::Unit::kSeconds) return static_cast<double>(parse_duration(text));
  if (!number || !std::isfinite(*number) || *number < 0) {
    throw Error(quote_briefly(text) + " is no number from 0");
  }
  if (unit == Figure::Unit::kFraction && *number > (is_percent ? 100 : 1)) {
    throw Error(quote_briefly(text) + " is no share such as 0.8 or 80%");
  }
  return is_percent ? *number / 100 : *number;
}

}  // namespace

Target Target::parse(std::string_view text) {
  Target target{std::string(trim(text, " "))};
  const std::size_t sign = text.find_last_of("<>");
  if (sign == std::string_view::npos) {
    throw Error(
        "--target takes [QUEUE:]FIGURE, then <, <=, > or >=, and a bound, as in "
        "'p95_wait<1h'; not " +
        quote_briefly(text));
  }
  target.is_upper_bound = text[sign] == '<';
  target.is_strict = !text.substr(sign + 1).starts_with('=');
  target.bound_text = lower_case(text.substr(sign + (target.is_strict ? 1 : 2)));
  std::erase(target.bound_text, ' ');
  const std::string_view subject = text.substr(0, sign);
  const std::size_t colon = subject.rfind(':');
  if (colon != std::string_view::npos) target.queue = trim(subject.substr(0, colon), " ");
  target.key = trim(subject.substr(colon + 1), " ");
  return target;
}

const Metrics* Target::metrics_in(const Summary& summary) const {
  if (!queue) return &summary.overall;
  const auto found = std::ranges::find(summary.queues, *queue, &Metrics::name);
  return found == summary.queues.end() ? nullptr : &*found;
}

void Target::resolve(const Summary& summary) try {
  const Metrics* const metrics = metrics_in(summary);
  std::vector<std::string_view> known;
  if (metrics == nullptr) {
    for (const Metrics& one : summary.queues) known.push_back(one.name);
    throw Error(unknown_choice("queue", *queue, known));
  }
  for (const Figure& figure : metrics->figures) known.push_back(figure.key);
  if (metrics->find(key) == nullptr) key = lower_case(key);
  const Figure& figure = metrics->figures[check_choice("figure", key, known)];
  unit = figure.unit;
  label = queue ? *queue + ": " + figure.label : figure.label;
  bound = parse_bound(bound_text, unit);
} catch (const Error& error) {
  throw Error(fmt::format("--target {}: {}", quote_briefly(text), error.what()));
}

double Target::figure_in(const Summary& summary) const {
  const Metrics* const metrics = metrics_in(summary);
  return metrics == nullptr ? std::nan("") : (*metrics)[key];
}

bool Target::is_met_by(double figure) const {
  return (!is_strict && figure == bound) || (is_upper_bound ? figure < bound : figure > bound);
}

bool Target::favours_fewer() const {
  if (key.starts_with("use_")) return !is_upper_bound;
  return is_upper_bound &&
         (key.starts_with("idle_") || key == "cost" || key == "node_hours" || key == "peak_nodes");
}

TargetWatch::TargetWatch(std::span<const Target> targets, const Trace& trace,
                         const ScenarioRun& run)
    : trace_(trace), run_(run) {
  constexpr std::tuple<std::string_view, Measure, Statistic> kWatchable[] = {
      {"mean_wait", Measure::kWait, Statistic::kMean},
      {"p95_wait", Measure::kWait, Statistic::kP95},
      {"max_wait", Measure::kWait, Statistic::kMax},
      {"mean_turnaround", Measure::kTurnaround, Statistic::kMean},
      {"p95_turnaround", Measure::kTurnaround, Statistic::kP95},
      {"rejected", Measure::kRejected, Statistic::kSum}};
  for (const Target& target : targets) {
    for (const auto& [key, measure, statistic] : kWatchable) {
      if (key != target.key || !target.is_upper_bound) continue;
      Watched& watched = watched_.emplace_back(Watched{&target, measure, statistic});
      if (target.queue) {
        watched.queue = std::ranges::find(run.queues, *target.queue) - run.queues.begin();
      }
      for (const ScenarioRun::Job& job : run.jobs) {
        if (job.is_counted && watched.queue.value_or(job.queue) == job.queue) ++watched.jobs;
      }
    }
  }
}

/// Each holds all the more if some jobs never run, and so are left out of the figure.
bool TargetWatch::is_lost(const Watched& watched) {
  switch (watched.statistic) {
    case Statistic::kMean:
      return !watched.target->is_met_by(watched.sum / watched.jobs);
    case Statistic::kP95:
      return watched.beyond * 20 > watched.jobs;
    case Statistic::kMax:
      return watched.beyond > 0;
    case Statistic::kSum:
      break;
  }
  return !watched.target->is_met_by(watched.sum);
}

const Target* TargetWatch::note_end(std::size_t job, const JobOutcome& outcome) {
  using enum JobOutcome::State;
  if (!run_.jobs[job].is_counted) return nullptr;
  const bool has_run = outcome.state == kCompleted || outcome.state == kKilled;
  for (Watched& watched : watched_) {
    if (watched.queue && watched.queue != run_.jobs[job].queue) continue;
    if (watched.measure == Measure::kRejected) {
      watched.sum += outcome.state == kRejected ? 1 : 0;
    } else if (has_run) {
      const Time until = watched.measure == Measure::kWait ? outcome.start : outcome.end;
      const auto seconds = static_cast<double>(until - trace_.jobs[job].submit);
      watched.sum += seconds;
      watched.beyond += watched.target->is_met_by(seconds) ? 0 : 1;
    }
    if (is_lost(watched)) return watched.target;
  }
  return nullptr;
}

}  // namespace rq
