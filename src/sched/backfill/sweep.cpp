// The backfill sweep. Room only shrinks during it, so once a job fails, every later one that needs
// no less for no shorter a time would fail too. Each need has one job worth trying at a time.
#include "sched/backfill/policy.hpp"
#include "sched/dispatcher.hpp"

namespace rq {
namespace {

/// After this many failures of one need, finding the longest duration that fits is cheaper than
/// trying ever shorter jobs.
constexpr int kFailuresBeforeBisecting = 8;
/// With fewer needs than this, trying each is cheaper than comparing them.
constexpr std::size_t kManyNeeds = 64;

/// The least needs of each family that are known not to start, and for how long a time.
class Failures {
 public:
  void add(const Size& size, Time too_long) {
    constexpr std::size_t kMostKept = 256;
    std::vector<Failure>& known = by_family_[size.family];
    std::erase_if(known, [&](const Failure& old) {
      return old.too_long >= too_long && covers(old.size, size);
    });
    if (known.size() == kMostKept) known.pop_back();
    known.insert(known.begin(), {size, too_long});
  }

  /// A duration up to `estimate` for which a need of that size cannot start, or else kUnbounded.
  Time too_long(const Size& size, Time estimate) {
    const auto family = by_family_.find(size.family);
    if (family == by_family_.end()) return kUnbounded;
    std::vector<Failure>& known = family->second;
    const auto found = std::ranges::find_if(known, [&](const Failure& failure) {
      return failure.too_long <= estimate && covers(size, failure.size);
    });
    if (found == known.end()) return kUnbounded;
    // Those that rule out most drift to the front.
    if (found == known.begin()) return found->too_long;
    std::iter_swap(found, found - 1);
    return found[-1].too_long;
  }

 private:
  struct Failure {
    Size size;
    Time too_long;
  };

  static bool covers(const Size& larger, const Size& smaller) {
    // Without a branch for each count, which could not be predicted.
    Amount differences = 0;
    for (std::size_t i = 0; i < larger.counts.size(); ++i) {
      differences |= larger.counts[i] - smaller.counts[i];
    }
    return differences >= 0;
  }

  std::unordered_map<std::uint32_t, std::vector<Failure>> by_family_;
};

/// A need, and the first of its jobs that may yet start.
struct Contender {
  const Need* need;
  /// Its index among the line's groups when the sweep began.
  std::uint32_t group;
  int failures = 0;
  WaitingLine::First first = {};
  Time too_long = kUnbounded;

  /// Puts the first to go at the top of a heap.
  bool operator<(const Contender& other) const { return GoesBefore()(&other.first, &first); }
};

class Sweep {
 public:
  Sweep(Dispatcher& dispatcher, std::size_t queue, Evicting evicting)
      : dispatcher_(dispatcher),
        line_(dispatcher.line(queue)),
        evicts_(evicting == Evicting::kAllowed),
        compares_(line_.by_need().size() >= kManyNeeds) {}

  void run() {
    gather();
    while (!contenders_.empty() && !dispatcher_.wants_cycle()) {
      std::pop_heap(contenders_.begin(), contenders_.end());
      Contender contender = contenders_.back();
      contenders_.pop_back();
      try_job(contender);
      if (contender.first.shortest < contender.too_long) go_on_with(contender);
      if (ruled_out_ == next_thinning_) thin_out();
    }
  }

 private:
  void gather() {
    const std::vector<WaitingLine::Group>& groups = line_.by_need();
    dispatcher_.calendar().add_effort(groups.size());
    const bool some_may_evict = evicts_ && dispatcher_.lets_evict(*line_.head());
    if (compares_) contenders_.reserve(groups.size());
    for (std::uint32_t i = 0; i < groups.size(); ++i) {
      const WaitingLine::Group& group = groups[i];
      if (some_may_evict || is_compared(group.size) || !is_hopeless(group)) {
        contenders_.push_back({.need = group.need, .group = i, .first = group.first});
      }
    }
    std::make_heap(contenders_.begin(), contenders_.end());
  }

  bool is_hopeless(const WaitingLine::Group& group) {
    Supply& supply = dispatcher_.calendar().supply();
    const Time now = dispatcher_.now();
    if (supply.is_short_of(*group.need, now)) return true;
    // A job whose reservation is due has room, although its own hold is in the way.
    return dispatcher_.due(dispatcher_.reserved()) == nullptr &&
           !supply.may_fit(*group.need, group.first.job->window_from(now, group.first.shortest));
  }

  bool is_compared(const Size& size) const { return compares_ && size.family != 0; }

  void go_on_with(Contender contender) {
    const JobTreap* const treap = line_.treap(contender.need);
    if (treap == nullptr) return;
    contender.first = WaitingLine::first_of(*treap, contender.too_long);
    if (contender.first.job == nullptr) return;
    contenders_.push_back(contender);
    std::push_heap(contenders_.begin(), contenders_.end());
  }

  void try_job(Contender& contender) {
    QueuedJob& job = *contender.first.job;
    const Size& size = job.need->size;
    if (const Time too_long = failures_.too_long(size, job.estimate); too_long != kUnbounded) {
      contender.too_long = too_long;
      ++ruled_out_;
      return;
    }
    if (dispatcher_.start(job) || (evicts_ && dispatcher_.preempt(job))) return;
    contender.too_long = least_too_long(job, is_compared(size) ? 1 : contender.first.shortest,
                                        ++contender.failures >= kFailuresBeforeBisecting);
    if (is_compared(size)) failures_.add(size, contender.too_long);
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
    const std::vector<WaitingLine::Group>& groups = line_.by_need();
    std::erase_if(contenders_, [&](const Contender& contender) {
      // The group's copy is the quicker to reach, unless a start has moved the group.
      const bool is_in_place =
          contender.group < groups.size() && groups[contender.group].need == contender.need;
      const Size& size = is_in_place ? groups[contender.group].size : contender.need->size;
      return failures_.too_long(size, contender.first.shortest) != kUnbounded;
    });
    std::make_heap(contenders_.begin(), contenders_.end());
    next_thinning_ *= 4;
  }

  Dispatcher& dispatcher_;
  const WaitingLine& line_;
  bool evicts_;
  bool compares_;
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
