#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <random>

#include "sim/fleet_figures.hpp"
#include "t/kubernetes/yaml.hpp"
#include "t/replay/asking.hpp"

namespace rq::test {
namespace {

struct Experiment {
  int number;
  /// By then.
  Amount (*created)(Time);
  /// When the second node is ordered, and each one after it.
  std::vector<Time> orders;
  double seconds_waited;
};

// A node holds 16 pods, so one is ordered when pod 17, 33 and so on is made, and is ready 90 s
// later.
TEST(KubeRay, ExperimentsGiveTheCountsThatFollowFromTheirArithmetic) {
  const Experiment experiments[] = {
      // Each new node is awaited by five pods, for 90, 70, 50, 30 and 10 s.
      {1,
       [](Time t) { return std::min<Amount>(t / 20 + 1, 150); },
       {320, 640, 960, 1280, 1600, 1920, 2240, 2560, 2880},
       9 * 250},
      // The pods beyond the room wait for 90 s, and those of the next minute for 30 s.
      {2,
       [](Time t) { return std::min<Amount>(1 + 5 * (t / 60), 150); },
       {240, 420, 600, 780, 960, 1200, 1380, 1560, 1740},
       (5 + 4 + 3 + 2 + 1 + 5 + 4 + 3 + 2) * 90 + (8 * 5 + 4) * 30},
      {3,
       [](Time t) { return std::min<Amount>(5 + 5 * (t / 60), 150); },
       {180, 360, 540, 720, 960, 1140, 1320, 1500, 1680},
       (4 + 3 + 2 + 1 + 5 + 4 + 3 + 2 + 1) * 90 + 9 * 5 * 30}};
  for (const Experiment& experiment : experiments) {
    SCOPED_TRACE(experiment.number);
    const JsonAnswer answer(
        run_program(fmt::format("-e 'replay data/kuberay/experiment-{}.yaml --json "
                                "--queues data/kuberay/node-group.yaml'",
                                experiment.number)));
    const auto nodes_ordered_by = [&](Time t) {
      return 1 + std::ranges::count_if(experiment.orders, [&](Time order) { return order <= t; });
    };
    const auto censuses = answer["over_time"].items();
    std::size_t at = 0;
    for (Time t = 0; t < 3600; t += 5) {
      while (at + 1 < censuses.size() && censuses[at + 1].at("time").integer() <= t) ++at;
      const auto count = [&](std::string_view key) { return censuses[at].at(key).integer(); };
      const Amount nodes = nodes_ordered_by(t - 90);
      const Amount created = experiment.created(t);
      const Amount running = std::min(created, 16 * nodes);
      ASSERT_EQ(std::tuple(count("created"), count("running"), count("pending"), count("nodes"),
                           count("starting")),
                std::tuple(created, running, created - running, nodes, nodes_ordered_by(t) - nodes))
          << "at " << t;
    }
    double hours = 1;
    for (const Time order : experiment.orders) hours += static_cast<double>(3600 - order) / 3600;
    EXPECT_NEAR(answer.figure("node_hours"), hours, 1e-6);
    EXPECT_NEAR(answer.figure("cost"), 0.4 * hours, 1e-6);
    EXPECT_NEAR(answer.figure("mean_wait"), experiment.seconds_waited / 150, 1e-6);
    EXPECT_NEAR(answer.figure("mean_start_up_wait"), experiment.seconds_waited / 150, 1e-6);
    EXPECT_EQ(answer.figure("peak_nodes"), 10);
  }
}

/// The rules taken literally, second by second, for jobs that each take one whole node of two
/// cores. Of several idle nodes, a job takes the one that it took in `run`.
class LiteralAutoscaler {
 public:
  LiteralAutoscaler(const Trace& trace, const NodeGroupSpec& group, const AutoscalerSpec& rules,
                    const ScenarioRun& run)
      : trace_(trace), run_(run), group_(group), rules_(rules), nodes_(*group.most) {
    for (std::size_t node = 0; node < nodes_.size(); ++node) spare_.push_back(node);
    std::size_t next = 0;
    for (now_ = trace.jobs.front().submit; starts.size() < trace.jobs.size(); ++now_) {
      for (; next < trace.jobs.size() && trace.jobs[next].submit == now_; ++next) ++waiting_;

      start_jobs();
      if ((now_ - trace.jobs.front().submit) % rules.scan_interval == 0) scan();
      start_jobs();
    }
  }

