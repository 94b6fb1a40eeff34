// Room only shrinks during a sweep. So once a job fails, every later one with the same need and no
// shorter an estimate would fail too, and each need has just one job worth trying at a time.

#include "queue/sweep.hpp"

#include <algorithm>

namespace rq {
namespace {

/// After this many failures of one need, finding the longest duration that fits is cheaper than
/// trying ever shorter jobs.
constexpr int kFailuresBeforeBisecting = 8;

struct Contender {
  QueuedJob* job;
  /// No job of its need with an estimate this long can start.
  Time too_long;
  int failures = 0;
};

bool goes_later(const Contender& a, const Contender& b) { return GoesBefore()(b.job, a.job); }

class Sweep {
 public:
  Sweep(Dispatcher& dispatcher, std::size_t queue, Evicting evicting)
      : dispatcher_(dispatcher),
        line_(dispatcher.line(queue)),
        evicts_(evicting == Evicting::kAllowed) {}

  void run() {
    const QueuedJob* const head = line_.head();
    for (const auto& [need, lineup] : line_.by_need()) {
      enter(lineup, {nullptr, need == head->need ? head->estimate : kUnbounded});
    }
    while (!contenders_.empty() && !dispatcher_.wants_pass()) {
      std::ranges::pop_heap(contenders_, goes_later);
      Contender contender = contenders_.back();
      contenders_.pop_back();
      QueuedJob& job = *contender.job;
      if (!dispatcher_.start(job) && !(evicts_ && dispatcher_.start_by_evicting(job))) {
        contender.too_long =
            ++contender.failures < kFailuresBeforeBisecting ? job.estimate : least_too_long(job);
      }
      if (const Lineup* const lineup = line_.lineup(job.need)) enter(*lineup, contender);
    }
  }

 private:
  /// Lets the need's next job contend, unless even its shortest could not start.
  void enter(const Lineup& lineup, Contender contender) {
    contender.job = lineup.first_shorter_than(contender.too_long);
    if (contender.job == nullptr) return;
    if (!dispatcher_.could_start(*contender.job, lineup.shortest(), evicts_)) return;
    contenders_.push_back(contender);
    std::ranges::push_heap(contenders_, goes_later);
  }

  Time least_too_long(const QueuedJob& failed) {
    Time fits = 0;
    Time fails = failed.estimate;
    while (fits + 1 < fails) {
      const Time middle = fits + (fails - fits) / 2;
      (dispatcher_.could_start(failed, middle, evicts_) ? fits : fails) = middle;
    }
    return fails;
  }

  Dispatcher& dispatcher_;
  const WaitingLine& line_;
  bool evicts_;
  std::vector<Contender> contenders_;
};

}  // namespace

void start_all_that_fit(Dispatcher& dispatcher, std::size_t queue, Evicting evicting) {
  if (dispatcher.line(queue).in_order().size() > 1) Sweep(dispatcher, queue, evicting).run();
}

}  // namespace rq
