#include "slurm/control/progress.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slurm/control/controller.hpp"

namespace rq::slurm {
namespace {

bool is_a_time(Time t) { return t >= -kForever && t <= kForever; }

bool is_up_to(Amount amount, Amount most) { return amount >= 0 && amount <= most; }

bool fits_config(const Allocation& allocation, const Config& config) {
  return std::ranges::all_of(allocation, [&](const NodeShare& share) {
    if (share.node >= config.nodes.size()) return false;
    const Node& node = config.nodes[share.node];
    if (share.gres.size() > node.gres.size()) return false;
    for (std::size_t g = 0; g < share.gres.size(); ++g) {
      if (!is_up_to(share.gres[g], node.gres[g].count)) return false;
    }
    return is_up_to(share.cores, node.cores) && is_up_to(share.memory, node.memory);
  });
}

/// Whether a running job counts as no more than its nodes have, so that sums of jobs are safe.
bool fits_tres(const JobProgress& kept, const Job& job, const Config& config) {
  Tres most = tres_of(kept.allocation, config);
  most.insert(job.ticket->options.licenses.begin(), job.ticket->options.licenses.end());
  most.insert({{"billing", kMaxSize}, {std::string(kRunningJobs), 1}});
  return kept.tres.contains("billing") && std::ranges::all_of(kept.tres, [&](const auto& one) {
           return is_up_to(one.second, amount_in(most, one.first));
         });
}

void check_progress(const JobProgress& kept, const Job& job, const Config& config) {
  const std::size_t bids = job.ticket->bids.size();
  if (std::ranges::all_of(std::array{kept.begin, kept.accrue, kept.start, kept.deadline, kept.end},
                          is_a_time) &&
      kept.bid < std::max<std::size_t>(bids, 1) && fits_config(kept.allocation, config) &&
      (kept.state != Job::kRunning || bids == 0 || fits_tres(kept, job, config))) {
    return;
  }
  throw Error(fmt::format("job {} does not agree with the cluster", kept.id));
}

}  // namespace

Progress Controller::progress() const {
  Progress progress{{},
                    {},
                    fair_share_.meters(),
                    fair_share_.factors(),
                    last_id_,
                    next_release_,
                    reviewed_at_,
                    acted_at_,
                    last_backfill_,
                    next_full_pass_,
                    wants_main_,
                    wants_backfill_,
                    is_contended_};
  std::vector<std::size_t> saved_at(jobs_.size());
  for (const Job& job : jobs_) {
    if (job.ticket->is_foreign) continue;
    saved_at[job.index] = progress.jobs.size();
    progress.jobs.push_back({job.id, job.state, job.wait, job.preemptions, job.begin, job.accrue,
                             job.start, job.deadline, job.end, job.bid, job.allocation, job.tres});
  }
  for (const Place& place : line_) {
    progress.jobs[saved_at[place.job]].places.emplace_back(
        place.bid - jobs_[place.job].ticket->bids.data(), place.priority);
  }
  for (const std::size_t index : parked_) progress.parked.push_back(jobs_[index].id);
  return progress;
}

void Controller::resume_job(Job& job, const JobProgress& kept) {
  check_progress(kept, job, config());
  if (job.state == Job::kRunning) count_running(job, -1);
  std::tie(job.state, job.wait, job.preemptions, job.begin, job.accrue) =
      std::tie(kept.state, kept.wait, kept.preemptions, kept.begin, kept.accrue);
  std::tie(job.start, job.deadline, job.end, job.bid, job.allocation, job.tres) =
      std::tie(kept.start, kept.deadline, kept.end, kept.bid, kept.allocation, kept.tres);
  if (job.has_ended()) count_submitted(job, -1);
  if (job.state == Job::kRunning) count_running(job, 1);
  if (kept.places.empty() || job.state != Job::kPending) return;
  const std::size_t first = line_.size();
  enter_line(job);
  for (Place& place : std::span(line_).subspan(first)) {
    const auto bid = static_cast<std::size_t>(place.bid - job.ticket->bids.data());
    const auto known = std::ranges::find(kept.places, bid, &std::pair<std::size_t, Amount>::first);
    if (known != kept.places.end()) place.priority = known->second;
  }
}

void Controller::resume(const Progress& progress) {
  const auto job_with = [&](JobId id) -> Job& {
    if (find(id) == nullptr) throw Error(fmt::format("job {} was never submitted", id));
    return jobs_[find(id)->index];
  };
  const std::array times{progress.next_release, progress.reviewed_at, progress.acted_at,
                         progress.last_backfill, progress.next_full_pass};
  if (progress.jobs.size() != ids_.size() || progress.last_id > kUnbounded / 2 ||
      !std::ranges::all_of(times, is_a_time)) {
    throw Error("its progress is not that of its jobs");
  }
  reviewed_at_ = progress.reviewed_at;
  auto kept = progress.jobs.begin();
  for (Job& job : jobs_) {
    if (job.ticket->is_foreign) continue;
    if (kept == progress.jobs.end() || kept->id != job.id) throw Error("its jobs are out of order");
    resume_job(job, *kept++);
  }
  std::ranges::sort(line_, [this](const Place& a, const Place& b) { return goes_before(a, b); });
  parked_.clear();
  for (const JobId id : progress.parked) {
    if (job_with(id).state == Job::kPending) parked_.push_back(job_with(id).index);
  }
  fair_share_.resume(progress.meters, progress.factors);
  continue_ids_after(progress.last_id);
  next_release_ = progress.next_release;
  acted_at_ = progress.acted_at;
  last_backfill_ = progress.last_backfill;
  next_full_pass_ = progress.next_full_pass;
  wants_main_ = progress.wants_main;
  wants_backfill_ = progress.wants_backfill;
  is_contended_ = progress.is_contended;
}

}  // namespace rq::slurm