  std::vector<double> starts;

 private:
  struct Node {
    Time ready = 0;
    Time busy_until = 0;
    std::optional<Time> unneeded_since = {};
  };

  void start_jobs() {
    for (; waiting_ > 0; --waiting_) {
      std::vector<std::size_t> idle = ordered_;
      std::erase_if(idle, [&](std::size_t node) { return !is_idle(node); });
      if (idle.empty()) return;
      const std::size_t taken = run_.jobs[starts.size()].lanes.ranges().at(0).first / 2;
      EXPECT_EQ(std::ranges::count(idle, taken), 1) << "at " << now_;
      nodes_[taken].busy_until = now_ + trace_.jobs[starts.size()].run;
      starts.push_back(static_cast<double>(now_));
    }
  }

  bool is_idle(std::size_t node) const {
    return nodes_[node].ready <= now_ && nodes_[node].busy_until <= now_;
  }

  void scan() {
    Amount lacking = waiting_;
    for (const std::size_t node : ordered_) lacking -= nodes_[node].ready > now_ ? 1 : 0;
    if (lacking <= 0 || spare_.empty()) return scale_down();
    for (; lacking > 0 && !spare_.empty(); --lacking, spare_.pop_front()) {
      ordered_.push_back(spare_.front());
      nodes_[spare_.front()] = {now_ + group_.start_up};
    }
    last_order_ = now_;
  }

  void scale_down() {
    for (const std::size_t node : std::vector(ordered_)) {
      std::optional<Time>& since = nodes_[node].unneeded_since;
      since = is_idle(node) ? std::optional(since.value_or(now_)) : std::nullopt;
    }

    std::vector<std::size_t> due(ordered_.rbegin(), ordered_.rend());
    std::erase_if(due, [&](std::size_t node) {
      const std::optional<Time> since = nodes_[node].unneeded_since;
      return !since || now_ < *since + rules_.unneeded_time ||
             now_ < last_order_ + rules_.delay_after_add;
    });
    std::ranges::stable_sort(due, {},
                             [&](std::size_t node) { return nodes_[node].unneeded_since; });
    due.resize(std::min<std::size_t>(due.size(), rules_.parallelism));
    for (const std::size_t node : due) {
      std::erase(ordered_, node);
      spare_.push_front(node);
    }
  }

