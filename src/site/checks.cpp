// Checks manifests against a Kubernetes cluster. Those that go through a queue are submitted to a
// rehearsal, on whose machine the others are booked.
#include <fmt/core.h>

#include <filesystem>

#include "kube/dump.hpp"
#include "kube/queues.hpp"
#include "kube/referee.hpp"
#include "sched/gang.hpp"
#include "site/growth.hpp"
#include "site/queues.hpp"

namespace rq {
namespace {

/// `counts` has one for each entry. Without any, it is the most that the request allows.
Amount pods_in(const Request& request, std::span<const Amount> counts = {}) {
  const std::vector<const Entry*> entries = entries_of(request);
  Amount pods = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i]->on_one_node) continue;
    pods += !counts.empty() ? counts[i] : entries[i]->is_dormant ? 0 : entries[i]->count.max();
  }
  return pods;
}

std::string shortfall_of(const QueuedJob& job, const kube::CheckedWorkload& checked) {
  const Amount missing = checked.wanted - checked.placed;
  if (!job.need->is_admitted) {
    return fmt::format("its queue has no quota or no room for {} more", missing);
  }
  const Amount admitted = pods_in(*job.need->request);
  return admitted == checked.placed ? fmt::format("its queue admits only {}", admitted)
                                    : fmt::format("{} are admitted, but {} fit no node", admitted,
                                                  admitted - checked.placed);
}

}  // namespace

class Site::QueueCheck {
 public:
  QueueCheck(Site& site, std::shared_ptr<const QueueConfig> config)
      : site_(site), config_(std::move(config)) {}

  bool applies_to(const Request& request) const {
    return has_declared(*config_) &&
           (!request.queue.empty() || !config_->queues[config_->queue_index("")].source.empty());
  }

  Engine& start_rehearsal() {
    rehearsal_ = site_.rehearsal_with(*config_);
    return *rehearsal_->scheduler().engine();
  }

  void ask(const Request& request, std::span<kube::CheckedWorkload> so_far) {
    kube::CheckedWorkload& checked = so_far.back();
    checked.wanted = pods_in(request);
    checked.fits = kube::Fit::kNo;
    const Route route(config_, request, {});
    if (!route.fault.empty()) {
      checked.shortfall = route.fault;
      // Only of LocalQueues is it known that those which were given are all.
      if (config_->find_queue(request.queue) || request.queue.find('/') == std::string::npos) {
        checked.fits = kube::Fit::kUnknown;
        checked.doubts.push_back(route.fault);
      }
      return;
    }
    Admission admission{route.queue().name};
    const QueuedJob* const job = route.try_out(request, *rehearsal_, admission);
    checked.admission = {admission.queue, admission.flavors, admission.borrows,
                         admission.evicts_by_name};
    name_victims(admission.evicts, so_far);
    if (job == nullptr || job->is_pending()) {
      checked.shortfall =
          fmt::format("the queue {} {}: {}", quote_briefly(admission.queue),
                      job == nullptr ? "refuses it" : "has it wait", admission.reason);
      return;
    }
    submitted_[job->id] = so_far.size() - 1;
    checked.placed = pods_in(*job->need->request, counts_of(*job));
    checked.doubts = rehearsal_->scheduler().engine()->doubts_about(*job->need->quorum);
    checked.doubts.insert(checked.doubts.end(), route.queue().doubts.begin(),
                          route.queue().doubts.end());
    if (checked.placed == checked.wanted) {
      checked.fits = kube::Fit::kYes;
    } else {
      checked.shortfall = shortfall_of(*job, checked);
    }
  }

 private:
  /// An earlier workload that loses pods no longer fits.
  void name_victims(std::span<const JobId> victims, std::span<kube::CheckedWorkload> so_far) const {
    std::vector<std::string>& names = so_far.back().admission->evicts;
    for (const JobId id : victims) {
      const auto earlier = submitted_.find(id);
      if (earlier == submitted_.end()) {
        const auto known = site_.jobs_.all().find(id);
        const bool has_name = known != site_.jobs_.all().end() && !known->second.name.empty();
        names.push_back(has_name ? known->second.name : fmt::format("job {}", id));
        continue;
      }
      kube::CheckedWorkload& victim = so_far[earlier->second];
      const QueuedJob& job = *rehearsal_->scheduler().find(id);
      names.push_back(victim.name);
      victim.placed = job.is_pending() ? 0 : pods_in(*job.need->request, counts_of(job));
      if (victim.placed == victim.wanted) continue;
      victim.fits = kube::Fit::kNo;
      victim.shortfall = "it is evicted for " + so_far.back().name;
    }
  }

