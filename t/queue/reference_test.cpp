// Replays random traces, full of ties, beside the policies written out in the plainest way.

#include <gtest/gtest.h>

#include <algorithm>

#include "sim/outages.hpp"
#include "sim/replay.hpp"
#include "sim/trace.hpp"
#include "t/queue/fixtures.hpp"

namespace rq::test {
namespace {

constexpr Amount kCores = 15;

class Reference {
 public:
  Reference(const Trace& trace, std::string policy) : policy_(std::move(policy)) {
    for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
      const TraceJob& job = trace.jobs[i];
      jobs_.push_back({job.submit, job.run, job.estimate, trace.demand(i).cores()});
    }
  }

  /// Goes second by second.
  std::vector<Time> starts() {
    for (auto next = jobs_.begin(); next != jobs_.end() || !waiting_.empty(); ++now_) {
      for (; next != jobs_.end() && next->submit == now_; ++next) arrive(*next);
      for (Job* const job : std::vector(running_)) {
        if (job->start + job->run == now_) end(*job);
      }
      if (policy_ == "conservative") start_the_booked();
    }
    std::vector<Time> starts(jobs_.size());
    std::ranges::transform(jobs_, starts.begin(), &Job::start);
    return starts;
  }

 private:
  struct Job {
    Time submit, run, estimate;
    Amount size;
    Time start = -1;
    int booked_as = 0;
  };

  /// By estimates.
  Amount free_at(Time t) const {
    Amount free = kCores;
    for (const auto* jobs : {&running_, &waiting_}) {
      for (const Job* job : *jobs) {
        if (job->start >= 0 && job->start <= t && t < job->start + job->estimate) free -= job->size;
      }
    }
    return free;
  }
  bool fits(const Job& job) const { return job.size <= free_at(now_); }

  void start(Job& job) {
    job.start = now_;
    std::erase(waiting_, &job);
    running_.push_back(&job);
  }

  void arrive(Job& job) {
    waiting_.push_back(&job);
    if (policy_ == "conservative") return book(job);
    if (policy_ == "fcfs" || fits(job)) pass();
  }

  void end(Job& job) {
    std::erase(running_, &job);
    if (policy_ != "conservative") return pass();
    for (Job* const other : waiting_) {
      if (other->start > now_) book(*other);
    }
  }

  void pass() {
    while (!waiting_.empty() && fits(*waiting_.front())) start(*waiting_.front());
    if (policy_ == "fcfs" || waiting_.empty()) return;
    Time shadow = now_;
    while (free_at(shadow) < waiting_.front()->size) ++shadow;
    Amount spare = free_at(shadow) - waiting_.front()->size;
    for (Job* const job : std::vector(waiting_)) {
      const bool is_short = now_ + job->estimate <= shadow;
      if (!fits(*job) || (!is_short && job->size > spare)) continue;
      if (!is_short) spare -= job->size;
      start(*job);
    }
  }

  void book(Job& job) {
    const Time before = std::exchange(job.start, -1);
    Time start = now_;
    for (Time t = now_; t < start + job.estimate; ++t) {
      if (free_at(t) < job.size) start = t + 1;
    }
    job.start = start;
    if (start != before) job.booked_as = ++bookings_;
  }

  void start_the_booked() {
    std::vector<Job*> booked = waiting_;
    std::ranges::sort(booked, {}, &Job::booked_as);
    for (Job* const job : booked) {
      if (job->start == now_) start(*job);
    }
  }

  std::string policy_;
  std::vector<Job> jobs_;
  std::vector<Job*> waiting_;
  std::vector<Job*> running_;
  Time now_ = 0;
  int bookings_ = 0;
};

/// Conservative backfilling with particular cores: at each end, every reservation is given up and
/// looked for again.
class ReferenceOnAGraph {
 public:
  ReferenceOnAGraph(const Trace& trace, Engine& engine)
      : trace_(trace), engine_(engine), starts_(trace.jobs.size()) {
    Warnings unused;
    requests_ = requests_for(trace, engine.graph(), unused);
  }

  std::vector<Time> starts() {
    for (std::size_t next = 0; next < starts_.size() || !waiting_.empty();) {
      for (; next < starts_.size() && trace_.jobs[next].submit == engine_.now(); ++next) {
        book(waiting_.emplace_back(next), *earliest(next, kHorizon));
      }
      for (const std::size_t job : std::vector(running_)) {
        if (starts_[job] + trace_.jobs[job].run == engine_.now()) end(job);
      }
      for (const std::size_t job : std::vector(by_booking_)) {
        if (starts_[job] == engine_.now()) start(job);
      }
      engine_.advance_to(engine_.now() + 1);
    }
    return starts_;
  }

 private:
  std::optional<Booking> earliest(std::size_t job, Time before) {
    return engine_.place_earliest(Query(requests_[trace_.jobs[job].demand]),
                                  {engine_.now(), before}, trace_.jobs[job].estimate);
  }

  void book(std::size_t job, const Booking& booking) {
    starts_[job] = engine_.hold(job, booking).window.start;
    std::erase(by_booking_, job);
    by_booking_.push_back(job);
  }

  Booking lift(std::size_t job) {
    Booking held = *engine_.ledger().find(job);
    engine_.cancel(job);
    return held;
  }

  void start(std::size_t job) {
    engine_.hold(job, lift(job));
    std::erase(waiting_, job);
    std::erase(by_booking_, job);
    running_.push_back(job);
  }

