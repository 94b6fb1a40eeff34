// The tally against the matcher, on random bookings and reservations.
#include "sched/node_tally.hpp"

#include <gtest/gtest.h>

#include "t/queue/fixtures.hpp"

namespace rq::test {
namespace {

/// With every hold known and nothing but cores asked for, it is exact.
TEST(NodeTally, RefusesJustWhatTheMatcherHasNoRoomFor) {
  int fits = 0;
  int misfits = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Engine engine(built_in_machine());
    NodeTally tally(engine.ledger());
    for (JobId id = 1; id < 40; ++id) {
      const Entry slot{.type = "slot", .label = "s", .with = {{"core", Count(dice.from(1, 16))}}};
      const Query query({"", {{.type = "node", .count = Count(dice.from(1, 2)), .with = {slot}}}});
      const Window window = Window::from(engine.now(), dice.from(1, 20));
      std::vector<JobId> gone;
      for (const auto& booked : engine.ledger().bookings()) {
        if (dice.one_in(3)) gone.push_back(booked.first);
      }
      {
        const Engine::Trial undone(engine);
        for (const JobId other : gone) engine.cancel(other);
        const bool has_room = engine.place(query, window).has_value();
        ASSERT_EQ(tally.may_fit(*engine.shape_of(query), window, gone), has_room);
        ++(has_room ? fits : misfits);
      }
      if (!gone.empty()) {
        engine.cancel(gone.front());
        tally.remove(gone.front());
      }
      const Booking booking =
          engine.place_earliest(query, {engine.now(), kHorizon}, window.end - window.start).value();
      tally.add(id, engine.hold(id, booking), engine.now());
      engine.advance_to(engine.now() + dice.from(0, 4));
    }
  }
  EXPECT_GT(fits, 200);
  EXPECT_GT(misfits, 200);
}

}  // namespace
}  // namespace rq::test
