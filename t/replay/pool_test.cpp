#include "sim/pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace rq {
namespace {

constexpr double kSlack = 1e-6;

PoolHistory run_pool(const PoolSpec& spec, std::span<const Worker> workers,
                     std::span<const PoolTask> tasks, std::uint64_t seed) {
  const std::unique_ptr<Pool> pool = make_pool(spec, workers, tasks, seed);
  run_events(std::array<EventSource*, 1>{pool.get()});
  return pool->history();
}

TEST(Pool, SharesTheCapAnewAsTasksComeAndGo) {
  const Worker node{16, kUnbounded};
  const PoolTask tasks[] = {{0, 4, 12}, {0, 1, 6}, {2, 4, 3}};
  const PoolHistory history = run_pool({.concurrency = 3, .cpu_cap = 4}, {&node, 1}, tasks, 1);
  EXPECT_DOUBLE_EQ(history.tasks[0].end, 5);
  EXPECT_DOUBLE_EQ(history.tasks[1].end, 6);
  EXPECT_DOUBLE_EQ(history.tasks[2].end, 4);
}

TEST(Pool, StartsByPriorityAndThenInOrder) {
  const Worker node{1, kUnbounded};
  const PoolTask tasks[] = {{0, 1, 10}, {1, 1, 10}, {2, 1, 10}, {3, 1, 10, 0, 5}};
  std::vector<double> starts;
  for (const auto& stay : run_pool({}, {&node, 1}, tasks, 1).tasks) starts.push_back(stay.start);
  EXPECT_EQ(starts, (std::vector<double>{0, 20, 30, 10}));
}

TEST(Pool, LeastLoadedGoesByDemandAndRandomByTheSeed) {
  const std::vector<Worker> nodes(2, {8, kUnbounded});
  std::vector<PoolTask> tasks(40, {0, 1, 100});
  tasks[0].cpu_demand = 3;
  const auto workers = [&](Dispatch dispatch, std::uint64_t seed) {
    std::string text;
    const PoolSpec spec{.concurrency = 40, .dispatch = dispatch};
    for (const auto& stay : run_pool(spec, nodes, tasks, seed).tasks) {
      text += std::to_string(stay.worker);
    }
    return text;
  };
  EXPECT_EQ(workers(Dispatch::kLeastLoaded, 1).substr(0, 6), "011101");
  EXPECT_EQ(workers(Dispatch::kRandom, 1), workers(Dispatch::kRandom, 1));
  EXPECT_NE(workers(Dispatch::kRandom, 1), workers(Dispatch::kRandom, 2));
}

TEST(Pool, ReportsWhenMemoryWouldHaveRunOut) {
  const Worker node{8, 100};
  const PoolTask tasks[] = {{0, 1, 10, 60}, {2, 1, 5, 60}, {3, 1, 1, 30}, {10, 1, 1, 100}};
  const auto overruns = run_pool({.concurrency = 4}, {&node, 1}, tasks, 1).overruns;
  ASSERT_EQ(overruns.size(), 1U);
  EXPECT_EQ(overruns[0].start, 2);
  EXPECT_EQ(overruns[0].end, 7);
  EXPECT_EQ(overruns[0].peak_mib, 150);
  EXPECT_EQ(overruns[0].task, 1U);
}

/// A random pool, its tasks, and what it did.
class RandomPool {
 public:
  explicit RandomPool(unsigned seed) : random_(seed) {
    spec_.concurrency = 1 + below(6);
    if (below(2) == 0) spec_.cpu_limit = 0.5 * (1 + below(8));
    if (below(2) == 0) spec_.cpu_cap = 0.7 * (1 + below(12));
    if (below(3) == 0) spec_.memory_cap_mib = 60 + below(80);
    if (below(2) == 0) spec_.dispatch = Dispatch::kLeastLoaded;
    for (int n = 1 + below(3); n > 0; --n) workers_.push_back({1.0 + below(8), 100});
    double submit = 0;
    for (int n = 1 + below(30); n > 0; --n) {
      submit += below(2) * below(12);
      tasks_.push_back({submit, 0.1 * (1 + below(60)), 1.0 + below(40), below(60), below(2)});
    }
    history_ = run_pool(spec_, workers_, tasks_, seed);
  }

  void check_work() const {
    std::vector<double> done(tasks_.size());
    for (const PoolHistory::Pace& pace : history_.paces) {
      done[pace.task] += pace.cpus * (pace.end - pace.start);
      ASSERT_GE(pace.start, history_.tasks[pace.task].start);
      ASSERT_LE(pace.end, history_.tasks[pace.task].end);
    }
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      ASSERT_NEAR(done[task], tasks_[task].cpu_seconds, kSlack);
      ASSERT_GE(history_.tasks[task].start, tasks_[task].submit);
    }
  }

