#include "sim/groups.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "base/spelling.hpp"
#include "sim/trace_edits.hpp"

namespace rq {
namespace {

constexpr std::string_view kGroupings[] = {"user", "account", "qos",  "queue",
                                           "size", "length",  "month"};

constexpr std::pair<Time, std::string_view> kLengths[] = {
    {60, "up to 1 min"},    {600, "1 to 10 min"},    {3600, "10 min to 1 h"},
    {6 * 3600, "1 to 6 h"}, {86400, "6 h to 1 day"}, {kUnbounded, "over 1 day"}};

/// `field` of each job indexes `names`.
template <typename Jobs, typename Field>
Groups by_name(const std::vector<std::string>& names, const Jobs& jobs, Field field) {
  std::vector<std::size_t> counts(names.size());
  for (const auto& job : jobs) counts[job.*field] += 1;
  std::vector<std::uint32_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t one) { return counts[one]; });
  Groups groups;
  std::vector<std::uint32_t> places(names.size());
  for (const std::uint32_t one : order) {
    places[one] = groups.names.size();
    groups.names.push_back(names[one].empty() ? "(none)" : names[one]);
  }
  for (const auto& job : jobs) groups.of_job.push_back(places[job.*field]);
  return groups;
}

/// Up to each power of two.
Groups by_size(const Trace& trace) {
  Groups groups{{"1 core", "2 cores"}, {}};
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    const auto cores = static_cast<std::uint64_t>(trace.demand(job).cores());
    groups.of_job.push_back(std::bit_width(cores - 1));
    while (groups.names.size() <= groups.of_job.back()) {
      const Amount most = Amount{1} << groups.names.size();
      groups.names.push_back(fmt::format("{}-{} cores", most / 2 + 1, most));
    }
  }
  return groups;
}

Groups by_length(const Trace& trace) {
  Groups groups;
  for (const auto& [most, name] : kLengths) groups.names.emplace_back(name);
  for (const TraceJob& job : trace.jobs) {
    const auto* const length =
        std::ranges::find_if(kLengths, [&](const auto& one) { return job.run <= one.first; });
    groups.of_job.push_back(length - kLengths);
  }
  return groups;
}

Groups by_month(const Trace& trace) {
  Groups groups;
  for (const TraceJob& job : trace.jobs) {
    std::string month = month_of(trace, job.submit);
    if (groups.names.empty() || groups.names.back() != month) {
      groups.names.push_back(std::move(month));
    }
    groups.of_job.push_back(groups.names.size() - 1);
  }
  return groups;
}

}  // namespace

std::span<const std::string_view> grouping_names() { return kGroupings; }

Groups group_jobs(const Trace& trace, const ScenarioRun& run, std::string_view by) {
  check_choice("grouping", by, kGroupings);
  if (by == "user") return by_name(trace.users, trace.jobs, &TraceJob::user);
  if (by == "account") return by_name(trace.accounts, trace.jobs, &TraceJob::account);
  if (by == "qos") return by_name(trace.qos_names, trace.jobs, &TraceJob::qos);
  if (by == "queue") {
    return trace.queues.size() > run.queues.size() && run.is_one_queue
               ? by_name(trace.queues, trace.jobs, &TraceJob::queue)
               : by_name(run.queues, run.jobs, &ScenarioRun::Job::queue);
  }
  if (by == "size") return by_size(trace);
  return by == "length" ? by_length(trace) : by_month(trace);
}

}  // namespace rq
