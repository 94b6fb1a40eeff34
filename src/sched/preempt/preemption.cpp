#include "sched/preempt/preemption.hpp"

namespace rq {
namespace {

/// Reclaim goes against priority, so that two jobs could evict each other for ever. A job that has
/// been evicted this often evicts only lower priorities, which ends any such cycle.
constexpr std::uint32_t kMaxRoundsOfReclaim = 10;

/// Reservations cost no work. Then the lowest priority goes, and of those the last to start.
bool is_cheaper_to_evict(const QueuedJob* a, const QueuedJob* b) {
  return std::tuple(b->is_reserved, a->priority, b->window.start, b->stamp) <
         std::tuple(a->is_reserved, b->priority, a->window.start, a->stamp);
}

class VictimSearch {
 public:
  VictimSearch(Dispatcher& dispatcher, const QueuedJob& job, Time duration)
      : dispatcher_(dispatcher),
        calendar_(dispatcher.calendar()),
        job_(job),
        queue_(dispatcher.config().queues[job.queue]),
        window_(job.window_from(dispatcher.now(), duration)) {}

  /// A job that needs to borrow may evict only from its own queue. One that stays within its own
  /// quota may evict from others too, and turns to borrowers before its own kind.
  std::optional<Eviction> run() {
    std::vector<QueuedJob*> candidates = find_candidates();
    const auto is_foreign = [&](const QueuedJob* other) { return other->queue != job_.queue; };
    if (std::ranges::any_of(candidates, is_foreign)) {
      std::stable_partition(candidates.begin(), candidates.end(), [&](const QueuedJob* other) {
        return other->is_reserved || reclaims_from(*other);
      });
      if (auto eviction = try_among(candidates, Borrowing::kForbidden)) return eviction;
    }
    std::erase_if(candidates, is_foreign);
    return try_among(candidates, Borrowing::kAllowed);
  }

 private:
  struct Lifted {
    QueuedJob* job;
    Allotment allotment;
  };

  bool outranks(const QueuedJob& other) const {
    return other.priority < job_.priority &&
           (queue_.preemption == Preemption::kAnyQueue ||
            (queue_.preemption == Preemption::kOwnQueue && other.queue == job_.queue));
  }

  /// As things stand in the calendar: each eviction may bring a borrower back within its quota.
  bool reclaims_from(const QueuedJob& other) const {
    if (queue_.reclaim == Reclaim::kNever || other.queue == job_.queue) return false;
    const bool ignores_priority =
        queue_.reclaim == Reclaim::kAny && job_.preemptions < kMaxRoundsOfReclaim;
    const Time t = std::max(other.window.start, window_.start);
    return (ignores_priority || other.priority < job_.priority) &&
           calendar_.quotas().is_borrowing(other.queue, other.units,
                                           {t, other.is_reserved ? other.window.end : t + 1},
                                           job_.queue);
  }

  bool may_evict(const QueuedJob& other) const { return outranks(other) || reclaims_from(other); }

  std::vector<QueuedJob*> find_candidates() const {
    std::vector<QueuedJob*> candidates;
    for (const auto& [start, stamp, other] : dispatcher_.reserved()) {
      if (start >= window_.end) break;
      if (may_evict(*other)) candidates.push_back(other);
    }
    for (const auto& [end, stamp, other] : dispatcher_.running()) {
      if (may_evict(*other)) candidates.push_back(other);
    }
    std::ranges::sort(candidates, is_cheaper_to_evict);
    return candidates;
  }

  std::optional<Eviction> try_among(const std::vector<QueuedJob*>& candidates,
                                    Borrowing borrowing) {
    std::optional<Eviction> eviction;
    if (candidates.empty()) return eviction;
    calendar_.on_trial([&] {
      if (job_.is_reserved) calendar_.release(job_);
      std::vector<Lifted> lifted;
      if (std::optional<Allotment> allotment = lift_until_it_fits(candidates, borrowing, lifted)) {
        eviction = minimize_victims(lifted, std::move(*allotment));
      }
    });
    return eviction;
  }

  /// Looks only when the number lifted has doubled; the surplus is spared afterwards.
  std::optional<Allotment> lift_until_it_fits(const std::vector<QueuedJob*>& candidates,
                                              Borrowing borrowing, std::vector<Lifted>& lifted) {
    for (auto next = candidates.begin(); next != candidates.end();) {
      for (const std::size_t goal = 2 * lifted.size() + 1;
           lifted.size() < goal && next != candidates.end(); ++next) {
        if (may_evict(**next)) lifted.push_back({*next, calendar_.lift(**next)});
      }
      if (auto allotment = calendar_.fit(job_.queue, *job_.need, window_, borrowing)) {
        return allotment;
      }
    }
    return std::nullopt;
  }

  /// Puts each back, the dearest first, and leaves it there if the job still fits.
  Eviction minimize_victims(std::vector<Lifted>& lifted, Allotment allotment) {
    Eviction eviction{{}, std::move(allotment)};
    for (; !lifted.empty(); lifted.pop_back()) {
      QueuedJob& other = *lifted.back().job;
      calendar_.hold(other, std::move(lifted.back().allotment));
      if (auto beside_it = calendar_.fit(job_.queue, *job_.need, window_)) {
        eviction.allotment = std::move(*beside_it);
      } else {
        calendar_.release(other);
        eviction.victims.push_back(&other);
      }
    }
    std::ranges::reverse(eviction.victims);
    return eviction;
  }

  Dispatcher& dispatcher_;
  Calendar& calendar_;
  const QueuedJob& job_;
  const QueueSpec& queue_;
  Window window_;
};

}  // namespace

std::optional<Eviction> plan_eviction(Dispatcher& dispatcher, const QueuedJob& job, Time duration) {
  return VictimSearch(dispatcher, job, duration).run();
}

}  // namespace rq
