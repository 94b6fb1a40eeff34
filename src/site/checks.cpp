// Checks manifests against a Kubernetes cluster. Those that go through a queue are submitted to a
// rehearsal, on whose machine the others are booked.
#include <fmt/core.h>

#include "kube/queues.hpp"
#include "kube/referee.hpp"
#include "sched/gang.hpp"
#include "site/growth.hpp"
#include "site/queues.hpp"
#include "site/workloads.hpp"

namespace rq {
namespace {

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
  Workloads workloads = workloads_in(documents, engine_.graph(), result.warnings);
  QueueCheck queues(*this, workloads.queues);
  const bool asks_any =
      parent_ == nullptr && std::ranges::any_of(workloads.all, [&](const auto& one) {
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
      kube::check_workloads(asks_any ? queues.start_rehearsal() : engine_, workloads.all, ask);
  if (result.workloads.empty()) result.warnings.emplace_back("none of the objects makes pods");
  for (kube::WorkloadRequest& one : workloads.all) {
    workloads.doubt_growth(one.request, one.request.doubts);
  }
  try {
    add_growths(std::move(workloads), result);
  } catch (const Error& error) {
    // The verdicts stand, as when a member of a group has been removed.
    result.warnings.push_back(fmt::format("more nodes were not tried: {}", error.what()));
  }
  return result;
}

void Site::add_growths(Workloads workloads, CheckResult& result) {
  result.growths.resize(workloads.all.size());
  if (kube::worst_of(result.workloads) != kube::Fit::kNo) return;
  const std::vector<NodeGroupSpec> groups = node_groups();
  if (groups.empty()) return;
  GrowingMachine machine(engine_, groups, queues_.machine.autoscaler, workloads.pods(),
                         options_.load);
  result.growths = growth_for(machine, std::move(workloads.all), result.workloads);
  for (std::optional<Growth>& growth : result.growths) {
    // Then it is its queue that holds it back.
    if (growth && growth->is_enough && growth->steps.empty()) growth.reset();
  }
}

}  // namespace rq
