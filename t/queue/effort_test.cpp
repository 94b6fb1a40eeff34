// How often the queues search the machine, or try it without some jobs.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "t/queue/fixtures.hpp"
#include "t/support/machines.hpp"

namespace rq::test {
namespace {

struct Queues {
  Queues(int nodes, const std::string& file)
      : engine(racks_of_nodes(1, nodes)), scheduler(config_of(file), engine, {}) {}

  struct Terms {
    std::size_t queue = 0;
    Priority priority = 0;
    Time estimate = 0;
    Time runtime = 0;
  };
  void submit(const Request& request, Terms terms) {
    scheduler.submit({scheduler.need_for(request, terms.queue), terms.queue, terms.priority,
                      terms.estimate, terms.runtime});
    scheduler.settle();
  }
  void drain() {
    while (const std::optional<Time> next = scheduler.next_event()) run_until(scheduler, *next);
  }
  /// Starts and reservations, each time that one is made or moves.
  std::uint64_t holds() { return scheduler.dispatcher().counters().stamps; }
  std::uint64_t evictions() const {
    std::uint64_t count = 0;
    for (const QueuedJob& job : scheduler.jobs()) count += job.preemptions;
    return count;
  }

  Engine engine;
  Scheduler scheduler;
};

TEST(QueueEffort, AReservationIsPlacedAgainOnlyIfItMoves) {
  for (const std::string policy : {"easy", "conservative, reservations: all"}) {
    Queues queues(8, "queues: [{name: q, policy: " + policy + "}]");
    Dice dice(1);
    for (int job = 0; job < 150; ++job) {
      const Time estimate = dice.from(10, 100);
      queues.submit(cores_anywhere(dice.one_in(2) ? 1 : dice.from(2, 100)),
                    {.estimate = estimate, .runtime = dice.from(1, estimate)});
    }
    queues.drain();
    EXPECT_GT(queues.holds(), 200U) << policy;
    EXPECT_LE(queues.engine.searches(), queues.holds()) << policy;
  }
}

TEST(QueueEffort, InADeepQueueFewReservationsAreReleasedInVain) {
  Queues queues(8, "queues: [{name: q, policy: conservative, reservations: all}]");
  Dice dice(1);
  for (int job = 0; job < 300; ++job) {
    const Time estimate = dice.from(10, 100);
    queues.submit(cores_on_nodes(dice.from(1, 2), dice.one_in(2) ? 1 : 16),
                  {.estimate = estimate, .runtime = dice.from(1, estimate)});
  }
  queues.drain();
  // The log has a few entries for each release, also for one that is undone.
  EXPECT_LT(queues.engine.ledger().releases().position(), 16 * queues.holds());
}

TEST(QueueEffort, AJobThatEvictsHundredsIsSearchedForAFewTimes) {
  Queues queues(200, "queues: [{name: q, policy: fcfs, preempt: own-queue}]");
  for (int job = 0; job < 800; ++job) queues.submit(cores_on_nodes(1, 4), {.estimate = 100});
  const std::uint64_t before = queues.engine.searches();
  queues.submit(cores_on_nodes(70, 16), {.priority = 1, .estimate = 100});
  EXPECT_EQ(queues.evictions(), 4 * 70U);
  EXPECT_LT(queues.engine.searches() - before, 15U);
}

TEST(QueueEffort, BlockedHeadsOfACohortAreRefusedWithoutASearch) {
  constexpr int kQueues = 8;
  for (const std::string policy : {"fcfs", "easy"}) {
    std::string file = "queues:\n";
    for (int queue = 0; queue < kQueues; ++queue) {
      file += fmt::format(
          "- {{name: q{}, policy: {}, quota: {{core: 80}}, cohort: c, borrow: true, reclaim: any, "
          "preempt: own-queue}}\n",
          queue, policy);
    }
    Queues queues(40, file);
    Dice dice(1);
    for (int job = 0; job < 200; ++job) {
      queues.submit(cores_on_nodes(dice.from(1, 5), dice.from(1, 16)),
                    {.queue = static_cast<std::size_t>(dice.from(0, kQueues - 1)),
                     .priority = dice.from(0, 2),
                     .estimate = dice.from(10, 1000)});
    }
    queues.drain();
    EXPECT_GT(queues.evictions(), 20U) << policy;
    EXPECT_LT(queues.engine.searches(), 5 * queues.holds() / 2) << policy;
  }
}

}  // namespace
}  // namespace rq::test
