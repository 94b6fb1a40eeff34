#include "sim/threads.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace rq {

void run_on_threads(std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& task,
                    const std::function<void()>& tick) {
  constexpr std::chrono::milliseconds kTickInterval(50);
  if (threads == 0) threads = std::max(std::thread::hardware_concurrency(), 1U);
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> errors(count);
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(threads, count)) {
    workers.push_back(std::async(std::launch::async, work));
  }
  for (const std::future<void>& worker : workers) {
    while (worker.wait_for(kTickInterval) != std::future_status::ready) {
      if (tick) tick();
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace rq
