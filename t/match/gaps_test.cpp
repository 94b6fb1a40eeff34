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
  Amount free = 0;
  for (WordId w = 0; w < engine.tree().word_count(); ++w) {
    free += count_bits(engine.tree().of_type(w, kCore) & ~engine.ledger().holds().held(w, window));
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
      : dice_(seed), engine_(seed % 4 == 0 ? racks_of_nodes(70, 1) : racks_of_nodes(2, 2)) {}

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
  for (int seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Backlog backlog(seed);
    for (JobId id = 1; id < 30; ++id) {
      backlog.reserve(id);
      backlog.check_moves(moves, stays);
    }
  }
  EXPECT_GT(moves, 100);
  EXPECT_GT(stays, 100);
}

TEST(Gaps, LeadTheSearchToTheFewNodesThatHaveRoom) {
  Engine engine(racks_of_nodes(1, 1000));
  const auto reserve = [&](Amount cores, Time duration) {
    Request request = loose_cores(cores).request();
    request.duration = duration;
    return engine.match(Operation::kAllocateOrElseReserve, Query(request));
  };
  for (int node = 0; node < 1000; ++node) reserve(16, 100 + node * 617 % 1000);
  for (int job = 0; job < 20; ++job) {
    const Answer answer = reserve(16, 5000);
    ASSERT_EQ(answer.booking->window.start, 100 + job);
    EXPECT_LT(answer.preorder_visits, 30U);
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
