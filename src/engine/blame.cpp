#include "engine/blame.hpp"

#include <algorithm>

namespace rq {
namespace {

/// Finds the jobs that keep a request from fitting now, by cancelling them on trial.
class Blame {
 public:
  Blame(Engine& engine, const Query& query)
      : engine_(engine),
        query_(query),
        window_(Window::from(engine.now(), query.request().duration)) {}

  /// Those on the resources that it would get later, if there are such and that is enough.
  std::vector<JobId> find(const std::optional<Booking>& later) {
    std::vector<JobId> jobs = later ? jobs_on(&later->placement) : std::vector<JobId>();
    if (!later || !placement_without(jobs)) {
      jobs = jobs_on(nullptr);
      const std::optional<Placement> placement = placement_without(jobs);
      if (!placement) return {};
      std::vector<JobId> fewer = jobs_on(&*placement);
      if (placement_without(fewer)) jobs = std::move(fewer);
    }
    minimize_blockers(jobs);
    // What is reserved for a running job to grow into is booked under its id, negated.
    for (JobId& id : jobs) id = std::abs(id);
    std::ranges::sort(jobs);
    jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
    return jobs;
  }

 private:
  /// All that run in the window, if `placement` is null.
  std::vector<JobId> jobs_on(const Placement* placement) const {
    std::vector<JobId> jobs;
    for (const auto& [id, booking] : engine_.ledger().bookings()) {
      if (booking.window.overlaps(window_) &&
          (placement == nullptr || conflict(engine_.tree(), *placement, booking.placement))) {
        jobs.push_back(id);
      }
    }
    std::ranges::sort(jobs);
    return jobs;
  }

  std::optional<Placement> placement_without(const std::vector<JobId>& jobs) {
    const Engine::Trial trial(engine_);
    for (const JobId id : jobs) engine_.cancel(id);
    return engine_.place(query_, window_);
  }

  /// Each try cancels all the others, so a long list is left as it is.
  void minimize_blockers(std::vector<JobId>& jobs) {
    constexpr std::size_t kMaxJobsToTry = 128;
    for (std::size_t i = jobs.size() <= kMaxJobsToTry ? jobs.size() : 0; i-- > 0;) {
      std::vector<JobId> others = jobs;
      others.erase(others.begin() + i);
      if (placement_without(others)) jobs = std::move(others);
    }
  }

  Engine& engine_;
  const Query& query_;
  Window window_;
};

}  // namespace

std::vector<JobId> jobs_in_the_way(Engine& engine, const Query& query,
                                   const std::optional<Booking>& later) {
  return Blame(engine, query).find(later);
}

}  // namespace rq
