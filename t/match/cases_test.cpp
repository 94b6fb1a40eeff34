// What the random runs cannot show: how much of the machine a search looks at, and the states
// that only Kubernetes objects lead to.

#include <gtest/gtest.h>

#include "engine/explain.hpp"
#include "t/support/machines.hpp"

namespace rq {
namespace {

using enum Operation;

/// Nodes with one divisible pool of cores each. Node i is vertex 2i + 1, and its pool the next.
Graph nodes_with_pools(const std::vector<Amount>& sizes) {
  Graph graph;
  graph.set_root(kContainment,
                 graph.add_vertex(graph.add_kind({kCluster, "c", "c", true, 1, ""}), 0, -1));
  for (int n = 0; n < std::ssize(sizes); ++n) {
    const VertexId node = graph.add_vertex(graph.add_kind({kNode, "n", "n", true, 1, ""}), n, n);
    const KindId pool = graph.add_kind({kCore, "core", "core", true, sizes[n], "", true});
    graph.add_edges(kContainment, 0, node);
    graph.add_edges(kContainment, node, graph.add_vertex(pool, 0, -1));
  }
  return graph;
}

Entry entry(const char* type, Amount count, std::vector<Entry> with = {}) {
  return {.type = type, .count = Count(count), .with = std::move(with)};
}

Entry pods(const Count& count, Amount cores, bool is_optional = false) {
  return {.type = "slot",
          .count = count,
          .with = {entry("core", cores)},
          .on_one_node = true,
          .is_optional = is_optional};
}

Query query_for(std::vector<Entry> resources, Time duration = 100) {
  return Query({"test", std::move(resources), duration});
}

Query gpu_job() {
  return query_for({entry(
      "node", 1, {entry("socket", 1, {entry("slot", 1, {entry("core", 2), entry("gpu", 1)})})})});
}

Query all_gpus_of(Amount nodes) {
  return query_for(
      {entry("node", nodes, {entry("socket", 2, {entry("slot", 1, {entry("gpu", 1)})})})});
}

TEST(Kinds, OfTheLargestSizesAreToldApart) {
  const Graph graph = nodes_with_pools({kUnbounded / 2, kUnbounded / 3, kUnbounded / 2});
  EXPECT_EQ(&graph.kind(2), &graph.kind(6));
  EXPECT_NE(&graph.kind(2), &graph.kind(4));
}

// The random machines have no branch that is so wide.
TEST(WideBranch, KeepsTheNodesOfAPlacementInGraphOrder) {
  Engine engine(nodes_with_pools(std::vector<Amount>(3000, 4)));
  for (const std::vector<VertexId>& nodes : {std::vector<VertexId>{5999, 1, 3001, 3}, {129}}) {
    std::vector<Claim> claims;
    claims.reserve(nodes.size());
    for (const VertexId node : nodes) claims.push_back({node + 1, 2, true});
    std::vector<VertexId> in_order = nodes;
    std::ranges::sort(in_order);
    EXPECT_EQ(nodes_of(engine.tree(), engine.placement_of(claims)), in_order);
  }
}

Settings settings_with(const std::string& policy, const std::string& filters = "") {
  Settings settings;
  settings.policy = policy;
  settings.prune_filters = filters;
  return settings;
}

Amount cores_in(const Engine& engine, const Answer& answer) {
  return answer.booking == nullptr ? 0
                                   : units_by_type(engine.tree(), answer.booking->placement)[kCore];
}

TEST(Effort, AFilterLowersTheVisitsAndKeepsThePlacement) {
  std::vector<Placement> placements;
  std::vector<std::uint64_t> visits;
  for (const char* filters : {"ALL:core", "ALL:gpu"}) {
    Engine engine(racks_of_nodes(2), settings_with("low", filters));
    ASSERT_TRUE(engine.match(kAllocate, all_gpus_of(95)).is_booked);
    const Answer answer = engine.match(kAllocate, gpu_job());
    ASSERT_TRUE(answer.is_booked);
    placements.push_back(answer.booking->placement);
    visits.push_back(answer.preorder_visits);
  }
  EXPECT_TRUE(placements[0] == placements[1]);
  EXPECT_LT(3 * visits[1], visits[0]);
}

TEST(Effort, FillingCostsTheSameForEachJobWhateverTheMachine) {
  const Query top_slot = query_for({entry("slot", 1, {entry("core", 2), entry("gpu", 1)})});
  for (const char* policy :
       {"low", "high", "lonode", "hinodex", "first", "best:2", "pack", "spread"}) {
    for (const Query& query : {gpu_job(), top_slot}) {
      Engine engine(racks_of_nodes(20), settings_with(policy));
      std::uint64_t visits = 0;
      std::uint64_t jobs = 0;
      for (Answer answer; (answer = engine.match(kAllocate, query)).is_booked; ++jobs) {
        visits += answer.preorder_visits;
      }
      ASSERT_GE(jobs, 1000U) << policy;
      EXPECT_LT(visits / jobs, 40U) << policy;
      EXPECT_LT(engine.match(kAllocate, query).preorder_visits, 5U) << policy;
    }
  }
}

TEST(Effort, ASlotWithNoBoundIsCutAgainOnlyWhereSomethingChanged) {
  Entry some_cores = entry("core", 2);
  some_cores.count = Count::series(2, 5);
  for (const char* policy : {"low", "high", "lonode", "spread"}) {
    for (const Entry& member : {some_cores, entry("core", 12)}) {
      Engine engine(racks_of_nodes(20), settings_with(policy));
      const Query query = query_for({entry("slot", 3, {member})});
      for (int i = 0; i < 20; ++i) engine.match(kAllocate, query);
      engine.cancel(7);
      const Answer answer = engine.match(kAllocate, query);
      ASSERT_TRUE(answer.is_booked) << policy;
      EXPECT_LT(answer.preorder_visits, 500U) << policy;
    }
  }
}

TEST(Effort, ARefusalStandsUntilSomethingIsReleased) {
  Engine engine(racks_of_nodes(2), settings_with("first"));
  ASSERT_TRUE(engine.match(kAllocate, gpu_job()).is_booked);
  ASSERT_TRUE(engine.match(kAllocate, gpu_job()).is_booked);
  const Query nearly_all = all_gpus_of(99);
  EXPECT_GT(engine.match(kAllocate, nearly_all).preorder_visits, 100U);
  EXPECT_EQ(engine.match(kAllocate, nearly_all).preorder_visits, 0U);
  engine.cancel(1);
  EXPECT_TRUE(engine.match(kAllocate, nearly_all).is_booked);
}

TEST(Effort, AReservationDoesNotSearchAtEveryEnd) {
  Engine engine(racks_of_nodes(2), settings_with("first"));
  Answer answer;
  for (int job = 0; job < 400; ++job) {
    const Entry socket = entry("socket", 1, {entry("slot", 1, {entry("core", 3 + job % 5)})});
    answer = engine.match(kAllocateOrElseReserve,
                          query_for({entry("node", 10 + job * 7 % 60, {socket})}, 100 + job));
    ASSERT_TRUE(answer.is_booked);
  }
  EXPECT_GT(answer.booking->window.start, 10'000);
  EXPECT_LT(answer.preorder_visits, 3000U);
}

/// The mean number of searches for each job of a long backlog, of which `make` gives the n-th.
double searches_in_backlog(Engine& engine, const std::function<Entry(int)>& make) {
  constexpr int kJobs = 200;
  std::uint64_t searches = 0;
  Answer answer;
  for (int job = 0; job < kJobs; ++job) {
    answer = engine.match(kAllocateOrElseReserve, query_for({make(job)}, 100 + job * 37 % 500));
    searches += answer.searches;
  }
  EXPECT_TRUE(answer.is_booked && answer.booking->window.start > 2000);
  return static_cast<double>(searches) / kJobs;
}

TEST(Effort, ABacklogOfAnyShapeTakesAboutOneSearchAJob) {
  Engine racks(racks_of_nodes(4), settings_with("first"));
  EXPECT_LT(searches_in_backlog(racks,
                                [](int n) {
                                  return entry(
                                      "rack", 1 + n % 3,
                                      {entry("node", 10 + n * 7 % 40,
                                             {entry("slot", 1, {entry("core", 1 + n * 5 % 16)})})});
                                }),
            2);
  Engine loose(racks_of_nodes(4), settings_with("first"));
  EXPECT_LT(searches_in_backlog(
                loose, [](int n) { return entry("slot", 1 + n * 97 % 1500, {entry("core", 1)}); }),
            2);
  Engine pools(nodes_with_pools(std::vector<Amount>(200, 16)), settings_with("first"));
  EXPECT_LT(searches_in_backlog(
                pools, [](int n) { return pods(Count(1 + n * 13 % 150), 1 + n * 5 % 11); }),
            2);
}

TEST(Effort, WhatIsLearntServesEveryCount) {
  for (const char* policy : {"low", "variation"}) {
    Engine engine(racks_of_nodes(40), settings_with(policy));
    for (int count = 200; count > 160; --count) {
      engine.match(kAllocate, query_for({entry("slot", count, {entry("core", 1)})}));
    }
    const Answer answer =
        engine.match(kAllocate, query_for({entry("slot", 7, {entry("core", 1)})}));
    ASSERT_TRUE(answer.is_booked);
    EXPECT_LT(answer.preorder_visits, 1500U) << policy;
  }
}

TEST(Effort, LooseCoresAreGatheredOnceForNodesThatAreAlike) {
  Engine engine(racks_of_nodes(2), settings_with("first"));
  const Answer answer = engine.match(
      kAllocate, query_for({{.type = "core", .count = Count(1000), .exclusive = true}}));
  EXPECT_EQ(cores_in(engine, answer), 1000);
  EXPECT_LT(answer.preorder_visits, 200U);
}

TEST(Pack, WhatOneEntryTakesOfANodeDrawsTheNextToItsRack) {
  const Entry two_gpus = entry("slot", 1, {entry("core", 2), entry("gpu", 2)});
  Entry shared_node = entry("node", 1, {{.type = "core", .count = Count(8), .exclusive = true}});
  shared_node.exclusive = false;
  const Query query = query_for(
      {entry("slot", 1, {entry("core", 8), entry("gpu", 1)}), entry("slot", 1, {shared_node})});
  Engine engine(racks_of_nodes(3, 1), settings_with("pack"));
  ASSERT_TRUE(engine.match(kAllocate, query_for({entry("node", 1, {two_gpus})})).is_booked);
  for (int job = 0; job < 2; ++job) {
    const Answer answer = engine.match(kAllocate, query);
    ASSERT_TRUE(answer.is_booked);
    EXPECT_EQ(nodes_of(engine.tree(), answer.booking->placement).size(), 1U) << job;
  }
}

TEST(Effort, NodesThatAreAlikeCopyAnOffer) {
  const Query query = query_for({entry("node", 40, {entry("slot", 1, {entry("core", 11)})})});
  for (const char* policy : {"first", "lonode", "high"}) {
    Settings settings = settings_with(policy);
    for (const bool divides : {false, true}) {
      if (divides) settings.divisible = {"core"};
      Engine engine(racks_of_nodes(2), settings);
      const Answer answer = engine.match(kAllocate, query);
      EXPECT_EQ(cores_in(engine, answer), 440) << policy;
      EXPECT_GT(answer.copied_visits, answer.preorder_visits / 2) << policy << divides;
    }
  }
}

TEST(Effort, LikeEntriesDoNotEachPassWhatTheOthersTook) {
  constexpr std::size_t kRounds = 300;
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < kRounds; ++i) {
    entries.push_back({.type = "core", .exclusive = true});
    entries.push_back({.type = "core", .count = Count(2), .exclusive = true});
    entries.push_back(entry("slot", 1, {entry("core", 2)}));
  }
  for (const char* policy : {"first", "low", "lonode", "spread", "pack"}) {
    Engine engine(racks_of_nodes(4), settings_with(policy));
    const Answer answer = engine.match(kAllocate, query_for(entries));
    EXPECT_EQ(cores_in(engine, answer), 5 * kRounds) << policy;
    EXPECT_LT(answer.preorder_visits, 50 * entries.size()) << policy;
  }
}

TEST(Effort, SocketsThatTieAreAskedForLittleMoreThanIsTaken) {
  constexpr Amount kSlots = 300;
  const Query query = query_for({entry("slot", kSlots, {entry("core", 1)})});
  for (const char* policy : {"low", "high", "variation"}) {
    Engine engine(racks_of_nodes(40), settings_with(policy));
    const Answer answer = engine.match(kAllocate, query);
    ASSERT_EQ(cores_in(engine, answer), kSlots);
    EXPECT_LE(answer.preorder_visits, 6 * kSlots) << policy;
  }
}

TEST(Effort, ANodeThatFailsOrATrialThatIsUndoneVoidsNothingElse) {
  for (const char* policy : {"pack", "locality"}) {
    Engine engine(racks_of_nodes(20), settings_with(policy));
    const Query query = gpu_job();
    for (int job = 0; job < 300; ++job) engine.match(kAllocate, query);
    {
      const Engine::Trial undone(engine);
      for (JobId id = 1; id <= 300; ++id) engine.cancel(id);
    }
    const VertexId node = nodes_of(engine.tree(), engine.ledger().find(9)->placement)[0];
    engine.set_down(node, true);
    EXPECT_LT(engine.match(kAllocate, query).preorder_visits, 60U) << policy;
    engine.set_down(node, false);
    EXPECT_LT(engine.match(kAllocate, query).preorder_visits, 60U) << policy;
  }
}

TEST(Effort, ADrawIsCheckedOnlyForTheBestNodes) {
  Graph graph = nodes_with_pools(std::vector<Amount>(1000, 16));
  const SubsystemId power = graph.add_subsystem("power");
  const VertexId panel =
      graph.add_vertex(graph.add_kind({graph.add_type("panel"), "panel"}), 0, -1);
  const KindId watts = graph.add_kind({graph.add_type("power"), "w", "w", true, 10'000, "", true});
  graph.set_root(power, panel);
  graph.add_edges(power, panel, graph.add_vertex(watts, 0, -1));
  for (VertexId n = 0; n < 1000; ++n) graph.add_edges(power, panel, 2 * n + 1);
  Settings settings;
  settings.subsystems = "ALL";
  Engine engine(std::move(graph), settings);
  const Query query =
      query_for({entry("node", 1, {entry("slot", 1, {entry("core", 8), entry("power", 10)})})});
  for (int job = 0; job < 500; ++job) ASSERT_TRUE(engine.match(kAllocate, query).is_booked);
  EXPECT_LT(engine.match(kAllocate, query).preorder_visits, 20U);
}

TEST(Effort, SlotsRankedByLoadAreNotAllMadeOnEveryNode) {
  for (const char* policy : {"pack", "spread"}) {
    Engine engine(nodes_with_pools(std::vector<Amount>(500, 4000)), settings_with(policy));
    const Answer answer =
        engine.match(kAllocate, query_for({entry("slot", 2000, {entry("core", 1)})}));
    EXPECT_EQ(cores_in(engine, answer), 2000);
    EXPECT_LT(answer.preorder_visits, 100'000U) << policy;
  }
}

TEST(Effort, AGangRankedByLoadLooksAtFewNodes) {
  const Query gang = query_for({pods(Count(1), 2), pods(Count(4), 3)});
  for (const char* policy : {"pack", "spread"}) {
    Engine engine(nodes_with_pools(std::vector<Amount>(1000, 16)), settings_with(policy));
    for (int i = 0; i < 20; ++i) engine.match(kAllocate, gang);
    const Answer answer = engine.match(kAllocate, gang);
    EXPECT_EQ(cores_in(engine, answer), 14) << policy;
    EXPECT_LT(answer.preorder_visits, 150U) << policy;
  }
}

TEST(Effort, TheManyJobsInAGangsWayAreFoundWithoutASearchForEach) {
  Engine engine(nodes_with_pools(std::vector<Amount>(300, 4)));
  for (int job = 0; job < 1200; ++job) engine.match(kAllocate, query_for({pods(Count(1), 1)}));
  const std::uint64_t before = engine.searches();
  EXPECT_EQ(explain(engine, query_for({pods(Count(100), 4)})).in_the_way.size(), 400U);
  EXPECT_LT(engine.searches() - before, 4U);
}

TEST(Effort, ANodeThatIsRetiredLeavesTheMachineAsItWasBuilt) {
  Engine engine(racks_of_nodes(2));
  for (int job = 0; job < 200; ++job) engine.match(kAllocate, gpu_job());
  const std::uint64_t searches = engine.searches();
  for (const JobId id : {1, 50}) {
    const VertexId node = nodes_of(engine.tree(), engine.ledger().find(id)->placement)[0];
    ASSERT_TRUE(engine.can_retire(node));
    EXPECT_EQ(engine.retire(node).size(), 2U);
  }
  // A new machine would count from 0.
  EXPECT_EQ(engine.searches(), searches);
}

TEST(Twins, ANodeOfNoSizeIsNoTwinOfItsNeighbours) {
  for (const char* policy : {"first", "low", "high"}) {
    for (const VertexId empty_node : {1, 3, 5}) {
      Graph graph = nodes_with_pools({4, 4, 4});
      graph.set_size(empty_node, 0);
      Engine engine(std::move(graph), settings_with(policy));
      const Query query = query_for({entry("node", 2, {entry("slot", 1, {entry("core", 1)})})});
      EXPECT_EQ(cores_in(engine, engine.match(kAllocate, query)), 2) << policy << empty_node;
    }
  }
}

TEST(SideBySide, PoolsOfSeveralSizesDoNotCloudAPlainRefusal) {
  Graph graph = racks_of_nodes(1);
  graph.set_size(graph.size() - 2, 3);
  Engine engine(std::move(graph));
  const Entry too_many_gpus = entry("slot", 2, {entry("core", 1), entry("gpu", 2)});
  const Answer answer = engine.match(
      kSatisfiability, query_for({entry("slot", 1, {entry("core", 1)}),
                                  entry("node", 1, {entry("socket", 1, {too_many_gpus})})}));
  EXPECT_TRUE(answer.is_unsatisfiable);
  EXPECT_FALSE(answer.gave_up);
}

TEST(SideBySide, TooFewNodesForTwoKindsOfPartAreRefusedWithoutBacktracking) {
  const auto parts = [](Amount nodes, Amount cores) {
    return entry("node", nodes, {entry("slot", 1, {entry("core", cores)})});
  };
  for (const char* policy : {"first", "low"}) {
    Engine engine(racks_of_nodes(1), settings_with(policy));
    ASSERT_TRUE(engine.match(kAllocate, query_for({parts(11, 4)})).is_booked);
    const Answer answer = engine.match(kAllocate, query_for({parts(34, 16), parts(6, 15)}));
    EXPECT_FALSE(answer.is_booked || answer.gave_up) << policy;
    EXPECT_LT(answer.preorder_visits, 20'000U) << policy;
    EXPECT_TRUE(engine.match(kAllocate, query_for({parts(34, 16), parts(5, 15)})).is_booked)
        << policy;
  }
}

TEST(Overdraft, TakesNothingFromOtherNodes) {
  for (const Time overdrawn_until : {Time{10}, kHorizon}) {
    Engine engine(nodes_with_pools({2, 4}));
    const Claim too_much{2, 5, true};
    ASSERT_NE(engine.book(1, {&too_much, 1}, {0, overdrawn_until}, Engine::Overdraw::kAllowed),
              nullptr);
    const Query four = query_for({pods(Count(1), 4)}, 5);
    EXPECT_EQ(engine.match(kAllocate, four).booking->window.start, 0);
    EXPECT_EQ(engine.match(kAllocateOrElseReserve, four).booking->window.start, 5);
    engine.cancel(1);
    EXPECT_EQ(engine.ledger().holds().overdraft(kCore), 0);
  }
}

TEST(OptionalPods, AreLeftOutOnlyWhereThereIsNoRoom) {
  Engine engine(nodes_with_pools({4, 4}));
  const Entry head = pods(Count(1), 3);
  const Entry huge = pods(Count::series(1, 2), 5, true);
  const Entry small = pods(Count::series(1, 9), 2, true);
  const auto cores_for = [&](std::vector<Entry> resources) {
    return cores_in(engine, engine.match(kWithoutAllocating, query_for(std::move(resources))));
  };
  EXPECT_EQ(cores_for({head, huge, small}), 3 + 2 * 2);
  EXPECT_EQ(cores_for({small, head, head}), 3 + 3);
  EXPECT_EQ(cores_for({head, pods(Count::series(1, 2), 5), small}), 0);
  EXPECT_TRUE(engine.is_satisfiable(query_for({head, huge})));
}

TEST(Snapshot, AnEngineMadeFromOneAnswersAsTheOriginal) {
  for (const char* policy : {"first", "low", "pack"}) {
    Engine original(racks_of_nodes(1), settings_with(policy));
    const Query with_grants(itemized(gpu_job().request()));
    for (int job = 0; job < 30; ++job) original.match(kAllocate, with_grants);
    original.advance_to(40);
    original.match(kAllocateOrElseReserve, all_gpus_of(45));
    // What is cancelled leaves its weights behind, and its id is not used again.
    const JobId last = original.match(kAllocate, gpu_job()).id;
    for (const JobId id : {JobId{3}, JobId{17}, last}) original.cancel(id);
    original.set_down(nodes_of(original.tree(), original.ledger().find(2)->placement)[0], true);

    Engine copy(original.snapshot(), original.settings());
    EXPECT_EQ(copy.now(), 40);
    EXPECT_TRUE(copy.ledger().bookings() == original.ledger().bookings()) << policy;
    for (int job = 0; job < 40; ++job) {
      const Query query = job % 4 == 3 ? all_gpus_of(job) : gpu_job();
      const Answer expected = original.match(kAllocateOrElseReserve, query);
      const Answer answer = copy.match(kAllocateOrElseReserve, query);
      ASSERT_TRUE(expected.is_booked && answer.is_booked) << policy << job;
      EXPECT_EQ(answer.id, expected.id);
      EXPECT_TRUE(*answer.booking == *expected.booking) << policy << job;
    }
    copy.cancel(1);
    EXPECT_NE(original.ledger().find(1), nullptr);
  }
}

}  // namespace
}  // namespace rq