  const Trace& trace_;
  const ScenarioRun& run_;
  const NodeGroupSpec& group_;
  const AutoscalerSpec& rules_;
  std::vector<Node> nodes_;
  std::deque<std::size_t> spare_;
  std::vector<std::size_t> ordered_;
  Amount waiting_ = 0;
  Time now_ = 0;
  Time last_order_ = 0;
};

TEST(Autoscaler, AgreesWithALiteralOneThatNeverSkipsAScan) {
  Amount removed = 0;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string jobs = "submit,run,cores\n";
    for (unsigned i = 0, time = 0; i < 25; ++i) {
      time += random() % 4 == 0 ? random() % 300 : random() % 8;
      jobs += fmt::format("{},{},2\n", time, 1 + random() % 90);
    }
    const Trace trace = trace_of(jobs);
    const Scenario scenario = scenario_of(
        fmt::format("node-groups: [{{name: g, cores: 2, max: {}, start-up: {}}}]\n"

                    "autoscaler: {{scan-interval: {}, unneeded-time: {}, delay-after-add: {}, "
                    "parallelism: {}}}",
                    1 + seed % 7, seed % 5 * 13, 1 + seed % 11, 1 + seed % 4 * 25, seed % 3 * 40,
                    1 + seed % 3),
        trace);
    const ScenarioRun run = run_scenario(trace, scenario, 1);
    const MachineSpec& machine = scenario.config.machine;
    std::vector<double> starts;
    for (const ScenarioRun::Job& job : run.jobs) starts.push_back(job.start);
    ASSERT_EQ(starts, LiteralAutoscaler(trace, machine.groups[0], machine.autoscaler, run).starts);
    removed += group_totals(trace, run)[0].removed;
  }
  EXPECT_GT(removed, 200);
}

TEST(Autoscaler, RunsEveryJobThatItAdmitsWithinTheGroupsBounds) {
  constexpr std::string_view kPolicies[] = {"fcfs", "best-effort", "easy", "conservative"};
  constexpr std::string_view kExpanders[] = {"least-waste", "most-pods", "least-nodes", "price",
                                             "random"};
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string jobs = "submit,run,cores,gpus\n";
    for (unsigned i = 0, time = 0; i < 20; ++i) {
      time += random() % 900;
      const unsigned cores = 1 + random() % (i % 5 == 0 ? 30 : 6);
      jobs += fmt::format("{},{},{},{}\n", time, 1 + random() % 900, cores, i % 7 == 0 ? 1 : 0);
    }
    const Trace trace = trace_of(jobs);
    const Scenario scenario = scenario_of(
        fmt::format(
            "node-groups: [{{name: a, cores: 4, min: 1, nodes: 2, max: 3, hourly-price: 1}},"
            " {{name: b, cores: 6, gpus: 1, max: 2, start-up: 15m, hourly-price: 3}}]\n"
            "autoscaler: {{expander: {}}}\nqueues: [{{name: q, policy: {}}}]",
            kExpanders[seed % 5], kPolicies[seed % 4]),
        trace);
    const ScenarioRun run = run_scenario(trace, scenario, seed, {.finds_causes = true});
    const Metrics all = summarize(trace, run).overall;
    EXPECT_EQ(all["unfinished"], 0);
    EXPECT_LE(all["mean_start_up_wait"], all["mean_wait"]);
    EXPECT_LE(all["use_core"], 1);
    const std::vector<GroupTotals> groups = group_totals(trace, run);
    EXPECT_LE(groups[0].peak, 3);
    EXPECT_GE(groups[0].last, 1);
    EXPECT_LE(groups[1].peak, 2);
    for (std::size_t job = 0; job < run.jobs.size(); ++job) {
      if (trace.demands[trace.jobs[job].demand].cores() <= 24) continue;
      EXPECT_EQ(run.jobs[job].state, JobOutcome::State::kRejected);
    }
  }
}

/// "small:4 large:0": what each group gains for four jobs of 2 cores that come at once.
std::string added_under(const std::string& expander, const std::string& large = "max: 9") {
  const Trace trace = trace_of("submit,run,cores\n0,9,2\n0,9,2\n0,9,2\n0,9,2\n");
  const ScenarioRun run = run_scenario(
      trace,
      scenario_of("node-groups: [{name: small, cores: 2, max: 3, hourly-price: 1, priority: 5}, "
                  "{name: large, cores: 12, " +
                      large + "}]\nautoscaler: {expander: " + expander + "}",
                  trace),
      1);
  const std::vector<GroupTotals> groups = group_totals(trace, run);
  return fmt::format("small:{} large:{}", groups[0].added, groups[1].added);
}

TEST(Autoscaler, ChoosesByItsExpanders) {
  // The small group can take three of the jobs, and the next scan orders a node for the fourth.
  EXPECT_EQ(added_under("least-waste"), "small:3 large:1");
  EXPECT_EQ(added_under("most-pods"), "small:0 large:1");
  EXPECT_EQ(added_under("least-nodes"), "small:0 large:1");
  EXPECT_EQ(added_under("price", "max: 9, hourly-price: 3"), "small:0 large:1");
  EXPECT_EQ(added_under("price", "max: 9, hourly-price: 5"), "small:3 large:1");
  EXPECT_EQ(added_under("priority", "max: 9, priority: 6"), "small:0 large:1");
  EXPECT_EQ(added_under("[priority, least-waste]", "max: 9, priority: 5"), "small:3 large:1");
  EXPECT_EQ(added_under("[priority, most-pods]", "max: 9, priority: 5"), "small:0 large:1");
}

