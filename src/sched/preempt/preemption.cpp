#include "sched/preempt/preemption.hpp"

namespace rq {
namespace {

/// Reclaim goes against priority, so that two jobs could evict each other for ever. A job that has
/// been evicted this often evicts only lower priorities, which ends any such cycle.
constexpr std::uint32_t kMaxRoundsOfReclaim = 10;

/// Reservations cost no work. Then the lowest priority goes, and of those the last to start.
constexpr auto kIsCheaperToEvict = [](const QueuedJob* a, const QueuedJob* b) {
  return std::tuple(b->is_reserved, a->priority, b->window.start, b->stamp) <
         std::tuple(a->is_reserved, b->priority, a->window.start, a->stamp);
};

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
    std::vector<QueuedJob*> own;
    add_candidates(job_.queue, own);
    if (has_own_quota_without(own)) {
      std::vector<QueuedJob*> all = own;
      for (std::size_t queue = 0; queue < dispatcher_.config().queues.size(); ++queue) {
        if (queue != job_.queue) add_candidates(queue, all);
      }
      if (all.size() > own.size()) {
        std::ranges::sort(all, kIsCheaperToEvict);
        std::stable_partition(all.begin(), all.end(), [&](const QueuedJob* other) {
          return other->is_reserved || !outranks(*other) || reclaims_from(*other);
        });
        if (auto eviction = try_among(all, Borrowing::kForbidden)) return eviction;
      }
    }
    std::ranges::sort(own, kIsCheaperToEvict);
    return try_among(own, Borrowing::kAllowed);
  }

 private:
  struct Lifted {
    QueuedJob* job;
    Allotment allotment;
    bool is_spared = false;
  };
  /// How to tell whether the job still fits.
  enum class Test { kCount, kSearch };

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

  void add_candidates(std::size_t queue, std::vector<QueuedJob*>& candidates) const {
    if (queue != job_.queue && queue_.preemption != Preemption::kAnyQueue &&
        queue_.reclaim == Reclaim::kNever) {
      return;
    }
    // One look at the queue spares one for each of its jobs.
    const bool keeps_running_jobs = queue != job_.queue &&
                                    queue_.preemption != Preemption::kAnyQueue &&
                                    !calendar_.quotas().is_beyond_own(queue, window_.start);
    for (QueuedJob* const other : dispatcher_.holders(queue)) {
      if (keeps_running_jobs && !other->is_reserved) continue;
      if (other->window.start < window_.end && may_evict(*other)) candidates.push_back(other);
    }
  }

  /// Whether the job could stay within its queue's own quota, if those of that queue were gone.
  bool has_own_quota_without(std::span<QueuedJob* const> own) const {
    Accounts& quotas = calendar_.quotas();
    if (!quotas.limits(job_.queue)) return true;
    std::vector<Amount> more = calendar_.least_units(job_.queue, *job_.need);
    const auto count = [&](const QueuedJob& other) {
      if (!other.window.contains(window_.start)) return;
      for (std::size_t type = 0; type < std::min(more.size(), other.units.size()); ++type) {
        more[type] -= other.units[type];
      }
    };
    if (job_.is_reserved) count(job_);
    for (const QueuedJob* other : own) count(*other);
    return quotas.is_within_own(job_.queue, more, window_.start);
  }

  /// Those that would go if each were lifted that still may be, and the job's own reservation.
  std::vector<const QueuedJob*> evictable_among(std::span<QueuedJob* const> candidates) {
    std::vector<const QueuedJob*> gone;
    gone.reserve(candidates.size() + 1);
    if (job_.is_reserved) gone.push_back(&job_);
    Accounts& quotas = calendar_.quotas();
    const Accounts::Trial undone(quotas);
    for (const QueuedJob* const other : candidates) {
      if (!may_evict(*other)) continue;
      gone.push_back(other);
      if (other->queue == job_.queue) continue;
      quotas.discount_in_queue(other->queue, other->units, other->window);
    }
    return gone;
  }

  /// Refuses by arithmetic, without touching the machine, where lifting every candidate would leave
  /// too few nodes with room or too little quota.
  bool may_be_enough(std::span<QueuedJob* const> candidates, Borrowing borrowing) {
    const std::vector<const QueuedJob*> gone = evictable_among(candidates);
    // With many, the arithmetic would cost as much as the few searches that it could save.
    constexpr std::size_t kMany = 1024;
    if (gone.size() <= kMany && !calendar_.supply().may_fit_without(*job_.need, window_, gone)) {
      return false;
    }
    Accounts& quotas = calendar_.quotas();
    const Accounts::Trial undone(quotas);
    for (const QueuedJob* other : gone) quotas.count(other->queue, other->units, other->window, -1);
    return calendar_.admits(job_.queue, *job_.need, window_, borrowing);
  }

  std::optional<Eviction> try_among(const std::vector<QueuedJob*>& candidates,
                                    Borrowing borrowing) {
    std::optional<Eviction> eviction;
    if (candidates.empty() || !may_be_enough(candidates, borrowing)) return eviction;
    calendar_.on_trial([&] {
      if (job_.is_reserved) calendar_.release(job_);
      std::vector<Lifted> lifted;
      std::optional<Allotment> allotment = lift_until_it_fits(candidates, borrowing, lifted);
      if (!allotment) return;
      eviction = minimize_victims(lifted, *allotment, Test::kCount);
      if (!eviction) eviction = minimize_victims(lifted, *allotment, Test::kSearch);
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

  /// Puts it back, and leaves it there if the job still fits.
  bool reprieve(const Lifted& one, Test test) {
    calendar_.hold(*one.job, one.allotment);
    const bool fits = test == Test::kCount
                          ? calendar_.has_room(job_.queue, *job_.need, window_)
                          : calendar_.fit(job_.queue, *job_.need, window_).has_value();
    if (!fits) calendar_.release(*one.job);
    return fits;
  }

  /// Reprieves the dearest first. The job is placed once, with the weights as they stood when the
  /// last was spared. Empty if counting was too hopeful.
  std::optional<Eviction> minimize_victims(std::vector<Lifted>& lifted,
                                           std::optional<Allotment> allotment, Test test) {
    calendar_.on_trial([&] {
      std::optional<std::size_t> weights;
      for (std::size_t i = lifted.size(); i-- > 0;) {
        lifted[i].is_spared = reprieve(lifted[i], test);
        if (lifted[i].is_spared) weights = calendar_.supply().mark_weights();
      }
      if (!weights) return;
      calendar_.supply().restore_weights(*weights);
      allotment = calendar_.fit(job_.queue, *job_.need, window_);
    });
    if (!allotment) return std::nullopt;
    Eviction eviction{{}, std::move(*allotment)};
    for (const Lifted& one : lifted) {
      if (!one.is_spared) eviction.victims.push_back(one.job);
    }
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
