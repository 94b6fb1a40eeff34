// The pods of Kubeflow's PyTorch, TF, MPI, JAX, XGBoost and Paddle jobs, which differ in little but
// the name of their map of replica specs.
#include <algorithm>

#include "base/spelling.hpp"
#include "kube/workloads.hpp"

namespace rq::kube {
namespace {

Field replica_specs_in(const Field& spec) {
  for (const auto [key, value] : spec->members()) {
    if (key.text().ends_with("ReplicaSpecs") && !value.is_null()) return value;
  }
  spec->fail("it has no replica specs, such as 'pytorchReplicaSpecs'");
}

/// In which a PyTorch worker waits for its master.
Container pytorch_init_container() {
  Container waiting{{}, {}, Container::Role::kInit};
  waiting.requests["cpu"] = Quantity::parse("50m");
  waiting.requests["memory"] = Quantity::parse("10Mi");
  waiting.limits["cpu"] = Quantity::parse("100m");
  waiting.limits["memory"] = Quantity::parse("20Mi");
  return waiting;
}

}  // namespace

void read_kubeflow_job(const Field& spec, WorkloadReader& reader) {
  const Field specs = replica_specs_in(spec);
  const std::string_view kind = reader.object.kind;
  const bool is_mpi_operator = reader.object.root["apiVersion"].text().ends_with("v2beta1");
  for (const auto [key, value] : specs->members()) {
    const Field replicas = value;
    if (!replicas) continue;
    const std::string type = lower_case(key.text());
    Additions additions{{{"training.kubeflow.org/job-name", reader.name},
                         {"training.kubeflow.org/replica-type", type}}};
    if (kind == "MPIJob") additions.labels["training.kubeflow.org/job-role"] = type;
    if (kind == "PyTorchJob" && type == "worker" && specs["Master"]) {
      additions.containers.push_back(pytorch_init_container());
    }
    const Amount unsaid = is_mpi_operator && type == "worker" ? 0 : 1;
    PodSet& pods = reader.add(replicas.required("template"), replicas["replicas"].count(unsaid),
                              std::move(additions));
    pods.name = type;
    if (const Field elastic = spec["elasticPolicy"]; elastic && type == "worker") {
      pods.least = std::min(elastic["minReplicas"].count(pods.most), pods.most);
      pods.ceiling = std::max(elastic["maxReplicas"].count(pods.most), pods.most);
    }
  }

  const Field policy = spec["runPolicy"]["schedulingPolicy"];
  if (policy["queue"]) reader.workload.queue = policy["queue"].text();
  if (const Field name = policy["priorityClass"]; !name.text().empty()) {
    reader.workload.standing = reader.catalog.classes.priority_class(name, reader.warnings);
  }
  if (policy["minAvailable"].count(0) == 0) return;
  for (PodSet& pods : reader.workload.sets) pods.least = 0;
  share_out_quorum(reader.workload, policy["minAvailable"]);
}

}  // namespace rq::kube
