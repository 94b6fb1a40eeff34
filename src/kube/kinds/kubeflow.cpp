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

/// Which brings kubectl to the launcher of a v1 MPIJob.
Container mpi_init_container() {
  Container delivery{{}, {}, Container::Role::kInit};
  delivery.requests["cpu"] = Quantity::parse("100m");
  delivery.requests["memory"] = Quantity::parse("512Mi");
  delivery.requests["ephemeral-storage"] = Quantity::parse("5Gi");
  delivery.limits = delivery.requests;
  return delivery;
}

struct DefaultPort {
  std::string_view kind;
  std::string_view name;
  Amount number;
};
constexpr DefaultPort kDefaultPorts[] = {{"PyTorchJob", "pytorchjob-port", 23456},
                                         {"TFJob", "tfjob-port", 2222},
                                         {"XGBoostJob", "xgboostjob-port", 9999},
                                         {"JAXJob", "jaxjob-port", 6666},
                                         {"PaddleJob", "master", 36543}};

/// The operator adds a container port unless one has its name. On the host's network that is a host
/// port.
void add_default_port(std::string_view kind, const Field& pod_spec, PodSet& pods) {
  const auto* const port = std::ranges::find(kDefaultPorts, kind, &DefaultPort::kind);
  if (port == std::end(kDefaultPorts) || !pod_spec["hostNetwork"].is_true()) return;
  bool is_given = false;
  pod_spec["containers"].for_each_item([&](const Field& container) {
    container["ports"].for_each_item(
        [&](const Field& own) { is_given |= own["name"].text() == port->name; });
  });
  if (!is_given) pods.pod.ports.push_back({port->number, "TCP", ""});
}

Properties labels_of(const WorkloadReader& reader, const std::string& type, bool is_mpi_operator) {
  const std::string stem = "training.kubeflow.org/";
  Properties labels = {
      {stem + "job-name", reader.name},
      {stem + "operator-name",
       is_mpi_operator ? "mpi-operator" : lower_case(reader.object.kind) + "-controller"},
      {stem + (is_mpi_operator ? "job-role" : "replica-type"), type}};
  if (type == "master" || type == "chief" || type == "launcher") {
    labels.emplace(stem + "job-role", "master");
  }
  return labels;
}

}  // namespace

void read_kubeflow_job(const Field& spec, WorkloadReader& reader) {
  const Field specs = replica_specs_in(spec);
  const std::string_view kind = reader.object.kind;
  const bool is_mpi_operator = reader.object.root["apiVersion"].text().ends_with("v2beta1");
  bool has_master = false;
  for (const Member member : specs->members()) {
    has_master |= lower_case(member.key.text()) == "master";
  }
  for (const auto [key, value] : specs->members()) {
    const Field replicas = value;
    if (!replicas) continue;
    const std::string type = lower_case(key.text());
    Additions additions{labels_of(reader, type, is_mpi_operator)};
    if (kind == "PyTorchJob" && type == "worker" && has_master) {
      additions.containers.push_back(pytorch_init_container());
    }
    if (kind == "MPIJob" && type == "launcher" && !is_mpi_operator) {
      additions.containers.push_back(mpi_init_container());
    }
    const Amount unsaid = kind == "MPIJob" && type == "worker" ? 0 : 1;
    PodSet& pods = reader.add(replicas.required("template"), replicas["replicas"].count(unsaid),
                              std::move(additions));
    pods.name = type;
    add_default_port(kind, replicas["template"]["spec"], pods);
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
