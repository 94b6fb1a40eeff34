#include "slurm/forecast.hpp"

#include <fmt/core.h>

#include "slurm/suggestions.hpp"

namespace rq::slurm {
namespace {

using Verdict = Outlook::Verdict;

/// In Controller::work: some seconds.
constexpr std::uint64_t kForecastWork = 500'000'000;

Placed placement_of(const Job& job, const Config& config) {
  const Tres tres = tres_of(job.allocation, config);
  const std::vector<Bid>& bids = job.ticket->bids;
  return {bids.empty() ? "" : config.partitions[bids[job.bid].partition].name,
          config.names_of(nodes_of(job.allocation, config)),
          tres.at("cpu"),
          tres.at("mem"),
          amount_in(tres, "gres/gpu"),
          job.deadline >= kForever ? kForever : job.deadline - job.start};
}

void note_start(Outlook& outlook, const Job& job, const Config& config, Time now) {
  outlook.likely = job.start <= now ? Verdict::kNow : Verdict::kLater;
  outlook.start = job.start;
  outlook.placement = placement_of(job, config);
}

QueueRow row_of(const Job& job, const Bid* bid, const Controller& controller) {
  const Ticket& ticket = *job.ticket;
  const Accounting& accounting = controller.accounting();
  QueueRow row{
      job.id,
      label_of(job),
      ticket.options.name,
      ticket.user,
      bid == nullptr ? ticket.options.account : accounting.associations[ticket.association].account,
      bid == nullptr ? ticket.options.qos : accounting.qos[ticket.qos].name,
      bid == nullptr ? "" : controller.config().partitions[bid->partition].name,
      state_name(job),
      job.submit};
  if (job.state == Job::kPending && bid != nullptr) row.factors = controller.factors_of(job, *bid);
  if (job.state != Job::kPending && !job.allocation.empty()) {
    note_start(row.outlook, job, controller.config(), controller.now());
  }
  if (job.state != Job::kPending && job.end < kForever) row.end = job.end;
  return row;
}

/// Of the jobs that wait. Without `runs_ahead`, only those that start at once have a start.
std::map<JobId, Outlook> outlooks_of(std::span<const Job* const> jobs, const Controller& controller,
                                     bool runs_ahead) {
  std::map<JobId, Outlook> outlooks;
  for (const Job* const job : jobs) {
    if (job->state == Job::kPending) outlooks[job->id];
  }
  std::size_t left = outlooks.size();
  std::map<const Ticket*, Warnings> order_doubts;
  std::vector<const Job*> just_started;
  Controller copy = controller.rehearsal();
  copy.listen([&](JobEvent event, const Job& job) {
    const auto found = outlooks.find(job.id);
    if (event != JobEvent::kStarted || found == outlooks.end() || found->second.start) return;
    note_start(found->second, job, controller.config(), controller.now());
    --left;
    just_started.push_back(&job);
  });
  copy.settle();
  for (auto& [id, outlook] : outlooks) {
    outlook.reason = outlook.start ? Reason{"None", "it starts in the next pass"}
                                   : copy.why_waiting(*copy.find(id));
  }
  if (!runs_ahead) return outlooks;
  // Whether a pass had rivals is known only when it is over.
  const auto goes_on = [&] {
    for (const Job* const job : std::exchange(just_started, {})) {
      if (!copy.was_contested()) continue;
      const auto [known, is_new] = order_doubts.try_emplace(job->ticket.get());
      if (is_new) known->second = controller.doubts_about_order(*job->ticket);
      outlooks.at(job->id).doubts = known->second;
    }
    return left > 0;
  };
  const bool has_ended = copy.run_while(kForecastWork, goes_on);
  goes_on();
  for (auto& [id, outlook] : outlooks) {
    if (!outlook.start && has_ended) outlook.likely = Verdict::kBlocked;
    std::ranges::move(controller.doubts_about(*controller.find(id)->ticket, outlook.likely),
                      std::back_inserter(outlook.doubts));
  }
  return outlooks;
}

}  // namespace

std::string label_of(const Job& job) {
  return job.task < 0 ? std::to_string(job.id) : fmt::format("{}_{}", job.array, job.task);
}

std::string_view state_name(const Job& job) {
  // In the order of the enumeration.
  constexpr std::string_view kNames[] = {"WAITING", "RUNNING",  "COMPLETED",
                                         "TIMEOUT", "CANCELED", "FAILED"};
  return kNames[job.state];
}

Advice advise(const Controller& controller, const JobOptions& options, const std::string& user) {
  Advice advice;
  advice.now = controller.now();
  Controller copy = controller.rehearsal();
  Time limit = options.limit;
  try {
    const Job& job = copy.submit(copy.admit(options, user));
    limit = job.ticket->limit;
    // Once it has started, the jobs that it raced with are no longer there to be seen.
    const Warnings order_doubts = copy.doubts_about_order(*job.ticket);
    std::vector<JobId> evicted;
    copy.listen([&](JobEvent event, const Job& other) {
      if (event == JobEvent::kEvicted) evicted.push_back(other.id);
      if (event != JobEvent::kStarted) return;
      if (other.id == job.id && !advice.start) {
        note_start(advice, job, controller.config(), controller.now());
        advice.preempts = evicted;
      }
      evicted.clear();
    });
    copy.settle();
    if (!advice.start) {
      advice.reason = copy.why_waiting(job);

      if (copy.run_while(kForecastWork, [&] { return job.ticket->may_start() && !advice.start; }) &&
          !advice.start) {
        advice.likely = Verdict::kBlocked;
      }
    }
    advice.doubts =
        copy.doubts_about(*job.ticket, advice.preempts.empty() ? advice.likely : Verdict::kLater);
    if (advice.start && copy.was_contested()) {
      std::ranges::copy(order_doubts, std::back_inserter(advice.doubts));
    }
  } catch (const Rejection& rejection) {
    advice.likely = Verdict::kNever;
    advice.reason = rejection.reason();
    advice.doubts = controller.doubts_about_refusal(options);
  }
  if (advice.likely != Verdict::kNow && advice.likely != Verdict::kUnknown && !options.is_held) {
    advice.suggestions = suggest(controller, options, user, limit, advice.start.value_or(kForever));
  }
  return advice;
}

QueueView view_queue(const Controller& controller, std::span<const JobId> ids, bool is_forecast) {
  std::vector<const Job*> jobs;
  for (const JobId id : ids) jobs.push_back(controller.find(id));
  for (const Job& job : controller.jobs()) {
    if (ids.empty() && !job.ticket->is_foreign && (!is_forecast || job.state == Job::kPending)) {
      jobs.push_back(&job);
    }
  }
  const std::map<JobId, Outlook> outlooks = outlooks_of(jobs, controller, is_forecast);
  QueueView view{.now = controller.now(), .is_forecast = is_forecast};
  for (const Job* const job : jobs) {
    const std::vector<Bid>& bids = job->ticket->bids;
    const bool waits = job->state == Job::kPending;
    const auto add = [&](const Bid* bid) {
      view.rows.push_back(row_of(*job, bid, controller));
      if (waits) view.rows.back().outlook = outlooks.at(job->id);
    };
    if (bids.empty() || !waits || is_forecast) {
      add(bids.empty() ? nullptr : &bids[job->bid]);
    } else {
      for (const Bid& bid : bids) add(&bid);
    }
  }
  if (is_forecast) {
    std::ranges::stable_sort(
        view.rows, {}, [](const QueueRow& row) { return row.outlook.start.value_or(kForever); });
  }
  return view;
}

}  // namespace rq::slurm
