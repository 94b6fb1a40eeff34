// The pods that Kubernetes' own controllers make.
#include <fmt/core.h>

#include <algorithm>

#include "kube/workloads.hpp"

namespace rq::kube {
namespace {

/// Stands for a hash or a uid, and equals that of no pod which runs.
std::string new_revision(const WorkloadReader& reader) { return "new " + reader.name; }

/// No gang: each pod starts when there is room for it.
void start_singly(PodSet& pods) { pods.least = std::min<Amount>(pods.most, 1); }

}  // namespace

void read_pod(const Field& /*spec*/, WorkloadReader& reader) {
  reader.add(reader.object.root, 1);
  reader.workload.is_plain_pod = true;
}

void read_replica_set(const Field& spec, WorkloadReader& reader) {
  Additions additions;
  if (reader.object.kind == "Deployment") {
    additions.labels["pod-template-hash"] = new_revision(reader);
  }
  start_singly(reader.add(spec.required("template"), spec["replicas"].count(1), additions));
}

/// A pod whose claims are left from an earlier one is a set by itself, since they tie it down.
void read_stateful_set(const Field& spec, WorkloadReader& reader) {
  const Field pod = spec.required("template");
  const Amount first = spec["ordinals"]["start"].count(0);
  const Amount replicas = spec["replicas"].count(1);
  const ByName<VolumeClaim>& claims = reader.catalog.storage.claims;
  Additions additions{{{"controller-revision-hash", new_revision(reader)}}};
  std::vector<std::string> stems;
  std::set<Amount> claimed;
  spec["volumeClaimTemplates"].for_each_item([&](const Field& pattern) {
    additions.volumes.push_back({"", VolumeClaim::read(pattern)});
    const std::string& stem = stems.emplace_back(fmt::format(
        "{}/{}-{}-", reader.name_space, pattern["metadata"]["name"].text(), reader.name));
    for (auto at = claims.lower_bound(stem); at != claims.end() && at->first.starts_with(stem);
         ++at) {
      const Amount ordinal = parse_integer(at->first.substr(stem.size())).value_or(-1);
      if (ordinal >= first && ordinal < first + replicas) claimed.insert(ordinal);
    }
  });

  for (const Amount ordinal : claimed) {
    Additions own = additions;
    for (std::size_t i = 0; i < stems.size(); ++i) {
      const std::string name = stems[i] + std::to_string(ordinal);
      if (claims.contains(name)) own.volumes[i] = {name};
    }
    PodSet& pods = reader.add(pod, 1, std::move(own));
    pods.name = fmt::format("{}-{}", reader.name, ordinal);
    pods.least = ordinal == first ? 1 : 0;
  }
  PodSet& rest = reader.add(pod, replicas - std::ssize(claimed), std::move(additions));
  rest.least = claimed.contains(first) ? 0 : std::min<Amount>(rest.most, 1);
}

void read_daemon_set(const Field& spec, WorkloadReader& reader) {
  PodSet& pods = reader.add(spec.required("template"), 0,
                            {{{"controller-revision-hash", new_revision(reader)}}});
  pods.pod.daemon_set = reader.name.empty() ? "unnamed" : reader.name;
  NodeRules& rules = pods.pod.rules;
  const auto tolerate = [&](std::string_view trouble, const char* effect) {
    rules.tolerations.push_back({fmt::format("node.kubernetes.io/{}", trouble), {}, effect});
  };
  for (const char* const trouble : {"not-ready", "unreachable"}) tolerate(trouble, "NoExecute");
  for (const char* const trouble :
       {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    tolerate(trouble, "NoSchedule");
  }
  if (pods.place["spec"]["hostNetwork"].is_true()) tolerate("network-unavailable", "NoSchedule");

  const FilterPtr filter =
      both(taint_filter(rules.tolerations), node_affinity_filter(rules.selector, rules.affinity));
  for (VertexId v = 0; v < reader.graph.size(); ++v) {
    if (reader.graph.type(v) == kNode && filter->admits(reader.graph, v)) ++pods.most;
  }
  start_singly(pods);
}

Amount pods_of_job(const Field& spec) {
  return std::min(spec["parallelism"].count(1), spec["completions"].count(kUnbounded));
}

void read_job(const Field& spec, WorkloadReader& reader) {
  Additions additions;
  for (const std::string prefix : {"", "batch.kubernetes.io/"}) {
    additions.labels[prefix + "job-name"] = reader.name;
    additions.labels[prefix + "controller-uid"] = new_revision(reader);
  }
  PodSet& pods = reader.add(spec.required("template"), pods_of_job(spec), std::move(additions));
  const Field quorum = reader.find("annotations", kKueueMinParallelism);
  pods.least = std::min(pods.most, quorum.count(kUnbounded));
  // It is a gang only for Kueue, or if it must lie in one domain. Volcano needs a PodGroup for
  // that.
  const bool is_confined = required_topology_of(reader.object.root) ||
                           required_topology_of(pods.place) || !reader.catalog.gang_level.empty();
  reader.workload.runs_in_waves = !quorum && !is_confined && reader.local_queue().empty();
  if (reader.workload.runs_in_waves) start_singly(pods);
}

}  // namespace rq::kube
