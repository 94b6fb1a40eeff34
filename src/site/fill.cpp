#include "site/fill.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "match/plan/shape.hpp"

namespace rq {
namespace {

void check_jobspecs(Instance& instance, const FillOrder& order) {
  Engine& engine = instance.engine();
  for (const std::string& jobspec : order.jobspecs) {
    const Query& query = *instance.jobspecs().get(jobspec);
    const auto placement =
        engine.place(query, Window::from(engine.now(), query.request().duration));
    if (placement && placement->empty()) {
      throw Error(jobspec, 0, "it books nothing, so it would never fill the machine");
    }
  }
}

std::size_t fill_checked(Instance& instance, const FillOrder& order) {
  const auto goes_on = [&] {
    return instance.engine().load() < order.load &&
           (order.interrupted == nullptr || !order.interrupted->load(std::memory_order_relaxed));
  };
  // A jobspec that failed leaves the round, unless the bookings of others could make it fit.
  const auto may_fit_again = [&](const std::string& jobspec) {
    const auto shape = instance.engine().shape_of(*instance.jobspecs().get(jobspec));
    return !std::ranges::all_of(shape->variants,
                                [](const PlanVariant& r) { return r.plan.monotone; });
  };

  std::vector<std::string> round(order.jobspecs.begin(), order.jobspecs.end());
  const Instant asked_at = this_instant();
  std::size_t placed = 0;
  for (std::size_t next = 0, failures = 0; failures < round.size() && goes_on();) {
    next %= round.size();
    const TimedAnswer answer = instance.match(Operation::kAllocate, round[next], asked_at);
    const bool took_room = answer.is_booked && !answer.booking->placement.empty();
    placed += answer.is_booked ? 1 : 0;
    if (took_room || may_fit_again(round[next])) {
      failures = took_room ? 0 : failures + 1;
      ++next;
    } else {
      round.erase(round.begin() + next);
    }
  }
  return placed;
}

}  // namespace

std::size_t fill(Instance& instance, const FillOrder& order) {
  check_jobspecs(instance, order);
  return fill_checked(instance, order);
}

std::vector<std::size_t> fill_children(Instance& instance, const FillOrder& order) {
  const auto& children = instance.children();
  for (const auto& child : children) check_jobspecs(*child, order);

  std::vector<std::size_t> placed(children.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < children.size(); i = next++) {
      placed[i] = fill_checked(*children[i], order);
    }
  };
  const std::size_t threads = std::max(std::thread::hardware_concurrency(), 2U);
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(threads, children.size())) {
    workers.push_back(std::async(std::launch::async, work));
  }
  for (std::future<void>& worker : workers) worker.get();
  return placed;
}

}  // namespace rq
