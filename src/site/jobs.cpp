// Lists jobs, and cancels them whole or in part.

#include <fmt/core.h>

#include "flux/claims.hpp"
#include "site/slurm_site.hpp"

namespace rq {
namespace {

std::size_t vertices_held(const Engine& engine, JobId id) {
  std::size_t count = 0;
  if (const Booking* const booking = engine.ledger().find(id)) {
    for (const Cut& cut : booking->placement.cuts) count += count_bits(cut.shown);
  }
  return count;
}

}  // namespace

JobInfo Site::info(JobId id, const Job& job) const {
  if (!job.state.empty()) return {id, &job, job.state, {}};
  return {id,
          &job,
          job.start <= engine_.now() ? "ALLOCATED" : "RESERVED",
          {&engine_.tree(), engine_.ledger().find(id)}};
}

JobResult Site::job(JobId id, bool with_placement) {
  JobResult result{{}, info(id, jobs_.at(id))};
  Holding& holding = result.holding;
  if (with_placement && holding.booking != nullptr) holding.text = format(*holding.booking);
  return result;
}

JobList Site::jobs() const {
  JobList list;
  for (const auto& [id, job] : jobs_.all()) list.jobs.push_back(info(id, job));
  if (jobs_.forgotten() > 0) {
    list.warnings.push_back(
        fmt::format("{} jobs that ended before the last {} are no longer listed", jobs_.forgotten(),
                    JobTable::kMaxEnded));
  }
  return list;
}

Released Site::cancel(JobId id) {
  const std::size_t vertices = vertices_held(engine_, id);
  if (is_submitted(id)) {
    slurm_ ? slurm_->cancel(id) : scheduler_->cancel(id);
    return {with_events(), id, false, vertices};
  }
  if (jobs_.at(id).has_ended) throw NoSuchJob(fmt::format("nonexistent job {}", id));
  check_not_lent(id);
  engine_.cancel(id);
  jobs_.end(id, "CANCELED");
  return {settled(), id, false, vertices};
}

Released Site::cancel_part(JobId id, std::string_view reader, const std::string& file) {
  engine_.purge();
  check_not_lent(id);
  if (is_submitted(id)) {
    throw Error(fmt::format("job {} was submitted, and stays whole; use `resize` or `cancel`", id));
  }
  const std::size_t before = vertices_held(engine_, id);
  const Input input = read(file);
  if (reader == "rv1exec") {
    engine_.release_ranks(id, read_ranks(input));
  } else {
    engine_.release_part(id, read_claims(input, reader, engine_.graph(), engine_.paths()));
  }
  if (engine_.ledger().find(id) == nullptr) jobs_.end(id, "CANCELED");
  return {settled(), id, true, before - vertices_held(engine_, id)};
}

}  // namespace rq