TEST(Autoscaler, AddsNothingForAJobThatItsQuotaHolds) {
  const Trace trace = trace_of("submit,run,cores\n0,500,2\n0,500,2\n");
  const Scenario scenario = scenario_of(
      "node-groups: [{name: g, cores: 2, max: 9}]\nqueues: [{name: q, quota: {core: 2}}]", trace);
  const ScenarioRun run = run_scenario(trace, scenario, 1);
  EXPECT_EQ(group_totals(trace, run)[0].added, 1);
  EXPECT_EQ(run.jobs[1].start, 620);
}

TEST(Autoscaler, UseAndIdlenessAreSharesOfTheNodesThatWereThere) {
  // One full node for 100 s, and then two, of which one is half full.
  const Trace trace = trace_of("submit,run,cores\n0,200,2\n0,100,1\n");
  const Scenario scenario =
      scenario_of("node-groups: [{name: g, cores: 2, nodes: 1, max: 2, start-up: 100}]", trace);
  const ScenarioRun run = run_scenario(trace, scenario, 1, {.finds_causes = true});
  const Metrics all = summarize(trace, run).overall;
  EXPECT_DOUBLE_EQ(all["use_core"], 500.0 / 600);
  EXPECT_EQ(all["idle_core"], 0);
  EXPECT_DOUBLE_EQ(break_down(trace, run, "size").groups.at(0)["use_core"], 100.0 / 600);
}

const std::string kPoolLabel = "cloud.google.com/gke-nodepool: pool";
const std::string kOwned = "ownerReferences: [{kind: ReplicaSet, name: r, controller: true}]";

/// For an hour, on two nodes of 4 cpus: n1 is half full and stays, and n2 has one more pod.
JsonAnswer beside_a_pod(Text metadata, Text spec = "", Text objects = "", Text cpu = "1") {
  const std::string cluster = node("n1", "cpu: 4, memory: 8Gi, pods: 9", kPoolLabel) +
                              node("n2", "cpu: 4, memory: 8Gi, pods: 9", kPoolLabel) +
                              pod(cpus("2") + ", nodeName: n1", "name: half") +
                              app_pod("a", spec + cpus(cpu) + ", nodeName: n2", metadata) + objects;
  return JsonAnswer(ask("replay t.yaml --queues g.yaml --json",
                        {{"cluster.yaml", cluster},
                         {"g.yaml", "node-groups: [{name: pool, max: 2}]"},
                         {"p.yaml", pod(cpus("1m") + ", nodeName: n1")},
                         {"t.yaml", "timeline: [{apply: p.yaml}]\nuntil: 1h"}},
                        "-L cluster.yaml"));
}

std::string kept_by(const JsonAnswer& answer) {
  const auto blockers = answer["kept"].members();
  if (blockers.empty()) return answer.changes_of("nodes");
  EXPECT_EQ(answer.changes_of("nodes"), "0:2");
  return std::string(blockers[0].key.text());
}

TEST(ScaleDown, DrainsALittleUsedNodeAfterTenMinutes) {
  const JsonAnswer answer = beside_a_pod("name: p, " + kOwned);
  EXPECT_EQ(answer.changes_of("nodes"), "0:2 600:1");
  EXPECT_EQ(answer.figure("moved"), 1);
  EXPECT_NEAR(answer.figure("node_hours"), 1 + 1.0 / 6, 1e-6);
  // Half is not below the threshold.
  EXPECT_EQ(kept_by(beside_a_pod("name: p, " + kOwned, "", "", "2")), "0:2");
  EXPECT_EQ(kept_by(beside_a_pod("name: p, " + kOwned, "nodeSelector: {no: such}, ")), "0:2");
}

