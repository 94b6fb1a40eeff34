#include "slurm/forecast.hpp"

#include <fmt/core.h>

namespace rq::slurm {
namespace {

using Verdict = Outlook::Verdict;

/// In Controller::work: some seconds for a forecast, and about one for all suggestions together.
constexpr std::uint64_t kForecastWork = 500'000'000;
constexpr std::uint64_t kSuggestionWork = 100'000'000;
constexpr std::size_t kMostSuggestions = 3;

/// Returns false if the work ran out first.
bool run_while(Controller& controller, std::uint64_t work, const std::function<bool()>& goes_on) {
  run_events(std::array<EventSource*, 1>{&controller}, kNoEvent,
             [&] { return controller.work() < work && goes_on(); });
  return controller.work() < work;
}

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

/// Looks for the least change to one option with which the job starts before `baseline`.
class Adviser {
 public:
  Adviser(const Controller& controller, const JobOptions& options, const std::string& user,
          Time baseline)
      : controller_(controller), options_(options), user_(user), baseline_(baseline) {}

  std::vector<Suggestion> suggest(Time limit) {
    const JobShape& shape = options_.shape;
    const auto count = [](const char* option) {
      return [option](Amount value) { return fmt::format("{}={}", option, value); };
    };
    lessen(
        std::min(limit, kHorizon) / kMinute,
        [](JobOptions& o, Amount minutes) { o.limit = minutes * kMinute; },
        [](Amount minutes) { return "--time=" + limit_text(minutes * kMinute); });
    lessen(
        shape.min_nodes, [](JobOptions& o, Amount n) { o.shape.min_nodes = o.shape.max_nodes = n; },
        count("--nodes"));
    lessen(
        shape.tasks, [](JobOptions& o, Amount n) { o.shape.tasks = n; }, count("--ntasks"));
    lessen(
        shape.tasks_per_node, [](JobOptions& o, Amount n) { o.shape.tasks_per_node = n; },
        count("--ntasks-per-node"));
    lessen(
        shape.cpus_per_task, [](JobOptions& o, Amount n) { o.shape.cpus_per_task = n; },
        count("--cpus-per-task"));
    lessen(
        shape.gpus, [](JobOptions& o, Amount n) { o.shape.gpus = n; }, count("--gpus"));
    if (shape.gres_per_node.size() == 1) {
      const Gres& gres = shape.gres_per_node[0];
      lessen(
          gres.count, [](JobOptions& o, Amount n) { o.shape.gres_per_node[0].count = n; },
          [&](Amount n) {
            return fmt::format("--gres={}:{}{}{}", gres.name, gres.type,
                               gres.type.empty() ? "" : ":", n);
          });
    }
    constexpr std::string_view kMemory[] = {"", "--mem=", "--mem-per-cpu=", "--mem-per-gpu="};
    lessen(
        shape.memory.mib, [](JobOptions& o, Amount mib) { o.shape.memory.mib = mib; },
        [&](Amount mib) { return std::string(kMemory[shape.memory.per]) + mib_text(mib); });
    try_others();

    std::ranges::stable_sort(found_, {}, [](const auto& one) { return one.first; });
    std::vector<Suggestion> best;
    for (auto& one : std::span(found_).first(std::min(found_.size(), kMostSuggestions))) {
      best.push_back(std::move(one.second));
    }
    return best;
  }

 private:
  /// A change that is no amount ranks as halving one does.
  static constexpr double kOtherChange = 0.5;

  void try_others() {
    const auto attempt = [&](std::string change, const auto& apply) {
      JobOptions changed = options_;
      apply(changed);
      if (const auto start = start_of(changed)) {
        found_.push_back({kOtherChange, {std::move(change), *start}});
      }
    };
    if (options_.shape.is_exclusive) {
      attempt("no --exclusive", [](JobOptions& o) { o.shape.is_exclusive = false; });
    }
    if (!options_.shape.nodelist.empty()) {
      attempt("no --nodelist", [](JobOptions& o) { o.shape.nodelist.clear(); });
    }
    if (!options_.shape.constraint.empty()) {
      attempt("no --constraint", [](JobOptions& o) { o.shape.constraint.clear(); });
    }
    if (!options_.qos.empty()) attempt("no --qos", [](JobOptions& o) { o.qos.clear(); });
    for (const Partition& partition : controller_.config().partitions) {
      if (!partition.doubts.empty()) continue;
      attempt("--partition=" + partition.name,
              [&](JobOptions& o) { o.partitions = {partition.name}; });
    }
  }

  /// By bisection, which takes it that less never starts later.
  void lessen(Amount asked, void (*apply)(JobOptions&, Amount),
              const std::function<std::string(Amount)>& text) {
    const auto start_with = [&](Amount value) {
      JobOptions changed = options_;
      apply(changed, value);
      return start_of(changed);
    };
    // With the others as they are the least may be refused, as one node for many tasks is.
    Amount good = asked / 2;
    std::optional<Time> start;
    while (good > 0 && !(start = start_with(good))) {
      good = good > 1 ? std::max<Amount>(good / 16, 1) : 0;
    }
    if (!start) return;
    for (Amount bad = asked; bad - good > 1;) {
      const Amount middle = good + (bad - good) / 2;
      const std::optional<Time> other = start_with(middle);
      (other ? good : bad) = middle;
      if (other) start = other;
    }
    found_.push_back(
        {1 - static_cast<double>(good) / static_cast<double>(asked), {text(good), *start}});
  }

  std::optional<Time> start_of(const JobOptions& options) {
    if (work_ >= kSuggestionWork) return std::nullopt;
    Controller copy = controller_.rehearsal();
    std::optional<Time> start;
    try {
      const Job& job = copy.submit(copy.admit(options, user_));
      copy.settle();

      run_while(copy, kSuggestionWork - work_, [&] {
        return job.ticket->may_start() && job.state == Job::kPending &&
               copy.next_event() < static_cast<double>(baseline_);
      });
      if (job.state != Job::kPending) start = job.start;
    } catch (const Rejection&) {
      start.reset();
    }
    work_ += copy.work();
    return start;
  }

  const Controller& controller_;
  const JobOptions& options_;
  const std::string& user_;
  Time baseline_;
  std::uint64_t work_ = 0;
  /// Each with the part of its amount that it gives up.
  std::vector<std::pair<double, Suggestion>> found_;
};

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
  const bool has_ended = run_while(copy, kForecastWork, goes_on);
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

      if (run_while(copy, kForecastWork,
                    [&] { return job.ticket->may_start() && !advice.start; }) &&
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
    advice.suggestions =
        Adviser(controller, options, user, advice.start.value_or(kForever)).suggest(limit);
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
