// Where one feature meets another: outside systems' queues beside node groups and plans.

#include <gtest/gtest.h>

#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

/// Twelve cpus, under a ClusterQueue with this quota that keeps them to the east.
std::string cluster_with_quota(const std::string& cpus) {
  std::string job = contents_of("data/kubernetes/job.yaml");
  scratch_file("six.yaml", job.replace(job.find("parallelism: 3"), 14, "parallelism: 6"));
  scratch_file("east.yaml", R"(
apiVersion: kueue.x-k8s.io/v1beta2
kind: List
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {name: east}
  spec: {nodeLabels: {topology.kubernetes.io/zone: east}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {name: experiments, namespace: default}
  spec: {clusterQueue: research}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: research}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
      - name: east
        resources: [{name: memory, nominalQuota: 400Gi}, {name: cpu, nominalQuota: )" +
                                cpus + "}]\n");
  return "-L data/kubernetes/nodes.yaml --pods data/kubernetes/pods.yaml --objects east.yaml "
         "--queues data/kubernetes/node-groups.yaml ";
}

TEST(QueuesAndGrowth, NoPlanIsFirmForWhatAQueueMayRefuse) {
  const std::string said = transcript(cluster_with_quota("2") + "-e 'plan six.yaml'");
  EXPECT_GT(occurrences(said, "is not asked about other nodes"), 0U) << said;
  EXPECT_TRUE(said.ends_with("status 3\n")) << said;
}

TEST(QueuesAndGrowth, MoreNodesDoNotPassAGateThatTheQueueFails) {
  const std::string cluster = cluster_with_quota("2");
  std::string job = contents_of(scratch_path("six.yaml"));
  scratch_file("many.yaml", job.replace(job.find("parallelism: 6"), 14, "parallelism: 14"));
  const std::string said = transcript(cluster + "-e 'check many.yaml --autoscale'");
  EXPECT_TRUE(said.ends_with("status 3\n")) << said;
}

TEST(QueuesAndGrowth, TheAutoscalerAddsANodeForAnAdmittedWorkload) {
  scratch_file("once.yaml", "timeline: [{apply: six.yaml, run: 10m}]\n");
  const std::string said = transcript(cluster_with_quota("100") + "-e 'replay once.yaml --json'");
  EXPECT_GT(occurrences(said, R"("completed": 1,)"), 0U) << said;
}

TEST(QueuesAndGrowth, AVerdictStandsWhenAGroupHasLostAMember) {
  const std::string said = transcript(
      cluster_with_quota("2") + "-e 'remove cpu-east-2 true; check data/kubernetes/shop.yaml'");
  EXPECT_GT(occurrences(said, "more nodes were not tried"), 0U) << said;
  EXPECT_TRUE(said.ends_with("status 2\n")) << said;
}

TEST(SlurmAndTheRest, WhatDoesNotFollowSlurmSaysSo) {
  const std::string cluster = "-L data/slurm/slurm.conf ";
  EXPECT_FITS(transcript(cluster + "-e quota"), "ERROR: ... Slurm's limits; ...\nstatus 1\n");
  EXPECT_FITS(transcript(cluster + "-e 'remove c01 true; replay data/slurm/sacct.txt'"),
              "...\nWARNING: it runs on the nodes of the configuration, ...\n...\n");
}

TEST(SlurmAndTheRest, UpdateDoesNotBringIdsRoundToASubmittedJob) {
  EXPECT_FITS(transcript("-L data/slurm/slurm.conf",
                         "submit --sbatch '-n 1 -t 5 --begin=now+60'\n"
                         "update allocate rv1exec data/placement.r.json 0 0 1000\n"),
              "...\nERROR: ... ids up to 1 are taken by submitted jobs\n");
}

TEST(SlurmAndTheRest, WhatIsForKubernetesIsRefused) {
  const std::string cluster = "-L data/slurm/slurm.conf ";
  for (const char* const option :
       {"--gang-within zone", "--enable-admission-plugins ExtendedResourceToleration"}) {
    EXPECT_FITS(transcript(cluster + option),
                "ERROR: ... do not apply to a Slurm cluster\nstatus 1\n");
  }
  scratch_file("one-pod.yaml", "timeline: [{apply: data/kubernetes/pod.yaml, run: 10m}]\n");
  EXPECT_FITS(transcript(cluster + "-e 'compare one-pod.yaml slurm'"),
              "ERROR: ... a timeline needs Kubernetes nodes, and not Slurm's\nstatus 1\n");
}

}  // namespace
}  // namespace rq::test
