// Reads the bytes as a queue file and, if they are one, runs a few jobs under it.

#include <cstdint>
#include <cstdlib>

#include "engine/engine.hpp"
#include "sched/scheduler.hpp"
#include "sim/forecast.hpp"
#include "site/load.hpp"
#include "site/queue_file.hpp"
#include "t/queue/fixtures.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rq;
  constexpr int kJobs = 12;
  try {
    const Input input{"fuzz", std::string(reinterpret_cast<const char*>(data), size)};
    Engine engine(built_in_machine());
    Scheduler scheduler(parse_queue_file(input), engine, {});
    for (int i = 0; i < kJobs; ++i) {
      const std::size_t queue = i % scheduler.config().queues.size();
      const Entry cores{
          .type = "core", .count = Count::series(1 + i, 2 * i + 1), .exclusive = true};
      try {
        scheduler.submit({scheduler.need_for({"job", {cores}}, queue), queue, i % 3, 10 + i});
      } catch (const Refusal&) {
      }
      test::run_until(scheduler, i + 1);
    }
    scheduler.settle();
    std::vector<const QueuedJob*> jobs;
    for (const QueuedJob& job : scheduler.jobs()) jobs.push_back(&job);
    forecast(scheduler, jobs);
    test::run_until(scheduler, kHorizon - 1);
    scheduler.settle();
    if (!engine.ledger().bookings().empty() && scheduler.dispatcher().running().empty()) {
      std::abort();
    }
  } catch (const Error&) {
  }
  return 0;
}