  void end(std::size_t ended) {
    std::erase(running_, ended);
    if (engine_.ledger().find(ended) != nullptr) engine_.cancel(ended);
    for (const std::size_t job : waiting_) {
      if (starts_[job] <= engine_.now()) continue;
      const Booking held = lift(job);
      if (const std::optional<Booking> earlier = earliest(job, starts_[job])) {
        book(job, *earlier);
      } else {
        engine_.hold(job, held);
      }
    }
  }

  const Trace& trace_;
  Engine& engine_;
  std::vector<Request> requests_;
  std::vector<Time> starts_;
  std::vector<std::size_t> waiting_;
  std::vector<std::size_t> by_booking_;
  std::vector<std::size_t> running_;
};

Trace random_trace(std::uint64_t seed, int jobs) {
  Dice dice(seed);
  Trace trace{.source = "random", .format = "csv"};
  for (Amount cores = 1; cores <= kCores; ++cores) trace.demands.push_back({cores * kMilli});
  const Time longest = dice.from(2, 30);
  const Amount widest = dice.from(4, kCores);
  for (Time submit = 0; jobs-- > 0; submit += dice.from(0, 1) * dice.from(0, longest / 3 + 1)) {
    const Time estimate = dice.from(1, longest);
    trace.jobs.push_back({.submit = submit,
                          .arrival = submit,
                          .run = dice.one_in(2) ? estimate : dice.from(1, estimate),
                          .estimate = estimate,
                          .demand = static_cast<std::uint32_t>(dice.from(0, widest - 1))});
  }
  return trace;
}

/// All jobs go to the first queue.
std::vector<Time> starts_of(const Trace& trace, const QueueConfig& config, auto&& machine) {
  const std::vector<std::uint32_t> routes(trace.jobs.size());
  const ReplayResult result = replay({trace, routes, {}}, config, machine);
  std::vector<Time> starts(result.jobs.size());
  std::ranges::transform(result.jobs, starts.begin(), &JobOutcome::start);
  return starts;
}

void expect_reference_starts(const std::string& policy, int traces, int jobs) {
  for (int seed = 1; seed <= traces; ++seed) {
    const Trace trace = random_trace(seed, jobs);
    ASSERT_EQ(starts_of(trace, QueueConfig::single(policy), kCores),
              Reference(trace, policy).starts())
        << "seed " << seed;
  }
}

TEST(Reference, Fcfs) { expect_reference_starts("fcfs", 50, 60); }
TEST(Reference, Easy) { expect_reference_starts("easy", 150, 60); }
TEST(Reference, EasyInADeepQueue) { expect_reference_starts("easy", 4, 600); }
TEST(Reference, Conservative) { expect_reference_starts("conservative", 120, 25); }

TEST(Reference, ConservativeOnAGraph) {
  for (int seed = 1; seed <= 36; ++seed) {
    Trace trace = random_trace(seed, 60);
    for (JobDemand& demand : trace.demands) {
      if (seed % 2 == 0) demand.nodes = divide_rounding_up(demand.cores(), 5);
    }
    // An end that frees nothing early starts no pass, while the reference would weigh its nodes.
    for (TraceJob& job : trace.jobs) ++job.estimate;
    const Settings settings{.policy = std::array{"first", "low", "firstnodex"}[seed % 3]};
    Engine engine(fifteen_cores(), settings);
    Engine plain(fifteen_cores(), settings);
    ASSERT_EQ(starts_of(trace, QueueConfig::single("conservative"), engine),
              ReferenceOnAGraph(trace, plain).starts())
        << "seed " << seed;
  }
}

TEST(Reference, WithoutReservationsAGraphGivesTheStartsOfACount) {
  for (int seed = 1; seed <= 30; ++seed) {
    const Trace trace = random_trace(seed, 80);
    for (const char* policy : {"fcfs", "best-effort"}) {
      Engine engine(fifteen_cores());
      ASSERT_EQ(starts_of(trace, QueueConfig::single(policy), engine),
                starts_of(trace, QueueConfig::single(policy), kCores))
          << policy << ", seed " << seed;
    }
  }
}

TEST(Reference, ALimitOnReservationsMattersOnlyBeyondIt) {
  const auto starts_with = [](const Trace& trace, const std::string& limit) {
    const std::string file = "queues: [{name: q, policy: conservative, reservations: " + limit;
    return starts_of(trace, config_of(file + "}]"), kCores);
  };
  int differing = 0;
  for (int seed = 1; seed <= 30; ++seed) {
    const Trace trace = random_trace(seed, 60);
    ASSERT_EQ(starts_with(trace, "60"), starts_with(trace, "all")) << "seed " << seed;
    differing += starts_with(trace, "2") != starts_with(trace, "all") ? 1 : 0;
  }
  EXPECT_GT(differing, 15);
}

TEST(Reference, NoPolicyBorrowsWhatIsNotLent) {
  Trace trace{.source = "three", .format = "csv", .demands = {{5 * kMilli}}};
  trace.jobs.assign(3, {.run = 10, .estimate = 10});
  for (const std::string policy : {"fcfs", "best-effort", "easy", "conservative"}) {
    QueueConfig config = config_of("queues: [{name: a, policy: " + policy +
                                   ", cohort: c, quota: {core: 5}, borrow: true},"
                                   "{name: b, cohort: c, quota: {core: 10}}]");
    config.queues[1].quotas[0].lend = 5;
    EXPECT_EQ(starts_of(trace, config, kCores), (std::vector<Time>{0, 0, 10})) << policy;
  }
}

}  // namespace
}  // namespace rq::test
