#include "sim/trace_edits.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <numeric>

#include "io/csv.hpp"

namespace rq {
namespace {

using Role = TraceJob::Role;

/// Returns false for a job that had ended by then.
bool carry_over(TraceJob& job, Time from) {
  job.role = Role::kBackground;
  if (job.recorded_start < 0) return true;
  job.arrival = std::max(job.arrival, from);
  if (job.recorded_start >= from) return true;
  const Time done = from - job.recorded_start;
  if (done >= job.run) return false;
  job.role = Role::kInPlace;
  job.cpu_seconds *= static_cast<double>(job.run - done) / static_cast<double>(job.run);
  job.run -= done;
  job.estimate -= done;
  return true;
}

}  // namespace

Time time_on_clock(const Trace& trace, std::string_view text) {
  if (const std::optional<Time> date = parse_timestamp(text)) {
    if (trace.epoch) return *date - *trace.epoch;
    throw Error(quote_briefly(text) + " is a date, and the trace has none: give a time such as 2d");
  }
  if (text.find_first_of("-/:") != std::string_view::npos) {
    throw Error(quote_briefly(text) +
                " is neither a date such as 2024-03-01T08:00 nor a time such "
                "as 90, 1.5h or 2d");
  }
  return parse_duration(text);
}

std::string time_text(const Trace& trace, Time time) {
  if (!trace.epoch) return fmt::format("{} s", time);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(std::time_t{*trace.epoch + time}));
}

std::string month_of(const Trace& trace, Time time) {
  if (!trace.epoch) return fmt::format("month {:03}", time / (Time{30} * 86400) + 1);
  return fmt::format("{:%Y-%m}", fmt::gmtime(std::time_t{*trace.epoch + time}));
}

void cut_to_window(Trace& trace, Trace::Span window) {
  const Time first = trace.jobs.front().submit;
  const Time last = trace.jobs.back().submit;
  const auto inside = std::ranges::lower_bound(trace.jobs, window.from, {}, &TraceJob::submit);
  if (inside == trace.jobs.end() || inside->submit >= window.to) {
    throw Error(trace.source, 0,
                fmt::format("no job was submitted in the window; they run from {} to {}",
                            time_text(trace, first), time_text(trace, last)));
  }
  window.from = std::max(window.from, first);
  window.to = std::min(window.to, kHorizon);

  std::vector<TraceJob> jobs;
  std::string names;
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    TraceJob job = trace.jobs[index];
    if (job.submit >= window.to) job.role = Role::kBackground;
    if (job.submit < window.from && !carry_over(job, window.from)) continue;
    names += trace.name(index);
    job.name_end = names.size();
    jobs.push_back(job);
  }
  trace.jobs = std::move(jobs);
  trace.names = std::move(names);
  trace.window = window;
}

WindowStart start_of_window(const Trace& trace) {
  WindowStart start;
  for (const TraceJob& job : trace.jobs) {
    if (job.submit >= trace.window->from) break;
    if (job.role == Role::kInPlace) {
      ++start.running;
    } else {
      ++(job.arrival >= trace.window->from ? start.waiting : start.replayed);
    }
  }
  return start;
}

void scale_load(Trace& trace, double load) {
  if (load == 1) return;
  const Time origin = trace.window ? trace.window->from : trace.jobs.front().submit;
  const auto scaled = [&](Time time) {
    return origin + static_cast<Time>(std::floor(static_cast<double>(time - origin) / load));
  };
  if (scaled(trace.jobs.back().submit) >= kHorizon) {
    throw Error(trace.source, 0, "at that load its jobs would arrive over more than 100 years");
  }
  for (TraceJob& job : trace.jobs) {
    job.recorded_start = -1;
    if (job.submit < origin) continue;
    const Time held = job.arrival - job.submit;
    job.submit = scaled(job.submit);
    job.arrival = job.submit + held;
  }
  if (trace.window && trace.window->to < kHorizon) {
    trace.window->to = std::min(scaled(trace.window->to - 1) + 1, kHorizon);
  }
  trace.load *= load;
}

std::vector<std::uint32_t> arrival_order(const Trace& trace) {
  std::vector<std::uint32_t> order(trace.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](std::uint32_t job) {
    return std::pair(trace.jobs[job].arrival, trace.jobs[job].role != Role::kInPlace);
  };
  if (!std::ranges::is_sorted(order, {}, key)) std::ranges::stable_sort(order, {}, key);
  return order;
}

}  // namespace rq
