#include "state/submitted.hpp"

#include <algorithm>
#include <set>

namespace rq::saved {
namespace {

SubmittedJob saved_job(const QueuedJob& job, Index source, const Scheduler& scheduler) {
  return {.id = job.id,
          .source = source,
          .queue = scheduler.config().queues[job.queue].name,
          .cores = job.need->cores,
          .priority = job.priority,
          .rank = job.rank,
          .turn = job.turn,
          .preemptions = job.preemptions,
          .owner = job.owner,
          .state = job.state,
          .submit = job.submit,
          .estimate = job.estimate,
          .runtime = job.runtime,
          .hold_start = job.window.start,
          .hold_end = job.window.end,
          .end = job.end,
          .stamp = job.stamp,
          .planned_at = job.planned_at,
          .counts = job.counts,
          .award = scheduler.award_of(job)};
}

QueuedJob restored_job(const SubmittedJob& job, std::size_t queue, const Need* need) {
  for (const Time t :
       {job.submit, job.estimate, job.runtime, job.hold_start, job.hold_end, job.end}) {
    expect(t >= -1 && t <= kHorizon + 1, "a job's time is out of range");
  }
  expect(job.estimate > 0 && job.runtime >= 0, "a job has no duration");
  return {.id = job.id,
          .need = need,
          .priority = job.priority,
          .rank = job.rank,
          .turn = job.turn,
          .queue = static_cast<std::uint32_t>(queue),
          .preemptions = job.preemptions,
          .owner = job.owner,
          .state = job.state,
          .submit = job.submit,
          .estimate = job.estimate,
          .runtime = job.runtime,
          .window = {job.hold_start, job.hold_end},
          .end = job.end,
          .stamp = job.stamp,
          .planned_at = job.planned_at,
          .counts = job.counts};
}

}  // namespace

Queues queues_of(const Scheduler& scheduler,
                 const std::unordered_map<const Need*, Index>& source_of_need) {
  Queues queues{{}, scheduler.progress()};
  for (const QueuedJob& job : scheduler.jobs()) {
    const Index source = source_of_need.at(job.award ? job.award->asked : job.need);
    queues.jobs.push_back(saved_job(job, source, scheduler));
    if (job.growth == nullptr) continue;
    queues.jobs.push_back(saved_job(*job.growth, source, scheduler));
  }
  return queues;
}

std::unordered_map<const Need*, Index> restore_queues(
    const Queues& queues, std::span<const std::shared_ptr<const Query>> requests,
    Scheduler& scheduler) {
  scheduler.resume(queues.progress);
  std::unordered_map<const Need*, Index> source_of_need;
  std::map<std::pair<Index, std::size_t>, const Need*> needs;
  std::set<std::uint64_t> turns;
  for (const SubmittedJob& job : queues.jobs) {
    const std::size_t queue = scheduler.config().queue_index(job.queue);
    expect(job.turn <= queues.progress.turns && turns.insert(job.turn).second,
           "two jobs have the same turn");
    expect(job.cores >= 0 && job.cores <= kUnbounded / kHorizon, "a job's cores are out of range");
    if (job.id < 0) {
      scheduler.resume_growth(restored_job(job, queue, nullptr), job.cores, job.award);
      continue;
    }
    const Need*& need = needs[{job.source, queue}];
    if (need == nullptr) {
      const std::shared_ptr<const Query>& query = item_at(requests, job.source);
      expect(query != nullptr, "a job's source is no request");
      need = scheduler.resume_need(for_a_queue(query->request()), queue, job.cores);
      source_of_need.emplace(need, job.source);
    }
    scheduler.resume(restored_job(job, queue, need), job.award);
  }
  return source_of_need;
}

}  // namespace rq::saved
