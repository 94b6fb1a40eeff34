// The engine against the exhaustive matcher, on random machines, requests and commands.
//
//   RQ_SEED=17 build/t/match --gtest_filter=Model.Ranges     one run again
//   RQ_ROUNDS=20000 build/t/match                            a longer search for faults

#include <gtest/gtest.h>

#include <cstdlib>

#include "t/match/trial.hpp"

namespace rq::model {
namespace {

void expect_trials_to_pass(const Theme& theme, int rounds) {
  const Tally tally = run_trials(theme, rounds);
  EXPECT_TRUE(tally.failures.empty()) << tally.failures;
  if (std::getenv("RQ_SEED") != nullptr) return;
  // Agreeing that nothing fits would show little.
  EXPECT_GT(tally.placed, tally.refused / 10);
  EXPECT_GT(tally.reserved, 0);
  EXPECT_GT(tally.refused, 0);
}

void expect_agreement(Theme theme, int rounds) {
  expect_trials_to_pass(theme, rounds);
  SCOPED_TRACE("itemized");
  theme.itemizes = true;
  expect_trials_to_pass(theme, rounds / 4);
}

TEST(Model, PlainMachines) {
  expect_agreement({.odd_ids = 0, .mixed_sizes = 0, .wide = 0, .ranges = 0, .upheavals = 0}, 200);
}

TEST(Model, OddIdsAndSizes) { expect_agreement({.odd_ids = 90, .mixed_sizes = 70}, 200); }

TEST(Model, Twins) {
  expect_agreement({.commands = 60,
                    .twins = 100,
                    .mixed_sizes = 10,
                    .divisible = 15,
                    .ranges = 5,
                    .skipped_levels = 15},
                   150);
}

TEST(Model, TwinsWithPools) {
  expect_agreement({.policies = {"first", "lonode", "hinode"},
                    .commands = 60,
                    .twins = 100,
                    .mixed_sizes = 30,
                    .divisible = 70,
                    .ranges = 0,
                    .skipped_levels = 30},
                   60);
}

TEST(Model, Ranges) { expect_agreement({.mixed_sizes = 50, .ranges = 70}, 200); }

TEST(Model, MoreThan64Siblings) { expect_agreement({.commands = 60, .wide = 100}, 30); }

TEST(Model, Weights) {
  expect_agreement({.policies = {"first", "first", "firstnodex"}, .commands = 80}, 100);
}

TEST(Model, RepeatedRequests) {
  expect_agreement({.commands = 200, .requests = 2, .upheavals = 5, .reservations = 10}, 60);
}

const Theme kNoBound = {
    .policies = {"low", "high", "lonode", "hinodex", "variation", "pack", "spread"},
    .commands = 120,
    .requests = 2,
    .mixed_sizes = 50,
    .wide = 0,
    .ranges = 70,
    .skipped_levels = 20,
    .upheavals = 8,
    .reservations = 4};

TEST(Model, RepeatedRequestsWithNoBound) { expect_agreement(kNoBound, 80); }

TEST(Model, Backlog) {
  expect_agreement({.commands = 80, .requests = 3, .wide = 0, .reservations = 85}, 60);
}

TEST(Model, BacklogOfPoolsAndPods) {
  expect_agreement({.commands = 60,
                    .requests = 3,
                    .divisible = 70,
                    .skipped_levels = 30,
                    .varies_counts = true,
                    .reservations = 85},
                   40);
  expect_agreement({.commands = 60,
                    .requests = 3,
                    .divisible = 70,
                    .varies_counts = true,
                    .pod_shapes = 1,
                    .reservations = 85},
                   40);
}

TEST(Model, OneRequestWithManyCounts) {
  const std::vector<std::string> policies = {"first",    "low",  "hinode", "variation",
                                             "locality", "pack", "spread"};
  expect_agreement({.policies = policies,
                    .commands = 100,
                    .requests = 2,
                    .wide = 0,
                    .divisible = 25,
                    .varies_counts = true,
                    .upheavals = 5,
                    .reservations = 5,
                    .transactions = true},
                   60);
  expect_agreement(
      {.commands = 60, .requests = 2, .wide = 0, .power = true, .ranges = 0, .varies_counts = true},
      40);
}

TEST(Model, ChangingMachines) { expect_agreement({.commands = 60, .upheavals = 45}, 100); }

TEST(Model, SeveralTopEntries) { expect_agreement({.several_tops = 80}, 100); }

TEST(Model, Variation) { expect_agreement({.policies = {"variation"}}, 100); }

TEST(Model, BestOfN) { expect_agreement({.policies = {"best:1", "best:3", "best:8"}}, 100); }

TEST(Model, Locality) { expect_agreement({.policies = {"locality"}}, 100); }

TEST(Model, PackAndSpread) {
  expect_agreement({.policies = {"pack", "spread"}, .wide = 0, .divisible = 40}, 100);
}

TEST(Model, Pods) { expect_agreement({.wide = 0, .divisible = 60, .pod_shapes = 1}, 100); }

const Theme kGangs = {
    .policies = {"pack", "spread", "low", "first"}, .wide = 0, .ranges = 0, .pod_shapes = 3};

TEST(Model, Gangs) { expect_agreement(kGangs, 100); }

TEST(Model, LevelsLeftOut) { expect_agreement({.wide = 0, .skipped_levels = 50}, 150); }

TEST(Model, MixedDepths) {
  expect_agreement({.wide = 0, .mixed_depths = 100, .skipped_levels = 20}, 150);
}

TEST(Model, DivisiblePools) { expect_agreement({.divisible = 90, .skipped_levels = 10}, 150); }

TEST(Model, UnitsIdsAndSharedEntries) {
  expect_agreement({.divisible = 30, .refinements = 25}, 150);
}

TEST(Model, SideBySide) {
  expect_agreement({.wide = 0, .tiny = true, .ranges = 0, .side_by_side = 40}, 100);
}

TEST(Model, LikeEntries) {
  Theme theme{
      .commands = 12, .twins = 70, .mixed_sizes = 0, .wide = 0, .ranges = 0, .repeats = true};
  expect_agreement(theme, 60);
  theme.policies = {"pack", "spread"};
  expect_agreement(theme, 40);
}

TEST(Model, AuxiliarySubsystems) { expect_agreement({.wide = 0, .power = true}, 100); }

TEST(Model, FlexibleTraverser) {
  expect_agreement({.mixed_sizes = 0, .wide = 0, .flexible = true}, 100);
}

// Runs that go wrong without a rule that the others seldom reach.
TEST(Model, RareCases) {
  EXPECT_EQ(run_trial({.policies = {"variation"}}, 474), "") << "members below a level left out";
  EXPECT_EQ(run_trial(kGangs, 117), "") << "unequal pools side by side";
  EXPECT_EQ(run_trial(kGangs, 686), "") << "a search that gave up before a later start";
  EXPECT_EQ(run_trial(kNoBound, 1533), "") << "load below a slot that a rack holds";
  EXPECT_EQ(run_trial({.mixed_sizes = 0, .wide = 0, .flexible = true}, 465), "")
      << "the nodes that shapes need";
}

TEST(Properties, ARolledBackTransactionRestoresAll) {
  expect_agreement({.commands = 30, .divisible = 30, .transactions = true}, 100);
}

TEST(Properties, ExplainAndCandidatesAgreeWithMatch) {
  expect_agreement({.mixed_depths = 10, .divisible = 20, .skipped_levels = 10, .explains = true},
                   100);
}

TEST(Properties, AWrittenPlacementBooksTheSameResources) {
  expect_agreement({.commands = 20, .divisible = 30, .round_trips = true}, 100);
}

}  // namespace
}  // namespace rq::model
