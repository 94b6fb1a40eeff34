#include "t/kubernetes/yaml.hpp"
#include "t/replay/asking.hpp"

namespace rq::test {
namespace {

/// On nodes of 4 cpus that start in a minute. ray.yaml is a head and 2 workers, of 1 cpu each.
Outcome replay_timeline(Text timeline, Text manifest = "", Text group = "max: 3, nodes: 1") {
  return ask(
      "replay t.yaml --queues g.yaml --json",
      {{"t.yaml", timeline},
       {"m.yaml", manifest},
       {"g.yaml", "node-groups: [{name: g, cores: 4, memory: 8Gi, start-up: 1m, " + group + "}]"},
       {"ray.yaml", ray_cluster(ray_groups(
                        workers("w", "replicas: 2, minReplicas: 1, maxReplicas: 6", "cpu: 1")))}});
}

TEST(Timelines, GrowShrinkAndDelete) {
  const Outcome outcome = replay_timeline(R"(timeline:
  - {apply: ray.yaml}
  - {resize: ray, by: 9, at: 95}
  - {resize: ray, to: 1, at: 15m}
  - {delete: ray, at: 1h}
  - {apply: ray.yaml, at: 90m, run: 100}
until: 2h)");
  const JsonAnswer answer(outcome);
  EXPECT_EQ(answer.changes_of("created"), "0:3 95:7 5400:10");
  EXPECT_EQ(answer.changes_of("running"), "0:3 95:4 160:7 900:2 3600:0 5460:3 5560:0");
  EXPECT_EQ(answer.changes_of("nodes"), "0:1 160:2 1500:1 4200:0 5460:1 6160:0");
  EXPECT_TRUE(
      has(outcome.out, "t.yaml:3: at 95 s the bounds of 'w' hold it at 6 pods, and not 11"));
}

TEST(Timelines, AGangWaitsForAllItsNodes) {
  const auto running = [](Text gang) {
    const std::string timeline = "timeline: [{apply: m.yaml, gang: " + gang + "}]";
    const std::string six = workers("w", "replicas: 5, minReplicas: 5, maxReplicas: 5", "cpu: 1");
    return JsonAnswer(replay_timeline(timeline, ray_cluster(ray_groups(six))))
        .changes_of("running");
  };
  EXPECT_EQ(running("false"), "0:4 60:6");
  EXPECT_EQ(running("true"), "0:0 60:6");
}

TEST(Timelines, PodsKeepTheirRulesOnNewNodes) {
  const std::string once = "timeline: [{apply: m.yaml}]";
  const std::string host = "kubernetes.io/hostname";
  const JsonAnswer kept_apart(
      replay_timeline(once, deployment("a", 4, apart("a", host) + cpus("1"))));
  EXPECT_EQ(kept_apart.changes_of("running"), "0:1 60:3");
  EXPECT_EQ(kept_apart.figure("unfinished"), 1);
  // A node that is not there yet is no empty domain.
  const JsonAnswer even(replay_timeline(once, deployment("a", 4, spread("a", host) + cpus("1"))));
  EXPECT_EQ(even.changes_of("running"), "0:4");
  EXPECT_EQ(even.changes_of("nodes"), "0:1");

  const std::string gpus = "max: 3, gpus: 1, taints: ['gpu:NoSchedule']";
  const std::string one = asking("nvidia.com/gpu: 1");
  EXPECT_EQ(JsonAnswer(replay_timeline(once, deployment("a", 2, one), gpus)).figure("rejected"), 2);
  const std::string tolerant = "tolerations: [{key: gpu, operator: Exists}], " + one;
  EXPECT_EQ(
      JsonAnswer(replay_timeline(once, deployment("a", 2, tolerant), gpus)).changes_of("nodes"),
      "0:0 60:2");
}

TEST(Timelines, AreToldByTheirFirstKey) {
  for (const std::string text : {"# a\n---\n\nuntil: 1h\ntimeline: [{apply: ray.yaml}]",
                                 "{\n \"timeline\" : [{\"apply\": \"ray.yaml\"}]}"}) {
    EXPECT_EQ(JsonAnswer(replay_timeline(text)).figure("completed"), 3);
  }
  const Outcome table = replay_timeline("name,submit,run\ntimeline: one,0,5\n");
  EXPECT_EQ(JsonAnswer(table)["trace"].at("format").text(), "csv");
}

TEST(Timelines, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"{aply: ray.yaml}", "an event needs `apply`, `resize` or `delete`"},
      {"{apply: none.yaml}", "none.yaml"},
      {"{apply: g.yaml}", "g.yaml holds no Kubernetes object"},
      {"{apply: ray.yaml}", "'ray' is there already"},
      {"{resize: rey, by: 1}", "nothing is named 'rey' at 0 s; did you mean 'ray'?"},
      {"{resize: ray}", "a resize has either `by` or `to`"},
      {"{resize: ray, by: 1, slot: x}", "unknown slot 'x'"},
      {"{apply: ray.yaml, every: 1s}", "'times'"},
      {"{apply: ray.yaml, times: 1000000}", "a timeline can have at most 1000000 events"},
      {"{apply: ray.yaml, every: 300d, times: 1000}", "it goes on for over a hundred years"}};
  for (const auto& [event, fault] : cases) {
    const Outcome outcome = replay_timeline("timeline:\n- {apply: ray.yaml}\n- " + event);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(has(outcome.err, "t.yaml:3: "));
    EXPECT_TRUE(has(outcome.err, fault));
  }
}

}  // namespace
}  // namespace rq::test
