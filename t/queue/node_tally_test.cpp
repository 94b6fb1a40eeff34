// The tally against the matcher, on random bookings and reservations.
#include "sched/node_tally.hpp"

#include <gtest/gtest.h>

#include "t/queue/fixtures.hpp"

namespace rq::test {
namespace {

/// More than the tally has in one block.
Graph many_nodes() {
  Warnings warnings;
  return load_graph({"R", R"({"version": 1, "execution": {"nodelist": ["n[0-149]"],
                              "R_lite": [{"rank": "0-149", "children": {"core": "0-15"}}]}})"},
                    "", {}, warnings);
}

Query random_query(Dice& dice, Amount most_nodes = 2) {
  const Entry slot{.type = "slot", .label = "s", .with = {{"core", Count(dice.from(1, 16))}}};
  return Query({"", {{.type = "node", .count = Count(dice.from(1, most_nodes)), .with = {slot}}}});
}

/// With every hold known and nothing but cores asked for, it is exact.
TEST(NodeTally, RefusesJustWhatTheMatcherHasNoRoomFor) {
  int fits = 0;
  int misfits = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const bool is_large = seed % 3 == 0;
    Engine engine(is_large ? many_nodes() : built_in_machine());
    NodeTally tally(engine.ledger());
    for (JobId id = 1; id < 40; ++id) {
      const Query query = random_query(dice, is_large ? 150 : 2);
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
      tally.add(id, engine.hold(id, booking));
      engine.advance_to(engine.now() + dice.from(0, 4));
    }
  }
  EXPECT_GT(fits, 200);
  EXPECT_GT(misfits, 200);
}

TEST(NodeTally, CountsAFullBlockAgainOnlyWhenSomethingEndsThere) {
  Engine engine(many_nodes());
  NodeTally tally(engine.ledger());
  const Entry slot{.type = "slot", .label = "s", .with = {{"core", Count(16)}}};
  const Query whole_node({"", {{.type = "node", .with = {slot}}}});
  const Window window{0, 10};
  for (JobId id = 1; id <= 150; ++id) {
    tally.add(id, engine.hold(id, {window, engine.place(whole_node, window).value()}));
  }
  for (int i = 0; i < 5; ++i) EXPECT_FALSE(tally.may_fit(*engine.shape_of(whole_node), window));
  EXPECT_EQ(tally.blocks_counted(), 3U);
  tally.remove(1);
  EXPECT_TRUE(tally.may_fit(*engine.shape_of(whole_node), window));
  EXPECT_EQ(tally.blocks_counted(), 4U);
}

TEST(NodeTally, RefusesJustTheReservationsThatTheMatcherCannotMoveUp) {
  int moves = 0;
  int stays = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Engine engine(built_in_machine());
    NodeTally tally(engine.ledger());
    std::map<JobId, Query> queries;
    for (JobId id = 1; id < 30; ++id) {
      const Query& query = queries.emplace(id, random_query(dice)).first->second;
      const Window starts{engine.now(), kHorizon};
      tally.add(id,
                engine.hold(id, engine.place_earliest(query, starts, dice.from(1, 20)).value()));
      if (const JobId early = dice.from(1, 2 * id); engine.ledger().find(early) != nullptr) {
        engine.cancel(early);
        tally.remove(early);
      }
      engine.advance_to(engine.now() + dice.from(0, 2));
      for (const auto& [other, asked] : queries) {
        const Booking* const booking = engine.ledger().find(other);
        if (booking == nullptr || booking->window.start <= engine.now()) continue;
        const Window held = booking->window;
        const Engine::Trial undone(engine);
        engine.cancel(other);
        const bool can_move =
            engine.place_earliest(asked, {engine.now(), held.start}, held.end - held.start)
                .has_value();
        ASSERT_EQ(tally.may_start_before(*engine.shape_of(asked), other, held, engine.now()),
                  can_move);
        ++(can_move ? moves : stays);
      }
    }
  }
  EXPECT_GT(moves, 200);
  EXPECT_GT(stays, 200);
}

}  // namespace
}  // namespace rq::test
