// An engine that retires nodes and purges them later, against one that is rebuilt at each removal.

#include <gtest/gtest.h>

#include "engine/engine.hpp"
#include "t/match/describe.hpp"
#include "t/match/scenario.hpp"
#include "t/match/world.hpp"

namespace rq::model {
namespace {

/// In serials, which stay as they are when vertices go.
std::vector<std::int64_t> outline(const Engine& engine, const Booking* booking) {
  if (booking == nullptr) return {};
  std::vector<std::int64_t> numbers = {booking->window.start};
  for (const Claim& claim : claims_of(engine.tree(), booking->placement)) {
    numbers.insert(numbers.end(), {engine.graph().serial(claim.vertex), claim.amount});
  }
  return numbers;
}

std::vector<VertexId> nodes_in(const Engine& engine) {
  std::vector<VertexId> nodes;
  for (VertexId v = 0; v < engine.graph().size(); ++v) {
    if (engine.graph().type(v) == kNode && !engine.is_retired(v)) nodes.push_back(v);
  }
  return nodes;
}

/// Returns how many nodes were retired.
int compare_removals(std::uint64_t seed) {
  const Theme theme{
      .twins = 90, .wide = 0, .divisible = 20, .other_dominant = 0, .skipped_levels = 10};
  Dice dice(seed);
  const Scenario scenario = random_scenario(dice, theme);
  const World world(scenario.graph, kContainment);
  Engine lazy(scenario.graph, scenario.settings);
  Engine eager(scenario.graph, scenario.settings);
  int retired = 0;
  for (int command = 0; command < 40 && !testing::Test::HasFailure(); ++command) {
    const std::vector<VertexId> nodes = nodes_in(lazy);
    if (const int n = dice.between(0, 4 * static_cast<int>(nodes.size()));
        n < std::ssize(nodes) && lazy.can_retire(nodes[n])) {
      const VertexId same = nodes_in(eager)[n];
      EXPECT_EQ(lazy.retire(nodes[n]), eager.shrink({&same, 1}));
      ++retired;
    }
    const Request request = random_request(dice, theme, world);
    const Operation operation = dice.pick(
        {Operation::kAllocate, Operation::kAllocateOrElseReserve, Operation::kSatisfiability});
    const Answer expected = eager.match(operation, Query(request));
    const Answer answer = lazy.match(operation, Query(request));
    EXPECT_EQ(outline(lazy, answer.booking), outline(eager, expected.booking)) << describe(request);
    EXPECT_EQ(answer.is_unsatisfiable, expected.is_unsatisfiable) << describe(request);
    EXPECT_EQ(lazy.load(), eager.load());
  }
  lazy.purge();
  EXPECT_EQ(lazy.graph().size(), eager.graph().size());
  for (const auto& [id, booking] : eager.ledger().bookings()) {
    EXPECT_EQ(outline(lazy, lazy.ledger().find(id)), outline(eager, &booking));
  }
  EXPECT_TRUE(lazy.ledger().weights() == eager.ledger().weights());
  return retired;
}

TEST(RetiredNodes, AreAsGoodAsGone) {
  int retired = 0;
  for (int seed = 1; seed <= 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    retired += compare_removals(seed);
  }
  EXPECT_GT(retired, 100);
}

}  // namespace
}  // namespace rq::model
