#include "kube/manifest.hpp"

#include <gtest/gtest.h>

#include "kube/nodes.hpp"
#include "t/kubernetes/yaml.hpp"

namespace rq::test {
namespace {

struct Case {
  std::string given;
  std::string expected;
};

const Graph& labelled_cluster() {
  static const Graph graph = [] {
    const std::string room = "cpu: 8, memory: 8Gi, pods: 9, nvidia.com/gpu: 1, hugepages-2Mi: 2Gi";
    const auto tainted = [&](Text name, Text taint) {
      return node(name, room, "", "taints: [{key: t, " + taint + "}]");
    };
    Warnings none;
    return kube::read_cluster(
        {"nodes", node("a", room, "disk: ssd, gen: '3'") + node("b", room, "disk: hdd, gen: '10'") +
                      node("c", room, "gen: new") +
                      node("cordon", room, "", "unschedulable: true") +
                      tainted("evict", "effect: NoExecute") +
                      tainted("hard", "value: v, effect: NoSchedule") +
                      tainted("soft", "effect: PreferNoSchedule")},
        {}, none);
  }();
  return graph;
}

Request request_of(Text manifest) {
  return kube::read_manifest(Document::parse({"m", manifest}), std::make_shared<kube::Catalog>(),
                             labelled_cluster())
      .request;
}

/// "head 1 [1 cpu]; small 0-4 [...]", or the error.
std::string sets_of(Text manifest) {
  try {
    std::string text;
    for (const Entry& slot : request_of(manifest).resources) {
      text += (text.empty() ? "" : "; ") + slot.label + (slot.is_optional ? " 0 or " : " ") +
              slot.count.text();
      for (const Entry& member : slot.with) {
        if (member.type != "pods") text += " " + kube::amount_text(member.count.min(), member.unit);
      }
    }
    return text;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string nodes_for(Text manifest) {
  const Graph& graph = labelled_cluster();
  const Request request = request_of(manifest);
  std::string names;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode || !request.resources[0].constraint->admits(graph, v)) continue;
    names += (names.empty() ? "" : " ") + graph.name(v);
  }
  return names;
}

std::string warnings_of(Text manifest) {
  std::string text;
  const Request request = request_of(manifest);
  for (const std::string& warning : request.warnings) text += warning + '\n';
  for (const std::string& doubt : request.doubts) text += "unknown: " + doubt + '\n';
  return text;
}

void expect_within(Text text, const Case& c) {
  EXPECT_NE(text.find(c.expected), std::string::npos) << c.given << "\ngave: " << text;
}

TEST(Quantity, IsExactAndRoundsUp) {
  const std::pair<const char*, Amount> cases[] = {{"2", 2000},
                                                  {"250m", 250},
                                                  {"3.", 3000},
                                                  {".25", 250},
                                                  {"+004", 4000},
                                                  {" 2k ", 2'000'000},
                                                  {"2E3", 2'000'000},
                                                  {"5e-2", 50},
                                                  {"0.2m", 1},
                                                  {"7n", 1},
                                                  {"2001u", 3},
                                                  {"1.3Ki", 1'331'200},
                                                  {"Mi", 0},
                                                  {"-0", 0},
                                                  {"2E", kUnbounded},
                                                  {"1e99999999999", kUnbounded},
                                                  {"0e99999999999", 0},
                                                  {"1e-99999999999", 1},
                                                  {"9007199254740.993", 9'007'199'254'740'993}};
  for (const auto& [text, thousandths] : cases) {
    EXPECT_EQ(kube::Quantity::parse(text).thousandths(), thousandths) << text;
  }
  EXPECT_EQ(kube::Quantity::parse("2.3Gi").whole(), 2'469'606'196);
  EXPECT_EQ(kube::Quantity::parse("9Ei"), kube::Quantity::of(kUnbounded));
  EXPECT_GT(kube::Quantity::parse("20E"), kube::Quantity::of(kUnbounded));
  for (const char* text : {"", "2K", "2mi", "2MB", "2e", "2e.5", "2e2k", "2 Mi", "0x2", "-2m"}) {
    EXPECT_THROW(kube::Quantity::parse(text), Error) << text;
  }
}

TEST(Quantity, IsWrittenAsAUserWould) {
  EXPECT_EQ(kube::amount_text(1500, "mCPU"), "1500m");
  EXPECT_EQ(kube::amount_text(200'000'000'000, "B"), "200G");
  EXPECT_EQ(kube::amount_text((Amount{4} << 30) + 1, "B"), "4294967297");
  EXPECT_EQ(kube::rough_amount_text((Amount{4} << 30) - 1, "B"), "3.99Gi");
  EXPECT_EQ(kube::rough_amount_text(Amount{1536} << 20, "B"), "1536Mi");
}

TEST(Manifest, RequestsWhatTheSchedulerCounts) {
  const auto cpu = [](Text amount) { return "resources: {requests: {cpu: " + amount + "}}"; };
  const std::string app = "containers: [{" + cpu("1") + "}]";
  const std::string sidecar = "{restartPolicy: Always, " + cpu("3") + "}";
  const std::string init = "{" + cpu("5") + "}";
  const Case cases[] = {
      {"containers: [{name: idle}]", ""},
      {"containers: [{" + cpu("1") + "}, {resources: {limits: {cpu: 500m}}}]", " 1500m"},
      {"containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 2, memory: 1Gi}}}]", " 1Gi"},
      {"containers: [{resources: {limits: {memory: 400m}}}, {resources: {limits: {memory: .4}}}]",
       " 1"},
      {app + ", initContainers: [" + init + ", {resources: {limits: {cpu: 6}}}]", " 6"},
      {app + ", initContainers: [" + sidecar + "]", " 4"},
      {app + ", initContainers: [" + sidecar + ", " + init + "]", " 8"},
      {app + ", initContainers: [" + init + ", " + sidecar + "]", " 5"},
      {app + ", overhead: {cpu: 100m}, " + cpu("3"), " 3100m"},
      {app + ", resources: {limits: {cpu: 4, memory: 2Gi}}", " 1 2Gi"},
      {asking("cpu: 1, hugepages-2Mi: 2Mi") + ", resources: {limits: {hugepages-2Mi: 8Mi}}",
       " 1 8Mi"},
  };
  for (const Case& c : cases) EXPECT_EQ(sets_of(pod(c.given)), "p 1" + c.expected) << c.given;
}

TEST(Manifest, TakesOverheadAndNodesFromItsRuntimeClass) {
  const std::string manifest =
      object("node.k8s.io/v1", "RuntimeClass", "name: vm",
             "overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {disk: ssd}}") +
      pod(asking("cpu: 1") + ", runtimeClassName: vm");
  EXPECT_EQ(sets_of(manifest), "p 1 1250m");
  EXPECT_EQ(nodes_for(manifest), "a");
}

TEST(Manifest, KeepsToTheNodesThatItMayUse) {
  const auto terms = [](Text list) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
           "{nodeSelectorTerms: [" +
           list + "]}}}";
  };
  const auto test = [](Text key, Text op, Text values) {
    return "[{key: " + key + ", operator: " + op + ", values: [" + values + "]}]";
  };
  const auto term = [&](Text key, Text op, Text values) {
    return "{matchExpressions: " + test(key, op, values) + "}";
  };
  const Case cases[] = {
      {"tolerations: []", "a b c soft"},
      {"tolerations: [{operator: Exists}]", "a b c cordon evict hard soft"},
      {"tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 0}]",
       "a b c evict soft"},
      {"tolerations: [{key: t}]", "a b c evict soft"},
      {"tolerations: [{key: t, value: v}]", "a b c hard soft"},
      {"tolerations: [{key: t, value: v, effect: NoExecute}]", "a b c soft"},
      {"tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]",
       "a b c cordon soft"},
      {"nodeSelector: {disk: ssd, gen: '3'}", "a"},
      {"nodeSelector: {disk: ''}", ""},
      {"nodeName: hard", "hard"},
      {terms(term("disk", "In", "ssd, hdd")), "a b"},
      {terms(term("disk", "NotIn", "ssd")), "b c soft"},
      {terms(term("disk", "DoesNotExist", "")), "c soft"},
      {terms(term("gen", "Exists", "")), "a b c"},
      {terms(term("gen", "Gt", "'3'")), "b"},
      {terms(term("gen", "Lt", "'10'")), "a"},
      {terms("{}"), ""},
      {terms("{}, " + term("gen", "Gt", "'3'") + ", " + term("disk", "In", "ssd")), "a b"},
      {"nodeSelector: {disk: hdd}, " + terms(term("gen", "Exists", "")), "b"},
      {terms("{matchExpressions: " + test("gen", "Exists", "") +
             ", matchFields: " + test("metadata.name", "NotIn", "b") + "}"),
       "a c"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(nodes_for(pod(asking("") + ", " + c.given)), c.expected) << c.given;
  }
}

TEST(Manifest, TakesOnTheFlavorOfItsQueue) {
  const auto under = [](Text flavor) {
    return nodes_for(kueue("ResourceFlavor", "f", flavor) + cluster_queue("q", "nominalQuota: 4") +
                     pod(asking("cpu: 1"), "labels: {kueue.x-k8s.io/queue-name: to-q}"));
  };
  EXPECT_EQ(under("nodeLabels: {disk: hdd}"), "b");
  EXPECT_EQ(under("tolerations: [{key: t, value: v}]"), "a b c hard soft");
  EXPECT_EQ(under("nodeTaints: [{key: spot, effect: NoSchedule}]"), "");
}

TEST(Manifest, CountsItsPods) {
  const std::string two = of_pods("cpu: 2");
  const auto deployment = [&](Text spec) {
    return object("apps/v1", "Deployment", "name: d", "spec: {" + spec + two + "}");
  };
  const auto ray = [](Text counts) {
    return ray_cluster(ray_groups(workers("w", counts, "cpu: 2")));
  };
  const auto whole_ray = [](Text label) {
    return ray_cluster(ray_groups(workers("w", "replicas: 4, minReplicas: 2", "cpu: 2")),
                       "labels: {" + label + ": q}");
  };
  const auto ray_job = [](Text spec) {
    return object("ray.io/v1", "RayJob", "name: r",
                  "spec: {rayClusterSpec: {" + ray_groups("") + "}, " + spec + "}");
  };
  const auto tasks = [&](Text quorum, Text of_b) {
    return object("batch.volcano.sh/v1alpha1", "Job", "name: v",
                  "spec: {" + quorum + "tasks: [{name: a, replicas: 1, " + two +
                      "}, {name: b, replicas: 4, " + of_b + two + "}]}");
  };
  const auto member = [](Text task) {
    return pod(asking("cpu: 2"), "name: " + task + ", annotations: {volcano.sh/task-spec: " + task +
                                     ", scheduling.k8s.io/group-name: g}");
  };
  const std::string members = member("x") + member("x") + member("y") + member("y");
  const Case cases[] = {
      {deployment(""), "d 1 2"},
      {deployment("replicas: 5, "), "d 1-5 2"},
      {job(two, "generateName: j-"), "j 1 2"},
      {job("parallelism: 6, completions: 4, " + two), "j 1-4 2"},
      {job("parallelism: 6, " + two, "name: j, labels: {kueue.x-k8s.io/queue-name: q}"), "j 6 2"},
      {ray("replicas: 4, minReplicas: 2"), "head 1 1; w 2-4 2 256Mi"},
      {ray("replicas: 9, minReplicas: 2, maxReplicas: 3"), "head 1 1; w 2-3 2 256Mi"},
      {ray("minReplicas: 2"), "head 1 1; w 2 2 256Mi"},
      {whole_ray("kueue.x-k8s.io/queue-name"), "head 1 1; w 4 2 256Mi"},
      {whole_ray("volcano.sh/queue-name"), "head 1 1; w 4 2 256Mi"},
      {ray("replicas: 3"), "head 1 1; w 0 or 1-3 2 256Mi"},
      {ray("replicas: 3, minReplicas: 1, numOfHosts: 4"), "head 1 1; w 4-12:4 2 256Mi"},
      {ray("replicas: 3, minReplicas: 3, suspend: true"), "head 1 1"},
      {ray_cluster("enableInTreeAutoscaling: true, " + ray_groups("")), "head 1 1500m 512Mi"},
      {ray_cluster("enableInTreeAutoscaling: true, autoscalerOptions: {resources: {limits: "
                   "{cpu: 2}}}, " +
                   ray_groups("")),
       "head 1 3"},
      {ray_job(""), "head 1 1; submitter 1 500m 200Mi"},
      {ray_job("submitterPodTemplate: {spec: {" + asking("cpu: 2") + "}}"),
       "head 1 1; submitter 1 2"},
      {ray_job("submissionMode: SidecarMode"), "head 1 1500m 200Mi"},
      {ray_job("submissionMode: HTTPMode"), "head 1 1"},
      {ray_job("clusterSelector: {ray.io/cluster: c}"), "submitter 1 500m 200Mi"},
      {tasks("", ""), "a 1 2; b 4 2"},
      {tasks("minAvailable: 3, ", ""), "a 1 2; b 2-4 2"},
      {tasks("minAvailable: 4, ", "minAvailable: 2, "), "a 1 2; b 3-4 2"},
      {volcano("PodGroup", "g", "minMember: 3") + members, "x 2 2; y 1-2 2"},
      {volcano("PodGroup", "g", "minMember: 3, minTaskMember: {y: 2}") + members, "x 1-2 2; y 2 2"},
      {object("v1", "Service", "name: s", "spec: {}") + deployment(""), "d 1 2"},
  };
  for (const Case& c : cases) EXPECT_EQ(sets_of(c.given), c.expected) << c.given;
}

TEST(Manifest, KeepsThePodGroupsOfNamespacesApart) {
  const auto gang = [](Text name_space, Text quorum) {
    return object("scheduling.volcano.sh/v1beta1", "PodGroup", "name: g, namespace: " + name_space,
                  "spec: {minMember: " + quorum + "}") +
           job("parallelism: 4, template: {metadata: {annotations: "
               "{scheduling.k8s.io/group-name: g}}, spec: {" +
                   cpus("1") + "}}",
               "name: j, namespace: " + name_space);
  };
  const Request request = request_of(gang("x", "2") + gang("z", "3"));
  ASSERT_EQ(request.resources.size(), 2U);
  EXPECT_EQ(request.resources[0].count.min(), 2);
  EXPECT_EQ(request.resources[1].count.min(), 3);
  EXPECT_EQ(request.warnings, Warnings());
}

TEST(Manifest, HasAPriority) {
  const std::string classes =
      priority_class("usual", "value: 5, globalDefault: true") +
      priority_class("other", "value: 6, globalDefault: true") +
      priority_class("polite", "value: 70, preemptionPolicy: Never") +
      object("kueue.x-k8s.io/v1beta1", "WorkloadPriorityClass", "name: w", "value: 800");
  const std::string polite = asking("") + ", priorityClassName: polite";
  const Case cases[] = {
      {pod(asking("")), "5"},
      {priority_class("usual", "value: 5") + pod(asking("")), "6"},
      {priority_class("usual", "value: 9, globalDefault: true") + pod(asking("")), "6"},
      {pod(polite), "70 never"},
      {pod(polite, "labels: {kueue.x-k8s.io/priority-class: w}"), "800"},
      {pod(asking("") + ", priorityClassName: system-node-critical"), "2000001000"},
      {ray_cluster(ray_groups(""), "labels: {ray.io/priority-class-name: other}"), "6"},
  };
  for (const Case& c : cases) {
    const Request request = request_of(classes + c.given);
    EXPECT_EQ(request.priority + (request.may_preempt ? "" : " never"), c.expected) << c.given;
  }
}

TEST(Manifest, IsRefusedWhereTheApiServerWouldRefuseIt) {
  const auto with = [](Text resources) {
    return pod("containers: [{resources: {" + resources + "}}]");
  };
  const Case cases[] = {
      {with("requests: {memory: 1GB}"), "m:1: '1GB' is not a quantity"},
      {with("requests: {cpu: 2}, limits: {cpu: 1}"), "above its limit"},
      {with("requests: {nvidia.com/gpu: 1}"), "needs a limit that equals it"},
      {with("limits: {nvidia.com/gpu: 0.5}"), "a whole number"},
      {with("limits: {gpu: 1}"), "needs a domain"},
      {with("request: {cpu: 1}"), "requests"},
      {pod(asking("cpu: 2") + ", resources: {requests: {cpu: 1}}"), "less than its containers"},
      {pod(asking("") + ", resources: {limits: {nvidia.com/gpu: 1}}"), "but not 'nvidia.com/gpu'"},
      {pod(asking("") + ", tolerations: [{key: t, operator: Gt}]"), "'Gt'"},
      {pod("containers: []"), "needs a container"},
      {priority_class("a", "value: 1") + pod(asking("") + ", priorityClassName: b"),
       "m:2: unknown"},
      {priority_class("a", "value: 1000000001") + pod(asking("")), "at most 1000000000"},
      {job("parallelism: 0, " + of_pods("")), "asks for no pods"},
      {ray_cluster(ray_groups(workers("w", "minReplicas: 2, maxReplicas: 1", ""))), "is above"},
      {volcano("Queue", "q", ""), "go to --objects"},
  };
  for (const Case& c : cases) expect_within(sets_of(c.given), c);
}

TEST(Manifest, NamesWhatBindsAndIsNotModelled) {
  const auto with = [](Text spec) { return pod(asking("cpu: 1") + ", " + spec); };

  const std::string elastic = ray_groups(workers("w", "replicas: 2, minReplicas: 1", ""));
  const Case cases[] = {
      {with("volumes: [{iscsi: {lun: 1}}]"), "unknown: m:1: a volume's iscsi is not"},
      {with("schedulingGroup: {podGroupName: g}"), "unknown: m:1: schedulingGroup is not"},
      {with(spread("x", "zone", "matchLabelKeys: [jobset.sigs.k8s.io/job-index], ") + "os: {}"),
       "unknown: m:1: a rule on each pod's own"},
      {pod(asking(""), "annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: zone}"),
       "unknown: m:1: alpha.jobset"},
      {with("schedulingGates: [{name: g}]"), "schedulingGates"},
      {with("schedulerName: mine"), "schedulerName 'mine'"},
      {with("runtimeClassName: vm"), "unknown: m:1: the RuntimeClass 'vm' was not given"},
      {with("nodeSelecter: {a: b}"), "'nodeSelector'"},
      {pod(asking("example.com/fpga: 1")), "no node has 'example.com/fpga'"},
      {job("suspend: true, " + of_pods("")), "suspend"},
      {object("ray.io/v1", "RayJob", "",
              "spec: {rayClusterSpec: {suspend: true, " + elastic + "}}"),
       "suspend"},

      {volcano("PodGroup", "g", "minResources: {cpu: 1}"), "only its totals"},

  };
  for (const Case& c : cases) expect_within(warnings_of(c.given), c);
  EXPECT_EQ(warnings_of(with("topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}], "
                             "volumes: [{emptyDir: {}}], schedulerName: volcano")),
            "");
}

}  // namespace
}  // namespace rq::test