  /// Every change begins a pace, so this sees every state that a worker was in.
  void check_each_moment() const {
    for (const PoolHistory::Pace& pace : history_.paces) {
      for (std::uint32_t worker = 0; worker < workers_.size(); ++worker) {
        check_worker(worker, pace.start);
        check_worker(worker, pace.end);
      }
    }
  }

  /// Returns how many workers with room were passed over.
  int check_least_loaded() const {
    int passed_over = 0;
    if (spec_.dispatch != Dispatch::kLeastLoaded) return passed_over;
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      const std::uint32_t chosen = history_.tasks[task].worker;
      for (std::uint32_t worker = 0; worker < workers_.size(); ++worker) {
        const std::optional<double> load = load_found_by(task, worker);
        if (worker == chosen || !load) continue;
        EXPECT_LE(load_found_by(task, chosen).value(), *load + kSlack) << "task " << task;
        ++passed_over;
      }
    }
    return passed_over;
  }

 private:
  int below(unsigned bound) { return static_cast<int>(random_() % bound); }

  /// The share of the worker's cap that was wanted as the task was placed. Empty without room.
  std::optional<double> load_found_by(std::size_t task, std::uint32_t worker) const {
    const auto turn = [&](std::size_t t) {
      return std::tuple(history_.tasks[t].start, -tasks_[t].priority, t);
    };
    Amount running = 0;
    Amount memory = tasks_[task].memory_mib;
    double wanted = 0;
    for (std::size_t other = 0; other < tasks_.size(); ++other) {
      const PoolHistory::Stay& stay = history_.tasks[other];
      const bool is_there = turn(other) < turn(task) && stay.end > history_.tasks[task].start;
      if (stay.worker != worker || !is_there) continue;
      ++running;
      memory += tasks_[other].memory_mib;
      wanted += std::min(tasks_[other].cpu_demand, spec_.cpu_limit);
    }
    if (running == spec_.concurrency || memory > spec_.memory_cap_mib) return std::nullopt;
    return wanted / std::min(spec_.cpu_cap, workers_[worker].cpus);
  }

  void check_worker(std::uint32_t worker, double now) const {
    Amount running = 0;
    Amount memory = 0;
    double cpus = 0;
    double fastest = 0;
    std::vector<double> held_back;
    for (const PoolHistory::Pace& pace : history_.paces) {
      if (history_.tasks[pace.task].worker != worker || now < pace.start || now >= pace.end) {
        continue;
      }
      const double wanted = std::min(tasks_[pace.task].cpu_demand, spec_.cpu_limit);
      ASSERT_LE(pace.cpus, wanted);
      if (pace.cpus < wanted - kSlack) held_back.push_back(pace.cpus);
      ++running;
      memory += tasks_[pace.task].memory_mib;
      cpus += pace.cpus;
      fastest = std::max(fastest, pace.cpus);
    }
    const double cap = std::min(spec_.cpu_cap, workers_[worker].cpus);
    ASSERT_LE(cpus, cap + kSlack);
    ASSERT_LE(running, spec_.concurrency);
    ASSERT_LE(memory, spec_.memory_cap_mib);
    // Max-min fairness: a task gets less than it wants only if the cap is spent and none gets more.
    for (const double share : held_back) {
      ASSERT_NEAR(cpus, cap, kSlack);
      ASSERT_NEAR(share, fastest, kSlack);
    }
    const auto covers = [&](const PoolHistory::Overrun& overrun) {
      return overrun.worker == worker && overrun.start <= now && now < overrun.end;
    };
    ASSERT_EQ(std::ranges::any_of(history_.overruns, covers), memory > workers_[worker].memory_mib);
    if (running == spec_.concurrency || spec_.memory_cap_mib != kUnbounded) return;
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      ASSERT_FALSE(tasks_[task].submit <= now && now < history_.tasks[task].start) << "idle slot";
    }
  }

  std::mt19937 random_;
  PoolSpec spec_;
  std::vector<Worker> workers_;
  std::vector<PoolTask> tasks_;
  PoolHistory history_;
};

TEST(Pool, WorkDoneEqualsWorkSubmitted) {
  for (unsigned seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomPool(seed).check_work();
  }
}

TEST(Pool, NoCapOrLimitIsExceededAndSharesAreFair) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomPool(seed).check_each_moment();
  }
}

TEST(Pool, NoWorkerWithRoomIsLessLoadedThanTheOneChosen) {
  int passed_over = 0;
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    passed_over += RandomPool(seed).check_least_loaded();
  }
  EXPECT_GT(passed_over, 500);
}

}  // namespace
}  // namespace rq