  Site& site_;
  std::shared_ptr<const QueueConfig> config_;
  std::unique_ptr<Rehearsal> rehearsal_;
  /// Indices among the workloads.
  std::map<JobId, std::size_t> submitted_;
};

std::vector<Document> Site::read_manifests(std::span<const std::string> paths, Warnings& warnings) {
  std::vector<Document> documents;
  for (const std::string& path : paths) {
    const std::size_t before = documents.size();
    std::error_code absent;
    const bool is_folder = std::filesystem::is_directory(path, absent);
    for (const std::string& file : is_folder ? kube::files_in(path) : std::vector{path}) {
      Document document = Document::parse(read(file));
      if (kube::has_objects(document)) {
        documents.push_back(std::move(document));
      } else {
        warnings.push_back(Error::located(file, 0, "skipped, since it holds no Kubernetes object"));
      }
    }
    // As when the program before it in a pipe has failed.
    if (documents.size() == before) {
      throw Error(path == "-" ? "standard input" : path, 0, "it holds no Kubernetes object");
    }
  }
  return documents;
}

CheckResult Site::check(std::span<const std::string> paths) {
  kube::PodReferee::of(engine_);
  CheckResult result{{}, {}, &jobs_};
  const std::vector<Document> documents = read_manifests(paths, result.warnings);
  return checked(documents, std::move(result));
}

CheckResult Site::check(const Input& manifests) {
  kube::PodReferee::of(engine_);
  std::vector<Document> documents;
  documents.push_back(Document::parse(manifests, kMaxJobspecValues));
  if (!kube::has_objects(documents.front())) {
    throw Error(manifests.name, 0, "it holds no Kubernetes object");
  }
  return checked(documents, {{}, {}, &jobs_});
}

CheckResult Site::checked(const std::vector<Document>& documents, CheckResult result) {
  kube::CatalogPtr catalog;
  std::vector<kube::WorkloadRequest> workloads = kube::read_each_workload(
      documents, jobspecs_.catalog(), engine_.graph(), result.warnings, &catalog);
  std::vector<std::string> files;
  files.reserve(documents.size());
  for (const Document& document : documents) files.push_back(document.name());

  const std::shared_ptr<const QueueConfig> config =
      queues_with(catalog == jobspecs_.catalog() ? nullptr : catalog.get(), files, result.warnings);
  QueueCheck queues(*this, config);
  const bool asks_any = parent_ == nullptr && std::ranges::any_of(workloads, [&](const auto& one) {
                          return queues.applies_to(one.request);
                        });
  const auto ask = [&](const Request& request, std::span<kube::CheckedWorkload> so_far) {
    const bool applies = asks_any && queues.applies_to(request);
    if (applies) {
      queues.ask(request, so_far);
    } else if (!request.queue.empty()) {
      so_far.back().warnings.push_back(only_the_machine_is_asked(request));
    }
    return applies;
  };
  result.workloads =
      kube::check_workloads(asks_any ? queues.start_rehearsal() : engine_, workloads, ask);
  if (result.workloads.empty()) result.warnings.emplace_back("none of the objects makes pods");
  for (kube::WorkloadRequest& one : workloads) {
    doubt_growth(*config, one.request, one.request.doubts);
  }
  try {
    add_growths(std::move(workloads), result);
  } catch (const Error& error) {
    // The verdicts stand, as when a member of a group has been removed.
    result.warnings.push_back(fmt::format("more nodes were not tried: {}", error.what()));
  }
  return result;
}

void Site::add_growths(std::vector<kube::WorkloadRequest> workloads, CheckResult& result) {
  result.growths.resize(workloads.size());
  if (kube::worst_of(result.workloads) != kube::Fit::kNo) return;
  const std::vector<NodeGroupSpec> groups = node_groups();
  if (groups.empty()) return;
  Amount pods = 0;
  for (const kube::CheckedWorkload& one : result.workloads) pods = saturating_add(pods, one.wanted);
  GrowingMachine machine(engine_, groups, queues_.machine.autoscaler, pods, options_.load);
  result.growths = growth_for(machine, std::move(workloads), result.workloads);
  for (std::optional<Growth>& growth : result.growths) {
    // Then it is its queue that holds it back.
    if (growth && growth->is_enough && growth->steps.empty()) growth.reset();
  }
}

}  // namespace rq
