// The copy of a cluster, as its watches keep it up.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "t/service/rig.hpp"

namespace rq::test {
namespace {

TEST(Mirror, BooksWhatKubernetesCounts) {
  Rig rig({4, 4});
  TestPod pod = TestPod{"p", 3}.on("n0");
  const auto used_after = [&](const TestPod& version) {
    return rig.show({version}), rig.cpus_used();
  };
  EXPECT_EQ(used_after(pod), 3);
  pod.cpus = 5;
  EXPECT_EQ(used_after(pod), 5) << "resized, and overdrawing its node";
  EXPECT_EQ(rig.filter({"other", 4}), "n1");
  rig.show({{"other", 4}}, "DELETED");
  pod.metadata = R"("deletionTimestamp": "2026-01-01T00:00:00Z",)";
  EXPECT_EQ(used_after(pod), 5);
  pod.status = R"({"phase": "Failed"})";
  EXPECT_EQ(used_after(pod), 0);
  const TestPod nominee{.name = "q", .cpus = 4, .status = R"({"nominatedNodeName": "n1"})"};
  EXPECT_EQ(used_after(nominee), 4);
  EXPECT_EQ(rig.filter(nominee, "n1"), "n1");
  EXPECT_EQ(used_after(TestPod{"bad", -1}.on("n0")), 4);
  EXPECT_TRUE(mentions(rig.logged, "'bad' is passed over")) << rig.logged;
}

TEST(Mirror, KeepsPodsAndJobsAsNodesComeAndGo) {
  Rig rig({});
  rig.show({TestPod{"early", 1}.on("n1")});
  EXPECT_EQ(rig.filter({"p", 1}, "n0"),
            "the pod does not fit beside those that are booked: no node has 'core'");
  rig.nodes.read_events(event_json("ADDED", node_json("n1", 4)));
  const std::string id = json_at(rig.post("/v1/match", TestPod{"job", 2}.json()), "id");
  rig.nodes.read_events(event_json("ADDED", node_json("n0", 1)) +
                        event_json("MODIFIED", node_json("n1", 4, R"("zone": "z")")));
  EXPECT_EQ(rig.cpus_used(), 3);
  EXPECT_EQ(rig.get("/v1/status", "jobs/0/nodes"), "n1");
  EXPECT_EQ(rig.get("/v1/status", "jobs/0/id"), id);
  EXPECT_EQ(json_at(rig.post("/v1/explain", TestPod{"big", 4}.json()), "pods_in_the_way"),
            "ns/early");
  const std::string pods_job = std::to_string(rig.mirror.cluster().find("uid-early")->job);
  EXPECT_EQ(rig.service.answer({"POST", "/v1/cancel", {{"id", pods_job}}}).status, 404);

  rig.nodes.read_events(event_json("DELETED", node_json("n1", 4)));
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_EQ(rig.get("/v1/status", "jobs/0"), "absent");
}

TEST(Mirror, ExplainSaysEachTimeWhatItsVerdictLeavesOut) {
  Rig rig({4});
  const std::string deployment =
      "{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3, template: {spec: "
      "{schedulerName: mine, containers: [{resources: {requests: {cpu: 2}}}]}}}}";
  for (int turn = 0; turn < 2; ++turn) {
    const std::string reply = rig.post("/v1/explain", deployment);
    EXPECT_EQ(json_at(reply, "fits"), "now");
    EXPECT_TRUE(mentions(json_at(reply, "warnings/0"), "schedulerName")) << reply;
    EXPECT_TRUE(mentions(json_at(reply, "warnings/1"), "room for 2 of its 3 pods")) << reply;
  }
}

}  // namespace
}  // namespace rq::test
