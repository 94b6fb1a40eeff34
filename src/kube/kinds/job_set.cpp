// The pods of a JobSet, and of a TrainJob, which is the JobSet of its runtime with changes.
#include <fmt/core.h>

#include <algorithm>

#include "kube/patch.hpp"
#include "kube/unmodelled.hpp"
#include "kube/workloads.hpp"

namespace rq::kube {
namespace {

/// May change the number of a replicated job's pods, and what is added to them.
using JobChange = std::function<void(const Field& job, Amount& pods, Additions& additions)>;

/// Jobs that others wait for the end of never run beside those, so only the last stage is placed.
void drop_early_stages(const Field& jobs, std::size_t first, WorkloadReader& reader) {
  std::set<std::string_view> early;
  jobs.for_each_item([&](const Field& job) {
    job["dependsOn"].for_each_item([&](const Field& need) {
      if (need["status"].text() == "Complete") early.insert(need["name"].text());
    });
  });
  std::vector<PodSet>& sets = reader.workload.sets;
  const auto last_stage =
      std::stable_partition(sets.begin() + first, sets.end(),
                            [&](const PodSet& pods) { return early.contains(pods.name); });
  for (auto stage = sets.begin() + first; stage != last_stage; ++stage) {
    const auto has_its_room = [&](const PodSet& later) {
      return stage->most <= later.most && stage->pod.request.is_within(later.pod.request) &&
             stage->pod.rules.selector.empty() && !stage->pod.rules.affinity;
    };
    if (std::any_of(last_stage, sets.end(), has_its_room)) continue;
    doubt_unmodelled(stage->place, "a job that ends before smaller or other ones start",
                     reader.doubts);
  }
  sets.erase(sets.begin() + first, last_stage);
}

void add_replicated_jobs(const Field& spec, WorkloadReader& reader, const JobChange& change) {
  const std::size_t first = reader.workload.sets.size();
  const Field jobs = spec.required("replicatedJobs");
  jobs.for_each_item([&](const Field& job) {
    const std::string name(job.required("name").text());
    const Field job_spec = job.required("template").required("spec");
    Amount pods = job["replicas"].count(1) * pods_of_job(job_spec);
    Additions additions{{{"jobset.sigs.k8s.io/jobset-name", reader.name},
                         {"jobset.sigs.k8s.io/replicatedjob-name", name}}};
    if (job["replicas"].count(1) == 1) {
      additions.labels["job-name"] = additions.labels["batch.kubernetes.io/job-name"] =
          fmt::format("{}-{}-0", reader.name, name);
    }
    if (change) change(job, pods, additions);
    note_unmodelled_annotations(job["template"]["metadata"], reader.doubts);
    reader.add(job_spec.required("template"), pods, std::move(additions)).name = name;
  });
  doubt_unmodelled(spec["volumeClaimPolicies"], "volumeClaimPolicies", reader.doubts);
  drop_early_stages(jobs, first, reader);
}

/// Null, with a doubt, if it was not loaded.
const Document* runtime_of(const Field& spec, WorkloadReader& reader) {
  const Field reference = spec.required("runtimeRef");
  const std::string_view kind =
      reference["kind"].choice({"ClusterTrainingRuntime", "TrainingRuntime"});
  std::string name(reference.required("name").text());
  if (kind == "TrainingRuntime") name = reader.name_space + '/' + name;
  if (const auto* const found = find_named(reader.catalog.training_runtimes, name)) {
    return found->get();
  }
  reference.warn(reader.doubts, reader.catalog.not_loaded(kind, name));
  return nullptr;
}

}  // namespace

void read_job_set(const Field& spec, WorkloadReader& reader) {
  add_replicated_jobs(spec, reader, {});
}

void read_train_job(const Field& spec, WorkloadReader& reader) {
  const Document* const runtime = runtime_of(spec, reader);
  if (runtime == nullptr) return;
  const auto keep_patched = [&](const Field& base, const Field& patch) {
    return root_of(*reader.workload.documents.emplace_back(patched(base, patch, runtime->name())));
  };
  Field job_set = root_of(*runtime).required("template");
  spec["runtimePatches"].for_each_item([&](const Field& patch) {
    job_set = keep_patched(job_set, patch["trainingRuntimeSpec"]["template"]);
  });
  for (const std::string_view key : {"podSpecOverrides", "podTemplateOverrides"}) {
    doubt_unmodelled(spec[key], key, reader.doubts);
  }
  note_unmodelled_annotations(job_set["metadata"], reader.doubts);
  read_gang_spec(root_of(*runtime)["podGroupPolicy"]["volcano"], reader.catalog.classes,
                 reader.workload);

  const Field policy = root_of(*runtime)["mlPolicy"];
  const Field trainer = spec["trainer"];
  const bool launcher_trains = policy["mpi"]["runLauncherAsNode"].is_true();
  const auto change = [&](const Field& job, Amount& pods, Additions& additions) {
    const Field step =
        job["template"]["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"];
    const bool is_trainer = step.text() == "trainer";
    const bool is_mpi_node = policy["mpi"] && job["name"].text() == "node";
    if (is_trainer) pods = policy["numNodes"].count(1);
    if (const Field nodes = trainer["numNodes"];
        nodes && (policy["mpi"] ? is_mpi_node : is_trainer)) {
      pods = launcher_trains ? std::max<Amount>(nodes.count(1) - 1, 1) : nodes.count(1);
    }
    if (!trainer["resourcesPerNode"] || !(is_trainer || (is_mpi_node && launcher_trains))) return;
    job.at_path("template.spec.template.spec.containers")
        .for_each_item([&](const Field& container) {
          if (container["name"].text() != "node") return;
          additions.resized = "node";
          additions.resources = container["resources"] ? keep_patched(container["resources"],
                                                                      trainer["resourcesPerNode"])
                                                       : trainer["resourcesPerNode"];
        });
  };
  add_replicated_jobs(job_set.required("spec"), reader, change);
}

}  // namespace rq::kube
