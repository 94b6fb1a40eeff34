// Fills a machine with jobs, or each of its instances on a thread.

#include <future>
#include <thread>

#include "match/plan/shape.hpp"
#include "site/site.hpp"

namespace rq {

FillResult Site::fill(const FillOrder& order) {
  const Stopwatch stopwatch;
  std::vector<Site*> sites;
  if (!order.is_parallel) {
    sites.push_back(this);
  } else if (children_.empty()) {
    throw Error(
        "--parallel fills the instances below this one, and there are none; see `instance split`");
  } else {
    for (const auto& child : children_) sites.push_back(child.get());
  }

  FillResult result;
  for (Site* const site : sites) {
    for (const std::string& jobspec : order.jobspecs) {
      const Query& query = *site->jobspecs_.get({jobspec}).query;
      site->refuse_if_in_doubt(query);
      const auto placement =
          site->engine_.place(query, Window::from(engine_.now(), query.request().duration));
      if (placement && placement->empty()) {
        throw Error(jobspec, 0, "it books nothing, so it would never fill the machine");
      }
      if (site == sites.front()) {
        std::ranges::copy(query.warnings(), std::back_inserter(result.request_warnings));
      }
    }
  }

  result.instances.resize(sites.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < sites.size(); i = next++) {
      const std::size_t jobs = sites[i]->fill_here(order);
      result.instances[i] = {order.is_parallel ? sites[i]->name_ : "", jobs,
                             sites[i]->engine_.load()};
    }
  };
  const std::size_t threads =
      order.is_parallel ? std::max(std::thread::hardware_concurrency(), 2U) : 1;
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, sites.size())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  result.seconds = stopwatch.seconds();
  return result;
}

std::size_t Site::fill_here(const FillOrder& order) {
  const auto goes_on = [&] {
    return engine_.load() < order.load &&
           (order.interrupted == nullptr || !order.interrupted->load(std::memory_order_relaxed));
  };
  // A jobspec that failed leaves the round, unless the bookings of others could make it fit.
  const auto may_fit_again = [&](const Query& query) {
    const auto is_monotone = [](const PlanVariant& variant) { return variant.plan.monotone; };
    return engine_.is_refereed(query) ||
           !std::ranges::all_of(engine_.shape_of(query)->variants, is_monotone);
  };
  std::vector<std::string> round(order.jobspecs.begin(), order.jobspecs.end());
  const Instant asked_at = this_instant();
  std::size_t placed = 0;
  for (std::size_t next = 0, failures = 0; failures < round.size() && goes_on();) {
    next %= round.size();
    const MatchResult result = match(Operation::kAllocate, {round[next], nullptr, asked_at});
    const bool took_room = result.succeeded() && !result.answer.booking->placement.empty();
    placed += result.succeeded() ? 1 : 0;
    if (took_room || may_fit_again(*result.query)) {
      failures = took_room ? 0 : failures + 1;
      ++next;
    } else {
      round.erase(round.begin() + next);
    }
  }
  return placed;
}

}  // namespace rq
