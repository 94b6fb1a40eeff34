// The extender's filter, without HTTP.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "t/service/rig.hpp"

namespace rq::test {
namespace {

TEST(Extender, RefusesMembersUntilTheWatchHasShownAll) {
  Rig rig({4, 4});
  Pods a = gang_of("a", {2, 2, 2});
  rig.show({a[0]});
  EXPECT_EQ(rig.filter(a[0]), "the gang ns/a has 1 of its 3 pods");
  EXPECT_EQ(rig.filter(a[1]), "the watch has yet to show this pod of the gang ns/a");
  a[2].spec = R"("schedulingGates": [{"name": "quota"}],)";
  rig.show({a[2]});
  EXPECT_EQ(rig.filter(a[0]), "the gang ns/a has 1 of its 3 pods");
  rig.show({a[1]});
  EXPECT_EQ(rig.retries(), "");
  EXPECT_EQ(rig.cpus_used(), 0);

  a[2].spec = "";
  rig.show({a[2]});
  EXPECT_EQ(rig.retries(), "ns/a0 ");
  EXPECT_EQ(rig.filter(a[0]), "n0");
  EXPECT_EQ(rig.retries(), "ns/a1 ");
  EXPECT_EQ(rig.cpus_used(), 6);
}

TEST(Extender, RefusesAGangWithoutASize) {
  Rig rig({4});
  const TestPod pod{"a0", 1, "a", 0};
  rig.show({pod});
  EXPECT_TRUE(mentions(rig.filter(pod), "needs its size")) << rig.filter(pod);
}

TEST(Extender, PlacesOneGangWholeAndTheNextWhenItHasGone) {
  Rig rig({4, 4, 4, 4});
  const Pods a = gang_of("a", {4, 4, 4});
  const Pods b = gang_of("b", {4, 4, 4});
  rig.show(a);
  rig.show(b);
  EXPECT_EQ(rig.filter(a[0]), "n0");
  for (const TestPod& pod : b) {
    EXPECT_TRUE(rig.filter(pod).starts_with("the gang ns/b does not fit as a whole: needs"));
  }
  EXPECT_EQ(rig.filter_all(a), "n0 n1 n2");
  EXPECT_EQ(rig.filter_all(a), "n0 n1 n2");
  rig.show({a[0].on("n0"), a[1].on("n1"), a[2].on("n2")});
  EXPECT_EQ(rig.retries(1h), "");
  EXPECT_EQ(rig.cpus_used(), 12);

  rig.show({a[0].on("n0")}, "DELETED");
  EXPECT_EQ(rig.retries(), "");
  rig.show({a[1].on("n1")}, "DELETED");
  EXPECT_EQ(rig.retries(), "ns/b0 ");
  EXPECT_EQ(rig.retries(), "ns/b1 ") << "since the first did not come";
  EXPECT_EQ(rig.filter(b[1]), "n0");
  EXPECT_EQ(rig.retries(), "ns/b2 ");
  EXPECT_EQ(rig.cpus_used(), 16);
}

TEST(Extender, KeepsOtherPodsOffAGangsRoomUntilItExpires) {
  Rig rig({4, 4});
  const Pods a = gang_of("a", {4, 4});
  const TestPod lone{"lone", 4};
  rig.show({a[0], a[1], lone});
  EXPECT_EQ(rig.filter(a[0]), "n0");
  EXPECT_TRUE(rig.filter(lone).starts_with("the pod does not fit"));
  EXPECT_EQ(rig.retries(30s), "");
  EXPECT_EQ(rig.retries(90s), "ns/lone ");
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_EQ(rig.filter(lone), "n0");
}

TEST(Extender, AnOutageDoesNotCountAgainstABooking) {
  Rig rig({4});
  EXPECT_EQ(rig.filter({"p", 3}), "n0");
  rig.mirror.gangs().resume(Clock::now() + 10min);
  rig.retries(10min);
  EXPECT_EQ(rig.cpus_used(), 3);
}

TEST(Extender, ForgetsAPodThatTheWatchNeverShows) {
  Rig rig({4});
  EXPECT_EQ(rig.filter({"ghost", 3}), "n0");
  EXPECT_EQ(rig.cpus_used(), 3);
  EXPECT_EQ(rig.retries(90s), "");
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_TRUE(rig.mirror.cluster().pods().empty());
}

TEST(Extender, PlansAgainIfTheNodeIsNotOffered) {
  Rig rig({4, 4, 4, 4});
  const Pods a = gang_of("a", {4, 4, 3});
  rig.show(a);
  EXPECT_EQ(rig.filter(a[0], "n1 elsewhere"), "n1");
  EXPECT_EQ(rig.filter(a[2], "n3"), "n3");
  EXPECT_TRUE(mentions(rig.filter(a[1], "n1 n3"), "not offered"));
  EXPECT_EQ(rig.cpus_used(), 11) << "a gang that has begun keeps its room";
  EXPECT_EQ(rig.filter(a[1], "n2"), "n2");
  EXPECT_EQ(rig.cpus_used(), 11);

  const Pods b = gang_of("b", {1, 1});
  rig.show(b);
  EXPECT_TRUE(mentions(rig.filter(b[0], "n1"), "not offered"));
  EXPECT_EQ(rig.cpus_used(), 11);
}

TEST(Extender, HeedsEachMembersOwnRules) {
  Rig rig({4, 4, 4});
  Pods a = gang_of("a", {4, 4, 4});
  a[0].spec = R"("nodeSelector": {"zone": "z1"}, "schedulerName": "any",)";
  a[2].spec = R"("volumes": [{"persistentVolumeClaim": {"claimName": "c"}}],)";
  rig.show(a);
  EXPECT_EQ(rig.filter(a[1]), "n0");
  EXPECT_EQ(rig.filter_all(a), "n2 n0 n1");
  EXPECT_TRUE(mentions(rig.logged, "it claims the volume ns/c")) << rig.logged;
  EXPECT_FALSE(mentions(rig.logged, "schedulerName")) << rig.logged;
}

TEST(Extender, PlansTheMembersOfAGangApartIfTheyRepelEachOther) {
  const auto repelling = [](Pods pods) {
    for (auto& pod : pods) {
      pod.spec =
          R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":)"
          R"( [{"labelSelector": {}, "topologyKey": "zone"}]}},)";
    }
    return pods;
  };
  Rig rig({4, 4, 4});
  const Pods three = repelling(gang_of("a", {1, 1, 1}));
  rig.show(three);
  EXPECT_TRUE(mentions(rig.filter(three[0]), "does not fit as a whole"));
  const Pods two = repelling(gang_of("b", {1, 1}));
  rig.show(two);
  EXPECT_EQ(rig.filter_all(two), "n0 n2");
}

TEST(Extender, KeepsAGangInOneZoneAlsoWhenItGrows) {
  Rig rig({4, 2, 4, 4, 9});
  Pods a = gang_of("a", {4, 3});
  a[1].annotations = kOneZone;
  rig.show(a);
  EXPECT_EQ(rig.filter_all(a), "n2 n3");
  const TestPod small{"a2", 1, "a", 3};
  const TestPod large{"a3", 2, "a", 3};
  rig.show({a[0].on("n2"), a[1].on("n3"), small, large});
  EXPECT_TRUE(mentions(rig.filter(large), "does not fit"));
  EXPECT_EQ(rig.filter(small), "n3");

  const TestPod odd{.name = "b0",
                    .gang = "b",
                    .size = 1,
                    .annotations = R"("kueue.x-k8s.io/podset-required-topology": "rack",)"};
  rig.show({odd});
  EXPECT_TRUE(mentions(rig.filter(odd), "--topology makes no level of 'rack'"));
}

TEST(Extender, AfterARestartAGangThatHasBegunComesFirst) {
  const Pods a = gang_of("a", {4, 4, 4});
  Pods b = gang_of("b", {4});
  b[0].status = R"({"conditions": [{"type": "PodScheduled", "message": "1 resource-query: no"}]})";
  Rig rig({4, 4, 4}, "low", {b[0], a[0].on("n1"), a[1], a[2]});
  EXPECT_EQ(rig.retries(), "");
  EXPECT_EQ(rig.cpus_used(), 12);
  rig.show({a[0].on("n1")}, "DELETED");
  EXPECT_EQ(rig.cpus_used(), 0) << "the rest are no gang any more";
  EXPECT_EQ(rig.retries(), "ns/b0 ");
}

TEST(Extender, CountsMembersThatSucceededOnlyBesideRunningOnes) {
  Pods a = gang_of("a", {1, 1, 1});
  a[0].status = R"({"phase": "Succeeded"})";
  Rig rig({4}, "low", {a[0].on("n0"), a[1], a[2]});
  EXPECT_EQ(rig.filter(a[2]), "the gang ns/a has 2 of its 3 pods");
  rig.show({a[1].on("n0")});
  EXPECT_EQ(rig.filter(a[2]), "n0");
  EXPECT_EQ(rig.cpus_used(), 2);
}

TEST(Extender, AnswersWholeNodesWithWholeNodes) {
  Rig rig({1, 4});
  const auto call = [&](const TestPod& pod) {
    return rig.post(
        "/extender/filter",
        fmt::format(R"({{"Pod": {}, "Nodes": {{"items": [{}, {}]}}, "NodeNames": null}})",
                    pod.json(), node_json("n0", 1), node_json("n1", 4)));
  };
  EXPECT_EQ(call({"p", 4}), R"({"Nodes": {"items": [{"metadata": {"name": "n1"}}]},)"
                            R"( "FailedAndUnresolvableNodes": {}, "Error": ""})"
                            "\n");
  EXPECT_EQ(json_at(call({"q", 4}), "Nodes/items"), "");
}

TEST(Extender, RefusesBadCallsAndChangesNothing) {
  Rig rig({4});
  const std::string pod = TestPod{"p"}.json();
  for (const std::string& body :
       {std::string(), std::string("Pod: {}"), std::string("[]"), std::string(R"({"Pod": {}})"),
        "{\"Pod\": " + pod, "{\"Pod\": " + pod + "}", "{\"Pod\": " + pod + ", \"NodeNames\": [[]]}",
        "{\"Pod\": " + TestPod{"p", -1}.json() + ", \"NodeNames\": []}",
        "{\"Pod\": " + TestPod{"p"}.on("n0").json() + ", \"NodeNames\": []}"}) {
    const HttpReply reply = rig.service.answer({"POST", "/extender/filter", {}, body});
    EXPECT_EQ(reply.status, 200);
    EXPECT_TRUE(json_at(reply.body, "Error").starts_with(kRefusalMark)) << body;
  }
  EXPECT_TRUE(rig.mirror.cluster().pods().empty());
  rig.mirror.set_synced(Resource::kPods, false);
  EXPECT_EQ(rig.filter_error({"p"}, "n0"), "resource-query: not in sync with the API server");
}

}  // namespace
}  // namespace rq::test