TEST(ScaleDown, HeedsWhatBlocksARemoval) {
  const std::string owned = "name: p, " + kOwned;
  const std::string safe = ", annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict";
  const std::string scratch = "volumes: [{name: v, emptyDir: {}}], ";
  const auto budget = [](Text terms) {
    return object("policy/v1", "PodDisruptionBudget", "name: b",
                  "spec: {selector: {matchLabels: {app: a}}, " + terms + "}");
  };
  const std::string goes = "0:2 600:1";
  EXPECT_EQ(kept_by(beside_a_pod("name: p")), "a pod without a controller");
  EXPECT_EQ(kept_by(beside_a_pod("name: p" + safe + ": 'true'}")), goes);
  EXPECT_EQ(kept_by(beside_a_pod(owned + safe + ": 'false'}")), "a pod that is not safe-to-evict");
  EXPECT_EQ(kept_by(beside_a_pod(owned + ", namespace: kube-system")), "a kube-system pod");
  EXPECT_EQ(kept_by(beside_a_pod(owned, scratch)), "a pod with local storage");
  EXPECT_EQ(kept_by(beside_a_pod(owned + safe + "-local-volumes: v}", scratch)), goes);
  EXPECT_EQ(kept_by(beside_a_pod(owned, "volumes: [{name: v, emptyDir: {medium: Memory}}], ")),
            goes);
  EXPECT_EQ(kept_by(beside_a_pod(owned, "", budget("minAvailable: 1"))), "a disruption budget");
  EXPECT_EQ(kept_by(beside_a_pod(owned, "", budget("maxUnavailable: 1"))), goes);
}

TEST(NodeGroups, NewNodesHaveAllTheirModelsProperties) {
  const Graph machine = machine_of(contents_of("data/small.jgf.json"));
  const Trace trace = trace_of(
      "JobID|Submit|ElapsedRaw|ReqTRES|Constraints\n"
      "1|2024-03-01T00:00:00|9|cpu=4|accelerated\n2|2024-03-01T00:00:00|9|cpu=4|accelerated\n");
  const auto second_start = [&](const std::string& model) {
    const std::string groups = "node-groups: [{name: g, nodes: 1, like: " + model + "}]";
    return run_scenario(trace, scenario_of(groups, trace, {&machine}), 1).jobs[1].start;
  };
  EXPECT_EQ(second_start("node0"), 9);
  EXPECT_EQ(second_start("node1"), 0);
}

TEST(NodeGroups, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"[{name: g, like: nod0, max: 1}]", "2: the machine has no node or node pool 'nod0'; did"},
      {"[{name: g, cores: 2, min: 3, max: 2}]", "2: 'max' must be an integer from 3 to 100000"},
      {"[{name: g, cores: 2, max: 2, nodes: 3}]", "2: `nodes` is above `max`"},
      {"[{name: g, cores: 2, like: node0}]", "2: a node is `like` another or has `cores`, not"},
      {"[{name: g, memory: 2GB}]", "2: `memory` goes with `cores`"},
      {"[{name: g, cores: 2, price: $5}]", "2: 'price' must be a number"},
      {"[{name: g, cores: 2, taints: ['a:NoSchedule']}]", "2: `taints` need Kubernetes nodes"},
      {"[{name: g, members: 'node[0-5]'}]", "2: the machine has only 2 of the 6 nodes"},
      {"[{name: g, members: node0}, {name: h, members: node0}]", "2: the node 'node0' is in two"},
      {"[{name: g, cores: 1}, {name: g, cores: 1}]", "2: there is already a node group named 'g'"},
      {"[{name: g, cores: 1}]\nautoscaler: {expander: cheap}", "3: unknown expander 'cheap'"},
      {"[{name: g, cores: 1}]\nautoscaler: {scan-interval: 0}", "3: 'scan-interval' must be at"}};
  const Graph machine = machine_of(contents_of("data/small.jgf.json"));
  const Trace trace = trace_of("submit,run\n0,9\n");
  for (const auto& [groups, fault] : cases) {
    try {
      scenario_of("\nnode-groups: " + groups, trace, {&machine});
      ADD_FAILURE() << groups;
    } catch (const Error& error) {
      EXPECT_TRUE(has(error.what(), "s:" + fault));
    }
  }
}

}  // namespace
}  // namespace rq::test
