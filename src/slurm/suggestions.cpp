#include "slurm/suggestions.hpp"

#include <fmt/core.h>

namespace rq::slurm {
namespace {

/// In Controller::work: about a second for all suggestions together.
constexpr std::uint64_t kSuggestionWork = 100'000'000;
constexpr std::size_t kMostSuggestions = 3;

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

      copy.run_while(kSuggestionWork - work_, [&] {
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

}  // namespace

std::vector<Suggestion> suggest(const Controller& controller, const JobOptions& options,
                                const std::string& user, Time limit, Time baseline) {
  return Adviser(controller, options, user, baseline).suggest(limit);
}

}  // namespace rq::slurm
