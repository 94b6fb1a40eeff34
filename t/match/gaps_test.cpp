// Reservations of cores that may lie anywhere, against a count of the free ones at every second.

#include <gtest/gtest.h>

#include "t/match/scenario.hpp"
#include "t/support/machines.hpp"

namespace rq::model {
namespace {

Query loose_cores(Amount count) {
  return Query({"test", {{.type = "core", .count = Count(count), .exclusive = true}}});
}

Amount cores_free(const Engine& engine, Window window) {
  const Tree& tree = engine.tree();
  const Holds& holds = engine.ledger().holds();
  const auto is_held = [&](Place place) { return has(holds.held(place.word, window), place.bit); };
  Amount free = 0;
  for (WordId w = 0; w < tree.word_count(); ++w) {
    for (const unsigned bit : Bits{tree.of_type(w, kCore)}) {
      free += tree.any_on_way_to({w, bit}, is_held) ? 0 : 1;
    }
  }
  return free;
}

Time first_start(const Engine& engine, Amount cores, Time duration) {
  Time t = engine.now();
  while (cores_free(engine, Window::from(t, duration)) < cores) ++t;
  return t;
}

class Backlog {
 public:
  /// Some have more than 64 racks, which is as many as a gap tells apart.
  explicit Backlog(int seed)
      : dice_(seed),
        engine_(seed % 4 == 0 ? racks_of_nodes(70, 1) : racks_of_nodes(2, 2),
                {.policy = dice_.pick({"first", "low", "lonodex"})}) {}

  /// Such a job is no more than a hold above the cores.
  void reserve_whole(JobId id) {
    const Query query(
        {"test", {{.type = dice_.pick({"socket", "node", "rack"}), .exclusive = true}}});
    engine_.hold(
        id, engine_.place_earliest(query, {engine_.now(), kHorizon}, dice_.between(1, 12)).value());
  }

  void reserve(JobId id) {
    const int all = engine_.tree().facts(kCore).vertices;
    const Amount cores = cores_[id] = dice_.between(1, dice_.percent(50) ? 3 : all);
    const Time duration = dice_.between(1, 12);
    const Query query = loose_cores(cores);
    const Booking booking =
        engine_.place_earliest(query, {engine_.now(), kHorizon}, duration).value();
    ASSERT_EQ(booking.window.start, first_start(engine_, cores, duration));
    ASSERT_TRUE(engine_.place(query, booking.window) == booking.placement);
    engine_.hold(id, booking);
    if (const JobId early = dice_.between(1, 2 * id); engine_.ledger().find(early) != nullptr) {
      engine_.cancel(early);
    }
    engine_.advance_to(engine_.now() + dice_.between(0, 2));
  }

  void check_moves(int& moves, int& stays) {
    for (const auto& [id, cores] : cores_) {
      const Booking* const booking = engine_.ledger().find(id);
      if (booking == nullptr || booking->window.start <= engine_.now()) continue;
      const bool may_move = engine_.may_start_before(loose_cores(cores), *booking);
      const Window held = booking->window;
      const Engine::Trial undone(engine_);
      engine_.cancel(id);
      ASSERT_EQ(may_move, first_start(engine_, cores, held.end - held.start) < held.start) << id;
      ++(may_move ? moves : stays);
    }
  }

 private:
  Dice dice_;
  Engine engine_;
  std::map<JobId, Amount> cores_;
};

TEST(Gaps, TellExactlyWhenAJobStartsAndWhetherItCanMoveUp) {
  int moves = 0;
  int stays = 0;
  for (int seed = 1; seed <= 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Backlog backlog(seed);
    for (JobId id = 1; id < 30; ++id) {
      if (seed % 3 != 0 && id % 4 == 1) backlog.reserve_whole(100 + id);
      backlog.reserve(id);
      backlog.check_moves(moves, stays);
    }
  }
  EXPECT_GT(moves, 100);
  EXPECT_GT(stays, 100);
}

TEST(Gaps, LeadTheSearchToTheFewNodesThatHaveRoom) {
  const Entry cores = loose_cores(16).request().resources.front();
  const Entry node{.type = "node", .with = {{.type = "slot", .label = "s", .with = {cores}}}};
  for (const char* policy : {"first", "lonode", "lonodex"}) {
    Engine engine(racks_of_nodes(1, 1000), {.policy = policy});
    const auto reserve = [&](const Entry& entry, Time duration) {
      return engine.match(Operation::kAllocateOrElseReserve, Query({"test", {entry}, duration}));
    };
    for (int job = 0; job < 1000; ++job) reserve(node, 100 + job * 617 % 1000);
    for (int job = 0; job < 20; ++job) {
      const Answer answer = reserve(job % 2 == 0 ? cores : node, 5000);
      ASSERT_EQ(answer.booking->window.start, 100 + job) << policy;
      EXPECT_LT(answer.preorder_visits, 60U) << policy;
    }
  }
}

TEST(Gaps, ThatAreOverAreForgotten) {
  Engine engine(racks_of_nodes(1, 1));
  for (JobId id = 1; id < 500; ++id) {
    // Cores that stay idle up to each start leave a gap, which no release closes.
    const Query query = loose_cores(16);
    engine.hold(id, engine.place_earliest(query, {engine.now() + 5, kHorizon}, 1).value());
    engine.advance_to(engine.now() + 5);
    ASSERT_LE(engine.ledger().gaps(kCore).size(), 2U);
  }
}

}  // namespace
}  // namespace rq::model
