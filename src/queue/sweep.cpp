// Room only shrinks during a sweep. So once a job fails, every later one that needs no less for no
// shorter a time would fail too, and each need has just one job worth trying at a time.

#include "queue/sweep.hpp"

#include <algorithm>

namespace rq {
namespace {

/// After this many failures of one need, finding the longest duration that fits is cheaper than
/// trying ever shorter jobs.
constexpr int kFailuresBeforeBisecting = 8;
/// With fewer needs than this, trying each is cheaper than comparing them.
constexpr std::size_t kManyNeeds = 32;

/// The least needs of each family that are known not to start, and for how long a time.
class Failures {
 public:
  void add(const Need& need, Time too_long) {
    constexpr std::size_t kMostKept = 256;
    std::vector<Failure>& known = by_family_[need.family];
    std::erase_if(known, [&](const Failure& old) {
      return old.too_long >= too_long && covers(old.counts, need.counts);
    });
    if (known.size() == kMostKept) known.erase(known.begin());
    known.push_back({need.counts, too_long});
  }

  /// No job of the need with an estimate this long can start.
  Time too_long(const Need& need) const {
    Time least = kUnbounded;
    const auto known = by_family_.find(need.family);
    if (known == by_family_.end()) return least;
    for (const Failure& failure : known->second) {
      if (failure.too_long < least && covers(need.counts, failure.counts)) least = failure.too_long;
      if (least == 1) break;
    }
    return least;
  }

 private:
  using Counts = decltype(Need::counts);
  struct Failure {
    Counts counts;
    Time too_long;
  };

  static bool covers(const Counts& larger, const Counts& smaller) {
    return std::ranges::equal(larger, smaller, std::greater_equal());
  }

  std::unordered_map<std::uint32_t, std::vector<Failure>> by_family_;
};

/// A need, and the first of its jobs that may yet start.
struct Contender {
  const Need* need;
  QueuedJob* job = nullptr;
  /// These are copies, to spare the cache.
  Priority priority = 0;
  std::uint64_t turn = 0;
  Time shortest = 0;

  Time too_long = kUnbounded;
  int failures = 0;

  /// Puts the first to go at the top of a heap.
  bool operator<(const Contender& other) const {
    return priority != other.priority ? priority < other.priority : turn > other.turn;
  }
};

class Sweep {
 public:
  Sweep(Dispatcher& dispatcher, std::size_t queue, Evicting evicting)
      : dispatcher_(dispatcher),
        line_(dispatcher.line(queue)),
        evicts_(evicting == Evicting::kAllowed) {}

  void run() {
    Calendar& calendar = dispatcher_.calendar();
    const bool some_may_evict = evicts_ && dispatcher_.lets_evict(*line_.head());
    for (const auto& [need, lineup] : line_.by_need()) {
      if (some_may_evict || !calendar.is_short_of(*need, dispatcher_.now())) enter(lineup, {need});
    }
    while (!contenders_.empty() && !dispatcher_.wants_pass()) {
      std::pop_heap(contenders_.begin(), contenders_.end());
      Contender contender = contenders_.back();
      contenders_.pop_back();
      try_job(contender);
      if (contender.shortest < contender.too_long) {
        if (const Lineup* const lineup = line_.lineup(contender.need)) enter(*lineup, contender);
      }
      if (ruled_out_ == next_thinning_) thin_out();
    }
  }

 private:
  void enter(const Lineup& lineup, Contender contender) {
    contender.job = lineup.first_shorter_than(contender.too_long);
    if (contender.job == nullptr) return;
    contender.priority = contender.job->priority;
    contender.turn = contender.job->turn;
    contender.shortest = lineup.shortest();
    contenders_.push_back(contender);
    std::push_heap(contenders_.begin(), contenders_.end());
  }

  void try_job(Contender& contender) {
    QueuedJob& job = *contender.job;
    contender.too_long = std::min(contender.too_long, failures_.too_long(*job.need));
    if (job.estimate >= contender.too_long) {
      ++ruled_out_;
      return;
    }
    if (dispatcher_.start(job) || (evicts_ && dispatcher_.start_by_evicting(job))) return;
    const bool tells_others = job.need->family != 0 && contenders_.size() >= kManyNeeds;
    contender.too_long = least_too_long(job, tells_others ? 1 : contender.shortest,
                                        ++contender.failures >= kFailuresBeforeBisecting);
    if (tells_others) failures_.add(*job.need, contender.too_long);
  }

  /// A duration from `shortest` up for which the job fails too: if `is_exact`, the least.
  Time least_too_long(const QueuedJob& failed, Time shortest, bool is_exact) {
    Time fits = shortest;
    Time fails = failed.estimate;
    if (fits == fails || !dispatcher_.could_start(failed, fits, evicts_)) return fits;
    while (is_exact && fits + 1 < fails) {
      const Time middle = fits + (fails - fits) / 2;
      (dispatcher_.could_start(failed, middle, evicts_) ? fits : fails) = middle;
    }
    return fails;
  }

  /// When many are ruled out, dropping them together is quicker than taking each off the heap.
  void thin_out() {
    std::erase_if(contenders_, [&](const Contender& contender) {
      return contender.shortest >= failures_.too_long(*contender.need);
    });
    std::make_heap(contenders_.begin(), contenders_.end());
    next_thinning_ *= 4;
  }

  Dispatcher& dispatcher_;
  const WaitingLine& line_;
  bool evicts_;
  std::vector<Contender> contenders_;
  Failures failures_;
  std::size_t ruled_out_ = 0;
  std::size_t next_thinning_ = 256;
};

}  // namespace

void start_all_that_fit(Dispatcher& dispatcher, std::size_t queue, Evicting evicting) {
  if (dispatcher.line(queue).in_order().size() > 1) Sweep(dispatcher, queue, evicting).run();
}

}  // namespace rq
