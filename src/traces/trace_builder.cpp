// Checks each row, stores equal demands and queues once, and sorts the jobs by submit time.
#include "traces/trace_builder.hpp"

#include <fmt/core.h>

#include <numeric>

namespace rq {
namespace {

/// Far beyond any machine, and small enough for sums over a trace to be safe.
constexpr Amount kMaxDemand = Amount{1} << 40;

/// The index of `value` in `list`, to which it is added if it is new.
template <typename Item, typename Index>
std::uint32_t intern(const Item& value, std::vector<Item>& list, Index& index) {
  const auto [found, is_new] = index.try_emplace(value, list.size());
  if (is_new) list.push_back(value);
  return found->second;
}

}  // namespace

std::size_t TraceBuilder::DemandHash::operator()(const JobDemand& demand) const {
  std::size_t hash = demand.gpu_models.empty() ? 0 : std::hash<std::string>()(demand.gpu_models);
  for (const Amount part : {demand.millicores, demand.nodes, demand.memory_mib, demand.milligpus}) {
    hash = hash * 1'000'003 + part;
  }
  return hash;
}

void TraceBuilder::add(const TraceRow& row) {
  const JobDemand& demand = row.demand;
  if (row.submit < 0) return leave_out(row.line, "no submit time");
  if (row.run <= 0) return leave_out(row.line, "no run time");
  if (demand.millicores <= 0 && demand.memory_mib <= 0 && demand.milligpus <= 0) {
    return leave_out(row.line, "no size");
  }
  if (row.run >= kHorizon || (!counts_from_first_ && row.submit >= kHorizon)) {
    throw Error(trace_.source, row.line, "a time is over 100 years; times are in seconds");
  }
  if (std::max({demand.millicores, demand.nodes, demand.memory_mib, demand.milligpus}) >
      kMaxDemand) {
    throw Error(trace_.source, row.line, "the job asks for more than any machine has");
  }

  TraceJob job{.submit = row.submit, .priority = row.priority};
  job.estimate = row.estimate > 0 ? std::min(row.estimate, kHorizon) : row.run;
  job.run = std::min(row.run, job.estimate);
  job.timed_out = job.run < row.run;
  const double declared = static_cast<double>(std::max<Amount>(demand.millicores, 1)) / kMilli;
  job.cpu_demand = row.cpu_demand > 0 ? row.cpu_demand : declared;
  job.cpu_seconds = row.cpu_seconds > 0 ? row.cpu_seconds : job.cpu_demand * row.run;
  job.demand = intern(demand, trace_.demands, demands_);
  if (!row.queue.empty()) job.queue = intern(std::string(row.queue), trace_.queues, queues_);
  trace_.names += row.name;
  job.name_end = trace_.names.size();
  trace_.jobs.push_back(job);
}

void TraceBuilder::leave_out(int line, std::string_view reason) {
  const auto known = std::ranges::find(trace_.left_out, reason, &Trace::LeftOut::reason);
  if (known == trace_.left_out.end()) {
    trace_.left_out.push_back({std::string(reason), 1, line});
  } else {
    ++known->rows;
  }
}

void TraceBuilder::sort_by_submit() {
  if (std::ranges::is_sorted(trace_.jobs, {}, &TraceJob::submit)) return;
  std::vector<std::uint32_t> order(trace_.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t job) { return trace_.jobs[job].submit; });

  std::vector<TraceJob> jobs;
  jobs.reserve(order.size());
  std::string names;
  for (const std::uint32_t job : order) {
    names += trace_.name(job);
    jobs.emplace_back(trace_.jobs[job]).name_end = names.size();
  }
  trace_.jobs = std::move(jobs);
  trace_.names = std::move(names);
}

Trace TraceBuilder::finish() {
  if (trace_.jobs.empty()) {
    std::string cause = "there is no job to replay";
    for (const Trace::LeftOut& rows : trace_.left_out) {
      cause += fmt::format("; {} left out: {} (first on line {})", rows.rows, rows.reason,
                           rows.first_line);
    }
    throw Error(trace_.source, 0, cause);
  }
  sort_by_submit();
  if (counts_from_first_) {
    const Time origin = trace_.jobs.front().submit;
    for (TraceJob& job : trace_.jobs) job.submit -= origin;
    if (trace_.jobs.back().submit >= kHorizon) {
      throw Error(trace_.source, 0, "the submit times span over 100 years");
    }
  }
  return std::move(trace_);
}

}  // namespace rq
