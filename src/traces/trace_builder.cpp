// Checks each row, stores equal demands and queues once, and sorts the jobs by submit time.
#include "traces/trace_builder.hpp"

#include <fmt/core.h>

#include <numeric>

namespace rq {
namespace {

/// Far beyond any machine, and small enough for sums over a trace to be safe.
constexpr Amount kMaxDemand = Amount{1} << 40;

void add_remark(std::vector<Remark>& remarks, std::string_view text, std::size_t jobs) {
  if (jobs == 0) return;
  const auto known = std::ranges::find(remarks, text, &Remark::text);
  if (known == remarks.end()) {
    remarks.push_back({std::string(text), jobs});
  } else {
    known->jobs += jobs;
  }
}

}  // namespace

std::size_t TraceBuilder::DemandHash::operator()(const JobDemand& demand) const {
  std::size_t hash = 0;
  for (const std::string* const text : {&demand.gpu_models, &demand.features}) {
    if (!text->empty()) hash = hash * 31 + std::hash<std::string>()(*text);
  }
  for (const Amount part : {demand.millicores, demand.nodes, demand.memory_mib, demand.milligpus}) {
    hash = hash * 1'000'003 + part;
  }
  return hash;
}

std::uint32_t TraceBuilder::NameIndex::of(std::string_view name, std::vector<std::string>& list) {
  if (name.empty()) return 0;
  if (name == list[last_]) return last_;
  if (const auto found = indexes_.find(name); found != indexes_.end()) return last_ = found->second;
  last_ = list.size();
  indexes_.emplace(list.emplace_back(name), last_);
  return last_;
}

bool TraceBuilder::add(const TraceRow& row) {
  const JobDemand& demand = row.demand;
  const bool has_size = demand.millicores > 0 || demand.memory_mib > 0 || demand.milligpus > 0;
  const bool has_run_time = row.run > 0 || (row.run == 0 && row.has_run);
  if (row.submit < 0 || !has_run_time || !has_size) {
    leave_out(row.line, row.submit < 0 ? "no submit time"
                        : has_run_time ? "no size"
                                       : "no run time");
    return false;
  }
  if (row.run >= kHorizon || std::max(row.start, row.eligible) - row.submit >= kHorizon ||
      (!counts_from_first_ && row.submit >= kHorizon)) {
    throw Error(trace_.source, row.line, "a time is over 100 years; times are in seconds");
  }
  if (std::max({demand.millicores, demand.nodes, demand.memory_mib, demand.milligpus}) >
      kMaxDemand) {
    throw Error(trace_.source, row.line, "the job asks for more than any machine has");
  }

  TraceJob job{.priority = row.priority};
  set_times(row, job);
  const double declared = static_cast<double>(std::max<Amount>(demand.millicores, 1)) / kMilli;
  job.cpu_demand = row.cpu_demand > 0 ? row.cpu_demand : declared;
  job.cpu_seconds = row.cpu_seconds > 0 ? row.cpu_seconds
                                        : job.cpu_demand * static_cast<double>(job.recorded_run);
  const auto [known, is_new] = demands_.try_emplace(demand, trace_.demands.size());
  if (is_new) trace_.demands.push_back(demand);
  job.demand = known->second;
  job.queue = queues_.of(row.queue, trace_.queues);
  job.user = users_.of(row.user, trace_.users);
  job.account = accounts_.of(row.account, trace_.accounts);
  job.qos = qos_names_.of(row.qos, trace_.qos_names);
  job.hosts = hosts_.of(row.hosts, trace_.hosts);
  trace_.names += row.name;
  job.name_end = trace_.names.size();
  trace_.jobs.push_back(job);
  return true;
}

void TraceBuilder::set_times(const TraceRow& row, TraceJob& job) {
  job.submit = row.submit;
  job.recorded_start = row.start >= row.submit ? row.start : -1;
  job.recorded_run = std::max<Time>(row.run, 1);
  job.estimate = row.estimate > 0 ? std::min(row.estimate, kHorizon) : job.recorded_run;
  job.run = std::min(job.recorded_run, job.estimate);
  job.timed_out = job.run < job.recorded_run;
  // What started was eligible.
  job.arrival =
      std::max(row.submit, row.start >= 0 ? std::min(row.eligible, row.start) : row.eligible);

  if (row.is_running) {
    note_counted("still running when the file was made, with the time until then");
  } else if (row.run == 0) {
    note_counted("ran for under a second, as one second");
  }
  if (job.arrival > job.submit) note_counted("held at first, and queued once eligible");
  if (row.start >= 0 && row.start < row.submit) {
    note_ignored("a recorded start that lies before the submission");
  }
}

void TraceBuilder::note_counted(std::string_view how, std::size_t jobs) {
  add_remark(trace_.counted, how, jobs);
}

void TraceBuilder::note_ignored(std::string_view what, std::size_t jobs) {
  add_remark(trace_.ignored, what, jobs);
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
    for (TraceJob& job : trace_.jobs) {
      job.submit -= origin;
      job.arrival -= origin;
      if (job.recorded_start >= 0) job.recorded_start -= origin;
    }
    // Past the year 9999 it is no date.
    if (origin < 253'402'300'800) trace_.epoch = origin;
    if (trace_.jobs.back().submit >= kHorizon) {
      throw Error(trace_.source, 0, "the submit times span over 100 years");
    }
  }
  return std::move(trace_);
}

std::size_t Variety::exceptions() const {
  std::size_t all = 0;
  std::size_t most = 0;
  for (const auto& [value, jobs] : jobs_) {
    all += jobs;
    most = std::max(most, jobs);
  }
  return all - most;
}

}  // namespace rq
