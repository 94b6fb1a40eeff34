// A quota is judged by a placement that it allows, and not by the one that the match policy picks.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "t/queue/fixtures.hpp"
#include "t/support/refusal.hpp"

namespace rq::test {
namespace {

Graph nodes_of_sizes(const std::vector<Amount>& sizes) {
  Graph graph;
  const auto add = [&](VertexId parent, TypeId type, std::int64_t id) {
    const std::string& name = graph.type_name(type);
    const VertexId v = graph.add_vertex(graph.add_kind({type, name, name, true, 1, ""}), id, -1);
    if (parent != kNoVertex) graph.add_edges(kContainment, parent, v);
    return v;
  };
  graph.set_root(kContainment, add(kNoVertex, kCluster, 0));
  for (std::int64_t n = 0; n < std::ssize(sizes); ++n) {
    const VertexId node = add(0, kNode, n);
    for (Amount core = 0; core < sizes[n]; ++core) add(node, kCore, core);
  }
  return graph;
}

/// One queue with a quota of cores, whose jobs take whole nodes for 10 seconds.
struct QuotaOnNodes {
  QuotaOnNodes(const std::vector<Amount>& sizes, Amount quota, const std::string& queue_policy,
               const std::string& match_policy)
      : engine(nodes_of_sizes(sizes), {.policy = match_policy}),
        scheduler(config_of("queues: [{name: q, policy: " + queue_policy +
                            ", quota: {core: " + std::to_string(quota) + "}}]"),
                  engine, {}) {}

  const QueuedJob& submit(Amount nodes) {
    const Entry whole{.type = "node", .count = Count(nodes), .exclusive = true};
    const QueuedJob& job = scheduler.submit({scheduler.need_for({"job", {whole}}, 0), 0, 0, 10});
    scheduler.settle();
    return job;
  }

  Amount cores_of(const QueuedJob& job) const {
    const Booking* const booking = engine.ledger().find(job.id);
    return booking == nullptr ? 0 : units_by_type(engine.tree(), booking->placement)[kCore];
  }

  Engine engine;
  Scheduler scheduler;
};

/// A queue policy and a match policy.
class UnequalNodes : public testing::TestWithParam<std::tuple<std::string_view, const char*>> {
 protected:
  static QuotaOnNodes queue_on(const std::vector<Amount>& sizes, Amount quota) {
    return {sizes, quota, std::string(std::get<0>(GetParam())), std::get<1>(GetParam())};
  }

  /// From either end, a policy meets a large node first.
  const std::vector<Amount> large_at_the_ends_ = {8, 2, 2, 8};
};

INSTANTIATE_TEST_SUITE_P(EachPolicy, UnequalNodes,
                         testing::Combine(testing::ValuesIn(queue_policy_names().begin(),
                                                            queue_policy_names().end()),
                                          testing::Values("first", "low", "high")));

TEST_P(UnequalNodes, JobsTakeTheNodesThatTheQuotaAllows) {
  QuotaOnNodes queue = queue_on(large_at_the_ends_, 4);
  EXPECT_EQ(queue.cores_of(queue.submit(1)), 2);
  EXPECT_EQ(queue.cores_of(queue.submit(1)), 2);
  const QueuedJob& third = queue.submit(2);
  EXPECT_EQ(third.state, JobState::kWaiting);
  run_until(queue.scheduler, 15);
  EXPECT_EQ(third.window.start, 10);
  EXPECT_EQ(queue.cores_of(third), 4);
}

TEST_P(UnequalNodes, ThePolicysPickStandsWhereTheQuotaAllowsIt) {
  QuotaOnNodes queue = queue_on(large_at_the_ends_, 10);
  EXPECT_EQ(queue.cores_of(queue.submit(1)), 8);
  EXPECT_EQ(queue.cores_of(queue.submit(1)), 2);
}

TEST_P(UnequalNodes, AJobWaitsForASmallNodeWhileLargeOnesAreIdle) {
  QuotaOnNodes queue = queue_on(large_at_the_ends_, 4);
  Entry small{.type = "node", .count = Count(2), .exclusive = true, .ids = Idset::parse("1-2")};
  ASSERT_TRUE(queue.engine.match(Operation::kAllocate, Query({"other", {small}, 7})).is_booked);
  queue.scheduler.notice_changes();
  const QueuedJob& job = queue.submit(1);
  EXPECT_EQ(job.state, JobState::kWaiting);
  run_until(queue.scheduler, 8);
  EXPECT_EQ(job.window.start, 7);
  EXPECT_EQ(queue.cores_of(job), 2);
}

TEST_P(UnequalNodes, ARefusalNamesTheLeastThatTheJobTakes) {
  QuotaOnNodes queue = queue_on(large_at_the_ends_, 11);
  EXPECT_EQ(refusal([&] { queue.submit(3); }),
            "quota: it takes 12 of core, and queue 'q' may hold 11");
}

TEST_P(UnequalNodes, AJobStartsExactlyIfItsSmallestNodesAreWithinTheQuota) {
  for (int seed = 1; seed <= 20; ++seed) {
    Dice dice(seed);
    std::vector<Amount> sizes(dice.from(2, 9));
    for (Amount& size : sizes) size = dice.from(1, 8);
    const Amount nodes = dice.from(1, std::ssize(sizes));
    std::vector<Amount> rising = sizes;
    std::ranges::sort(rising);
    const Amount least = std::accumulate(rising.begin(), rising.begin() + nodes, Amount{0});

    QuotaOnNodes enough = queue_on(sizes, least);
    EXPECT_EQ(enough.cores_of(enough.submit(nodes)), least) << "seed " << seed;
    EXPECT_THROW(queue_on(sizes, least - 1).submit(nodes), Refusal) << "seed " << seed;
  }
}

}  // namespace
}  // namespace rq::test
