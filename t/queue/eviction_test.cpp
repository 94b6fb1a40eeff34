// Victims and the placement that they make room for, against a search after every single step.

#include <gtest/gtest.h>

#include "t/queue/fixtures.hpp"
#include "t/support/machines.hpp"

namespace rq::test {
namespace {

constexpr Time kDuration = 100;

Request any_request(Dice& dice, Amount most_nodes) {
  const Amount cores = dice.from(1, 12);
  const Amount count = dice.from(1, most_nodes);
  return dice.one_in(2) ? cores_on_nodes(count, cores) : cores_anywhere(5 * count);
}

struct Outcome {
  std::vector<JobId> victims;
  std::optional<Placement> placement;
};

/// The candidates come cheapest first.
Outcome evict_literally(Engine& engine, const Query& query, const std::vector<JobId>& candidates) {
  const Window window = Window::from(engine.now(), kDuration);
  Outcome outcome{{}, engine.place(query, window)};
  std::vector<Booking> lifted;
  while (!outcome.placement && lifted.size() < candidates.size()) {
    const std::size_t goal = std::min(2 * lifted.size() + 1, candidates.size());
    while (lifted.size() < goal) {
      const JobId id = candidates[lifted.size()];
      lifted.push_back(*engine.ledger().find(id));
      engine.cancel(id);
    }
    outcome.placement = engine.place(query, window);
  }
  for (std::size_t i = lifted.size(); i-- > 0;) {
    engine.hold(candidates[i], lifted[i]);
    if (auto placement = engine.place(query, window)) {
      outcome.placement = std::move(placement);
    } else {
      engine.cancel(candidates[i]);
      outcome.victims.push_back(candidates[i]);
    }
  }
  return outcome;
}

// Each job that is put back leaves its weights, even if it must go again. That changes the
// placement in about one run of a hundred.
TEST(Eviction, AgreesWithASearchAfterEachReprieve) {
  const int runs = 10 * seed_count();
  std::size_t victims = 0;
  for (int seed = 0; seed < runs; ++seed) {
    Dice dice(seed);
    Engine engine(racks_of_nodes(2, 4));
    Scheduler scheduler(config_of("queues: [{name: q, policy: fcfs, preempt: own-queue}]"), engine,
                        {});
    std::vector<JobId> latest_first;
    for (int i = 0; i < 40; ++i) {
      const auto need = scheduler.need_for(any_request(dice, 2), 0);
      if (!engine.has_room(*need->quorum, Window::from(0, kDuration))) continue;
      latest_first.insert(latest_first.begin(), scheduler.submit({need, 0, 0, kDuration}).id);
      scheduler.settle();
    }

    const auto need = scheduler.need_for(any_request(dice, 8), 0);
    Engine copy(engine.snapshot(), engine.settings());
    const Outcome expected = evict_literally(copy, Query(need->quorum->request()), latest_first);
    const JobId id = scheduler.submit({need, 0, 1, kDuration}).id;
    scheduler.settle();

    std::vector<JobId> evicted;
    for (const QueuedJob& job : scheduler.jobs()) {
      if (job.preemptions > 0) evicted.push_back(job.id);
    }
    EXPECT_EQ(evicted, expected.victims) << seed;
    const Booking* const booking = engine.ledger().find(id);
    ASSERT_NE(booking, nullptr) << seed;
    EXPECT_TRUE(expected.placement && booking->placement.cuts == expected.placement->cuts) << seed;
    victims += evicted.size();
  }
  EXPECT_GT(victims, static_cast<std::size_t>(runs));
}

}  // namespace
}  // namespace rq::test
