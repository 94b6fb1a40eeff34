// The pods of each kind of workload.
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

/// "head: 1 pod of 1 cpu, w: 1 to 2 pods of ...", as `explain` has them.
std::string pods_in(Text manifest) {
  return picked(session("", "explain a", {manifest}, three_nodes()), "; room for", "  ", ";");
}

std::string kind_of(Text version, Text kind, Text spec) {
  return object(version, kind, "name: w", "spec: {" + spec + "}");
}

std::string replicated_job(Text name, Text more, Text job_spec) {
  return "{name: " + name + ", " + more + "template: {spec: {" + job_spec + "}}}";
}

TEST(Workloads, HaveThePodsThatTheirControllersMake) {
  const std::string one = of_pods("cpu: 1");
  const std::string ray = ray_groups(workers("g", "replicas: 2, minReplicas: 1", "cpu: 100m"));
  const std::string ray_pods = "head: 1 pod of 1 cpu, g: 1 to 2 pods of 200m cpu and 256Mi memory";
  const std::string wrapped =
      "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 3, " + one + "}}";
  const std::pair<std::string, std::string> cases[] = {
      {kind_of("apps/v1", "DaemonSet",
               "template: {spec: {nodeSelector: {zone: a}, " + cpus("1") + "}}"),
       "w: 1 to 2 pods of 1 cpu"},
      {kind_of("batch/v1", "CronJob", "jobTemplate: {spec: {parallelism: 2, " + one + "}}"),
       "w: 1 to 2 pods of 1 cpu"},
      {kind_of("batch/v1", "CronJob",
               "jobTemplate: {metadata: {labels: {kueue.x-k8s.io/queue-name: default}}, spec: "
               "{parallelism: 2, " +
                   one + "}}"),
       "w: 2 pods of 1 cpu"},
      {kind_of("ray.io/v1", "RayService", "rayClusterConfig: {" + ray + "}"), ray_pods},
      {kind_of("ray.io/v1", "RayCronJob",
               "jobTemplate: {submissionMode: HTTPMode, rayClusterSpec: {" + ray + "}}"),
       ray_pods},
      {kind_of(
           "jobset.x-k8s.io/v1alpha2", "JobSet",
           "replicatedJobs: [" + replicated_job("first", "", one) + ", " +
               replicated_job("then", "replicas: 2, dependsOn: [{name: first, status: Complete}], ",
                              "parallelism: 3, " + one) +
               "]"),
       "then: 6 pods of 1 cpu"},
      {kind_of("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
               "replicas: 2, leaderWorkerTemplate: {size: 3, leaderTemplate: {spec: {" + cpus("2") +
                   "}}, workerTemplate: {spec: {" + cpus("1") + "}}}"),
       "leader: 1 to 2 pods of 2 cpu, worker: 2 to 4 pods of 1 cpu"},
      {kind_of("kubeflow.org/v1", "PyTorchJob",
               "pytorchReplicaSpecs: {Master: {" + one + "}, Worker: {replicas: 2, " + one + "}}"),
       "master: 1 pod of 1 cpu, worker: 2 pods of 1 cpu and 10Mi memory"},
      {kind_of("kubeflow.org/v2beta1", "MPIJob",
               "mpiReplicaSpecs: {Launcher: {" + one + "}, Worker: {" + one + "}}"),
       "launcher: 1 pod of 1 cpu"},
      {kind_of("kubeflow.org/v1", "XGBoostJob",
               "xgbReplicaSpecs: {Worker: {replicas: 2, " + one + "}}"),
       "worker: 2 pods of 1 cpu"},
      {kind_of("workload.codeflare.dev/v1beta2", "AppWrapper",
               "components: [{template: " + wrapped + "}]"),
       "j: 3 pods of 1 cpu"},
      {kind_of("mcad.ibm.com/v1beta1", "AppWrapper",
               "resources: {GenericItems: [{generictemplate: " + wrapped + "}]}"),
       "j: 3 pods of 1 cpu"},
      {kind_of("workload.codeflare.dev/v1beta2", "AppWrapper",
               "components: [{podSets: [{path: 'template.spec.of[0].template', replicas: 2}], "
               "template: {apiVersion: x.org/v1, kind: Farm, spec: {of: [{" +
                   one + "}]}}}]"),
       "w: 2 pods of 1 cpu"}};
  for (const auto& [manifest, pods] : cases) EXPECT_EQ(pods_in(manifest), pods) << manifest;
}

TEST(Workloads, KubeflowsOperatorAddsAPortAndALaunchersInitContainer) {
  const std::string pods = "containers: [{name: c, resources: {requests: {cpu: 1}}}]";
  expect_has(checked(kind_of(
                 "kubeflow.org/v1", "TFJob",
                 "tfReplicaSpecs: {Worker: {replicas: 4, template: {spec: {hostNetwork: true, " +
                     pods + "}}}}")),
             "room for 3");
  expect_has(checked(kind_of("kubeflow.org/v1", "MPIJob",
                             "mpiReplicaSpecs: {Launcher: {template: {spec: {" + pods + "}}}}")),
             "ephemeral-storage");
}

