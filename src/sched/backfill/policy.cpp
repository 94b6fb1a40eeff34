#include "sched/backfill/policy.hpp"

#include "base/spelling.hpp"
#include "sched/dispatcher.hpp"

namespace rq {
namespace {

/// Jobs start in order, and one that does not fit holds up the rest.
class FcfsPolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    if (dispatcher_.line(queue_).head() == &job) dispatcher_.request_cycle();
  }
  bool lets_jobs_pass() const override { return false; }
};

/// Every job that fits starts, in order. Nothing is reserved, so a wide job can starve.
class BestEffortPolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    // What ends now goes to older jobs first.
    if (dispatcher_.ends_are_due()) return;
    if (!dispatcher_.start(job)) dispatcher_.preempt(job);
  }
  void backfill() override { start_all_that_fit(dispatcher_, queue_, Evicting::kAllowed); }
};

/// The head has a reservation, and any job that fits beside it starts. The reservation is a hold
/// like any other, so "ends before the shadow time or fits in what is spare" is just "fits".
class EasyPolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    const QueuedJob& head = *dispatcher_.line(queue_).head();
    const bool ends_are_due = dispatcher_.ends_are_due();
    // Estimates that run out now may have made room for older jobs too.
    if (&head == &job || (ends_are_due && dispatcher_.has_room_before(job, head))) {
      dispatcher_.request_cycle();
    } else if (!ends_are_due) {
      dispatcher_.start(job);
    }
  }

  Attempt prepare(QueuedJob& head) override {
    if (head.is_reserved) {
      dispatcher_.reserve(head);
    } else {
      // It may have passed the last head, which stands below it.
      dispatcher_.unreserve_if(queue_, [](const QueuedJob&) { return true; });
    }
    return Attempt::kPlaceOrPreempt;
  }

  void reserve(QueuedJob& head) override { dispatcher_.reserve(head); }
  void backfill() override { start_all_that_fit(dispatcher_, queue_, Evicting::kForbidden); }
};

/// Every job is promised a start when it arrives. A promise moves earlier when something ends, and
/// later only for a job that stands above it. Jobs start when their promises fall due.
///
/// One end can move every promise, so a queue may limit them to the jobs at its front. Those behind
/// start whenever they fit beside the promises.
class ConservativePolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    make_way_for(job);
    bool is_in_front = depth_ == kUnbounded;
    if (!is_in_front) {
      for_each_in_front([&](QueuedJob& other) {
        is_in_front |= &other == &job;
        if (!is_in_front && other.planned_at == 0) promise(other);
      });
    }
    if (is_in_front) {
      if (prepare(job) == Attempt::kPreempt) dispatcher_.preempt(job);
    } else if (!dispatcher_.ends_are_due()) {
      dispatcher_.start(job);
    }
  }

  Attempt prepare(QueuedJob& head) override {
    promise(head);
    const bool is_due = head.is_reserved && head.window.start <= dispatcher_.now();
    return is_due ? Attempt::kNothing : Attempt::kPreempt;
  }

  void reserve(QueuedJob& /*head*/) override {
    for_each_in_front([&](QueuedJob& job) { promise(job); });
  }

  void backfill() override {
    if (std::ssize(line()) > depth_) start_all_that_fit(dispatcher_, queue_, Evicting::kForbidden);
  }

 private:
  const WaitingLine::Order& line() const { return dispatcher_.line(queue_).in_order(); }

  template <typename Visit>
  void for_each_in_front(Visit visit) const {
    std::int64_t left = depth_;
    for (auto job = line().begin(); job != line().end() && left-- > 0; ++job) visit(**job);
  }

  /// Those that lose their promises get new ones in the cycle that follows.
  void make_way_for(const QueuedJob& job) {
    if (!stands_above(&job, *line().rbegin())) return;
    dispatcher_.unreserve_if(queue_,
                             [&](const QueuedJob& other) { return stands_above(&job, &other); });
  }

  void promise(QueuedJob& job) {
    // An evicted job can be back in line without having arrived.
    if (job.preemptions > 0 && job.planned_at == 0) make_way_for(job);
    dispatcher_.reserve(job);
  }

  std::int64_t depth_ = dispatcher_.config().queues[queue_].reservations.value_or(kUnbounded);
};

template <typename Policy>
std::unique_ptr<QueuePolicy> make(Dispatcher& dispatcher, std::size_t queue) {
  return std::make_unique<Policy>(dispatcher, queue);
}

struct NamedPolicy {
  std::string_view name;
  std::unique_ptr<QueuePolicy> (*make)(Dispatcher&, std::size_t);
};

constexpr NamedPolicy kPolicies[] = {
    {"fcfs", make<FcfsPolicy>},
    {"best-effort", make<BestEffortPolicy>},
    {"easy", make<EasyPolicy>},
    {"conservative", make<ConservativePolicy>},
};

constexpr auto kNames = [] {
  std::array<std::string_view, std::size(kPolicies)> names;
  std::ranges::transform(kPolicies, names.begin(), &NamedPolicy::name);
  return names;
}();

}  // namespace

std::span<const std::string_view> queue_policy_names() { return kNames; }

std::unique_ptr<QueuePolicy> make_queue_policy(std::string_view name, Dispatcher& dispatcher,
                                               std::size_t queue) {
  return kPolicies[check_choice("queue policy", name, kNames)].make(dispatcher, queue);
}

}  // namespace rq
