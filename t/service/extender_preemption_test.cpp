// The extender's preempt verb, and bookings that give way.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "t/service/rig.hpp"

namespace rq::test {
namespace {

TEST(Preemption, EvictsNothingForAGangThatWouldStillBeRefused) {
  const Pods low = fillers(2);
  Rig rig({4, 4}, "low", low);
  const TestPod incomplete = with_priority(9, {{"a0", 4, "a", 2}})[0];
  const Pods impossible = with_priority(9, gang_of("b", {4, 5}));
  const Pods of_no_priority = gang_of("c", {4, 4});
  rig.show({incomplete});
  rig.show(impossible);
  rig.show(of_no_priority);
  const TestPod unwatched{"d0", 4, "d", 1};
  for (const TestPod& pod : {incomplete, impossible[0], of_no_priority[0], unwatched}) {
    EXPECT_EQ(rig.preempt(pod, low), "") << pod.name;
  }
  EXPECT_EQ(rig.cpus_used(), 8);
}

TEST(Preemption, AGangThatAskedBeforeItWasSeenIsTriedAgain) {
  const Pods low = fillers(2);
  Rig rig({4, 4}, "low", low);
  const Pods gang = with_priority(9, gang_of("a", {4, 4}));
  for (const TestPod& pod : gang) EXPECT_EQ(rig.preempt(pod, low), "");
  rig.show({gang[0]});
  EXPECT_EQ(rig.retries(), "");
  rig.show({gang[1]});
  EXPECT_NE(rig.retries(), "");
  EXPECT_NE(rig.preempt(gang[1], low), "");
}

TEST(Preemption, EachMemberIsTriedAgainToEvictAndThenToStart) {
  const Pods low = fillers(3);
  Rig rig({4, 4, 4}, "low", low);
  const Pods a = with_priority(9, gang_of("a", {4, 4, 4}));
  rig.show(a);
  EXPECT_NE(rig.preempt(a[0], low), "");
  EXPECT_EQ(rig.retries(), "ns/a1 ns/a2 ");
  EXPECT_NE(rig.preempt(a[1], low), "");
  EXPECT_NE(rig.preempt(a[2], low), "");
  rig.show({low[0], low[1]}, "DELETED");
  EXPECT_EQ(rig.retries(), "");
  rig.show({low[2]}, "DELETED");
  for (const TestPod& pod : a) EXPECT_EQ(rig.retries(), "ns/" + pod.name + ' ');
  EXPECT_EQ(rig.retries(), "");
}

TEST(Preemption, APodInNoGangEvictsOnlyWhereItWouldBeTaken) {
  const Pods low = {TestPod{"x", 2}.on("n0"), TestPod{"y", 4}.on("n1"), TestPod{"z", 4}.on("gone")};
  Rig rig({4, 4}, "low", low);
  rig.post("/v1/match", TestPod{"job", 2}.json());
  const TestPod pod{"p", 4};
  EXPECT_EQ(rig.preempt(pod, low), "n1 ");
  EXPECT_EQ(rig.cpus_used(), 8);

  // The scheduler sees the victim go before the watch does.
  EXPECT_EQ(rig.filter_error(nominated(pod, "n1"), "n1"), "");
  EXPECT_EQ(rig.preempt(pod, low), "");
  const std::vector<Candidate> again = {{"n1", {"uid-y"}}};
  EXPECT_EQ(rig.mirror.gangs().preempt({"uid-p", "ns/p"}, again, Clock::now() + 90s).size(), 1);
  rig.show({low[1]}, "DELETED");
  EXPECT_EQ(rig.filter(nominated(pod, "n1")), "n1");
  EXPECT_FALSE(mentions(rig.logged, "preemptVerb")) << rig.logged;
}

TEST(Preemption, AGangEvictsOnceAndWhereAllOfItThenFits) {
  const Pods low = fillers(3);
  Rig rig({4, 4, 4, 4}, "low", low);
  Pods a = with_priority(9, gang_of("a", {4, 4}));
  a[1].annotations = kOneZone;
  rig.show(a);
  EXPECT_EQ(rig.preempt(a[0], low), "n2 ");
  EXPECT_EQ(rig.preempt(a[1], low), "");
  rig.show({low[2]}, "DELETED");
  EXPECT_EQ(rig.filter(a[0], "n2"), "n2");
  EXPECT_EQ(rig.filter(a[1]), "n3");
}

TEST(Preemption, AGangDoesNotEvictItsOwnMembers) {
  Pods a = gang_of("a", {4, 4});
  a[1] = with_priority(9, a)[1];
  Rig rig({4}, "low", {a[0].on("n0"), a[1]});
  EXPECT_EQ(rig.preempt(a[1], {a[0].on("n0")}), "");
}

TEST(Preemption, ReadsWholeVictimsAndRefusesBadCalls) {
  const Pods low = fillers(1);
  Rig rig({4}, "low", low);
  const auto call = [&](const std::string& rest) {
    return rig.post("/extender/preempt", "{\"Pod\": " + TestPod{"p"}.json() + rest + '}');
  };
  for (const char* const rest : {"", R"(, "NodeNameToVictims": [])",
                                 R"(, "NodeNameToMetaVictims": {"n0": {"Pods": [{}]}})"}) {
    EXPECT_TRUE(json_at(call(rest), "error").starts_with("request")) << rest;
  }
  EXPECT_EQ(call(R"(, "NodeNameToMetaVictims": {"n0": null})"),
            "{\"NodeNameToMetaVictims\": {}}\n");
  const std::string reply = call(R"(, "NodeNameToMetaVictims": null, "NodeNameToVictims": )"
                                 R"({"n0": {"NumPDBViolations": 1, "Pods": [)" +
                                 low[0].json() + "]}}");
  EXPECT_EQ(json_at(reply, "NodeNameToMetaVictims/n0/Pods/0/UID"), "uid-low0");
  EXPECT_EQ(json_at(reply, "NodeNameToMetaVictims/n0/NumPDBViolations"), "1");
}

TEST(Preemption, ASchedulerThatEvictsUnaskedGetsErrorsForThatGang) {
  const Pods a = gang_of("a", {4, 4, 4});
  const Pods b = gang_of("b", {4, 4});
  Rig rig({4, 4, 4}, "low", {a[0], a[1], b[0]});
  EXPECT_EQ(rig.filter_error(a[0], "n0"), "");
  EXPECT_FALSE(mentions(rig.logged, "preemptVerb")) << rig.logged;
  for (const TestPod& pod : {nominated(a[0], "n0"), a[0], a[1]}) {
    EXPECT_EQ(rig.filter_error(pod, "n0"), "resource-query: the gang ns/a has 2 of its 3 pods");
  }
  EXPECT_TRUE(mentions(rig.logged, "'preemptVerb: preempt'")) << rig.logged;
  EXPECT_EQ(rig.filter_error(b[0], "n0"), "");
  rig.show({a[2]});
  EXPECT_EQ(rig.filter_error(a[0], "n0"), "");
  EXPECT_EQ(rig.filter_all(a), "n0 n1 n2");
}

TEST(Preemption, AGangThatNeedsSeveralNodesEvictsOnJustThoseAndThenStartsWhole) {
  const Pods low = fillers(6);
  Rig rig({4, 4, 4, 4, 4, 4}, "low", low);
  const Pods a = with_priority(9, gang_of("a", {4, 4, 4, 4}));
  rig.show(a);
  Pods victims;
  for (const TestPod& pod : a) {
    const std::string node = rig.preempt(pod, low);
    ASSERT_EQ(node.size(), 3) << node;
    EXPECT_EQ(rig.preempt(pod, low), node);
    victims.push_back(low[node[1] - '0']);
  }
  rig.show({victims[0], victims[1], victims[2]}, "DELETED");
  EXPECT_EQ(rig.filter(a[0]), "the gang ns/a waits for pods of lower priority to go");
  EXPECT_EQ(rig.preempt(a[0], low), "");
  EXPECT_TRUE(mentions(rig.filter({"intruder", 4}), "does not fit"));
  rig.show({victims[3]}, "DELETED");
  for (std::size_t i = 0; i < a.size(); ++i) EXPECT_EQ(rig.filter(a[i]), victims[i].node);
  EXPECT_EQ(rig.cpus_used(), 24);
}

TEST(Preemption, AGangEvictsNowhereIfTheSchedulerWouldNotAskForOneOfItsNodes) {
  const Pods low = {TestPod{"x", 4}.on("n0"), TestPod{"y", 4}.on("n1")};
  Rig rig({4, 8}, "low", low);
  const Pods a = with_priority(9, gang_of("a", {4, 4, 4}));
  rig.show(a);
  for (const TestPod& pod : a) EXPECT_EQ(rig.preempt(pod, low), "");
}

TEST(Preemption, WithoutTheBudgetsAGangTakesTheSchedulersVictimsOnOneNode) {
  const Pods low = fillers(3);
  Rig rig({4, 4, 4, 4}, "low", low);
  rig.mirror.set_synced(Resource::kBudgets, false);
  const Pods a = with_priority(9, gang_of("a", {4, 4}));
  const Pods b = with_priority(9, gang_of("b", {4, 4, 4}));
  rig.show(a);
  rig.show(b);
  EXPECT_EQ(rig.preempt(b[0], low), "");
  EXPECT_EQ(rig.preempt(a[0], low), "n0 n1 n2 ");
  EXPECT_EQ(rig.preempt(a[1], low), "");
}

TEST(Preemption, RoomThatIsOnlyHeldGoesToAPodOfHigherPriority) {
  const Pods a = gang_of("a", {4, 4});
  const TestPod peer{"peer", 4};
  const TestPod high = with_priority(9, {{"high", 4}})[0];
  Rig rig({4, 4}, "low", {a[0], a[1], peer, high});
  EXPECT_EQ(rig.filter(a[0]), "n0");
  EXPECT_TRUE(mentions(rig.filter(peer), "does not fit"));
  EXPECT_EQ(rig.filter(high), "n1");
  EXPECT_TRUE(mentions(rig.filter(a[1]), "does not fit"));
  EXPECT_EQ(rig.cpus_used(), 8);
}

}  // namespace
}  // namespace rq::test