TEST(Workloads, ASelectorOnALabelThatDiffersWithinASetIsUnknown) {
  expect_has(
      checked(kind_of(
          "leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
          "leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {containers: [{name: c}], "
          "affinity: "
          "{podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, "
          "labelSelector: {matchLabels: {leaderworkerset.sigs.k8s.io/worker-index: '0'}}}]}}}}}")),
      "unknown");
}

TEST(Workloads, ATrainJobIsItsRuntimeWithItsChanges) {
  const std::string runtime = kind_of("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime",
                                      "mlPolicy: {numNodes: 1}, template: {spec: {replicatedJobs: "
                                      "[{name: node, template: {metadata: {labels: "
                                      "{trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, "
                                      "spec: {template: {spec: {containers: [{name: node, "
                                      "resources: {requests: {cpu: 1, memory: 1Gi}}}]}}}}}]}}");
  const std::string train = kind_of(
      "trainer.kubeflow.org/v1alpha1", "TrainJob",
      "runtimeRef: {name: w}, trainer: {numNodes: 2, resourcesPerNode: {requests: {cpu: 2}}}, "
      "runtimePatches: "
      "[{trainingRuntimeSpec: {template: {spec: {replicatedJobs: [" +
          replicated_job("node", "", "template: {spec: {nodeSelector: {zone: b}}}") + "]}}}}]");
  EXPECT_EQ(pods_in(runtime + train), "node: 2 pods of 2 cpu and 1Gi memory");
  EXPECT_EQ(candidates_of(train, runtime), "b1");
  expect_has(checked(train),
             "default/w: unknown; a:1: the ClusterTrainingRuntime 'w' was not loaded");
}

TEST(Workloads, ADaemonSetNeedsRoomOnEachNode) {
  const std::string daemon = kind_of("apps/v1", "DaemonSet", of_pods("cpu: 1"));
  const std::string cordoned = node("c", "cpu: 1, pods: 9", "", "unschedulable: true");
  EXPECT_EQ(checked(daemon, cordoned), "default/w: 4 of 4 pods");
  expect_has(checked(daemon, running("full", "a2", "cpu: 4")),
             "2 of 3 pods; 1 finds no node (2 with its pod already, 1 short of cpu");
}

TEST(Workloads, AnyMixOfTasksMeetsAQuorum) {
  const auto task = [](Text name, Text limits) {
    return "{name: " + name + ", replicas: 9, minAvailable: 0, " + of_pods(limits) + "}";
  };
  const auto needing = [&](Text pods) {
    return kind_of("batch.volcano.sh/v1alpha1", "Job",
                   "minAvailable: " + pods + ", tasks: [" + task("cpu", "cpu: 4") + ", " +
                       task("memory", "memory: 8Gi") + "]");
  };
  expect_has(on_three("", "explain a", {needing("6")}), "a: fits now");
  expect_has(on_three("", "explain a", {needing("7")}), "a: can never fit");
}

TEST(Workloads, ARayGroupGrowsFromZero) {
  const std::string idle =
      ray_cluster(ray_groups(workers("w", "replicas: 0, maxReplicas: 4", "cpu: 1")));
  expect_has(on_three("", "submit a; stat", {idle}), "Use of pods: 1 of");
  expect_has(on_three("", "submit a; resize 1 +3 --slot w; stat", {idle}), "Use of pods: 4 of");
  expect_has(on_three("", "submit a; resize 1 5 --slot w", {idle}), "cannot be resized to 5");
}

TEST(Workloads, AnUnknownKindIsNamedUnlessItIsKnownToMakeNoPods) {
  const std::string farm = kind_of("x.org/v1", "Farm", "machines: 9");
  expect_has(on_three("", "explain a", {pod(cpus("1")) + farm}),
             "a: unknown   a:2: the kind 'x.org/Farm', which may make pods, is not modelled");
  expect_has(on_three("", "explain a", {farm}), "a: unknown");
  expect_has(checked(kind_of("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", "template: {}")),
             "none of the objects makes pods");
  expect_has(on_three("", "explain a", {pod(cpus("5")) + farm}), "a: can never fit");
  EXPECT_EQ(checked(pod(cpus("1")) + kind_of("v1", "Service", "ports: []") +
                    kind_of("networking.k8s.io/v1", "Ingress", "rules: []")),
            "default/p: 1 of 1 pod");
}

TEST(Workloads, WithMorePodsThanCanBeCountedAreRefused) {
  const std::string huge = replicated_job("j", "replicas: 2147483647, ",
                                          "parallelism: 2147483647, " + of_pods("cpu: 1"));
  expect_has(
      checked(kind_of("jobset.x-k8s.io/v1alpha2", "JobSet", "replicatedJobs: [" + huge + "]")),
      "a:1: a template can make at most 1000000000000 pods");
}

TEST(Workloads, AreReadAsKubectlReadsYaml) {
  EXPECT_EQ(
      pods_in(kind_of("apps/v1", "Deployment", "replicas: 0b11, " + of_pods("memory: 1_000_000"))),
      "w: 1 to 3 pods of 1M memory");
}

}  // namespace
}  // namespace rq::test
