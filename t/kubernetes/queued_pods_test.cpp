// The queues and replays judge a node as `match` does.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "t/support/program.hpp"

namespace rq::test {
namespace {

using testing::HasSubstr;

std::string node_with(std::string_view name, int cpus, std::string_view spec = "") {
  return fmt::format(
      "--- {{kind: Node, apiVersion: v1, metadata: {{name: {}, labels: {{zone: a}}}}, spec: {{{}}},"
      " status: {{allocatable: {{cpu: {}, memory: 8Gi, pods: 9}}}}}}\n",
      name, spec, cpus);
}

std::string pod_file(std::string_view name, int cpus, std::string_view spec = "") {
  return scratch_file(
      name, fmt::format("{{kind: Pod, apiVersion: v1, metadata: {{name: {}}}, spec: {{containers: "
                        "[{{name: c, resources: {{requests: {{cpu: {}}}}}}}], {}}}}}",
                        name, cpus, spec));
}

std::string on_nodes(const std::string& nodes, const std::string& options,
                     const std::string& commands) {
  const Outcome outcome =
      run_program("-L " + scratch_file("nodes", nodes) + " " + options, commands);
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("ERROR")));
  return outcome.out;
}

TEST(QueuedPods, StartBesideAnOverdrawnNode) {
  EXPECT_THAT(on_nodes(node_with("a", 2) + node_with("b", 4),
                       "--pods " + pod_file("big", 3, "nodeName: a"), "submit " + pod_file("p", 4)),
              HasSubstr("job 2 started"));
}

TEST(QueuedPods, LoseAReservationOnANodeThatNoLongerSuitsThem) {
  const std::string submit =
      "submit " + pod_file("p", 4, "nodeSelector: {zone: a}") + " --runtime 9\n";
  for (const std::string policy : {"easy", "conservative"}) {
    const std::string queues =
        scratch_file("queues", "queues: [{name: q, policy: " + policy + "}]");
    EXPECT_THAT(on_nodes(node_with("a", 4), "--queues " + queues,
                         submit + submit + "set-property a zone=b; advance --idle"),
                HasSubstr("t=9: 0 running, 1 waiting"));
  }
}

TEST(ReplayedJobs, KeepOffCordonedAndTaintedNodes) {
  const std::string replay = "replay --json " + scratch_file("trace", "submit,run,cpus\n0,10,2\n");
  EXPECT_THAT(on_nodes(node_with("a", 4), "", replay), HasSubstr(R"("completed": 1)"));
  for (const char* const spec : {"unschedulable: true", "taints: [{key: k, effect: NoSchedule}]"}) {
    EXPECT_THAT(on_nodes(node_with("a", 4, spec), "", replay), HasSubstr(R"("completed": 0)"));
  }
}

}  // namespace
}  // namespace rq::test
