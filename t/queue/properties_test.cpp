// Random queues and random use of them, watched by a listener that keeps its own accounts from what
// the ledger shows.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "sched/gang.hpp"
#include "sim/forecast.hpp"
#include "t/queue/fixtures.hpp"

namespace rq::test {
namespace {

struct Mix {
  /// Only policies that reserve nothing, and workers that fit anywhere: fitting is then arithmetic.
  bool is_plain = false;
  bool has_evictions = true;
};

class Watch {
 public:
  Watch(std::uint64_t seed, Mix mix)
      : dice_(seed),
        mix_(mix),
        engine_(fifteen_cores(), {.policy = seed % 2 == 0 ? "first" : "low"}),
        scheduler_(config_of(random_file()), engine_,
                   {.on_job = [this](JobEvent event, const QueuedJob& job) { hear(event, job); }}) {
  }

  std::string run() {
    for (int step = 0; step < 50; ++step) {
      act();
      scheduler_.settle();
      check_all();
    }
    std::vector<const QueuedJob*> jobs;
    for (const QueuedJob& job : scheduler_.jobs()) jobs.push_back(&job);
    for (const auto& [job, prospect] : forecast(scheduler_, jobs)) {
      EXPECT_NE(prospect.reason, "");
      if (job->id > 0) expected_[job->id] = prospect.start.value_or(-1);
    }
    while (const std::optional<Time> next = scheduler_.next_event()) {
      run_until(scheduler_, *next);
      check_all();
    }
    for (const QueuedJob& job : scheduler_.jobs()) EXPECT_EQ(ends_[job.id], 1) << job.id;
    EXPECT_TRUE(engine_.ledger().bookings().empty());
    return log_;
  }

  int evictions = 0;
  int promises_kept = 0;
  int resizes = 0;

 private:
  struct Limits {
    Amount own = kUnbounded;
    Amount most = kUnbounded;
    bool is_in_cohort = false;
    bool avoids_node0 = false;
  };

  std::string random_file() {
    const char* const kPolicies[] = {"fcfs", "best-effort", "easy", "conservative",
                                     "conservative, reservations: 2"};
    const char* const kPreempts[] = {"never", "own-queue", "any-queue"};
    const char* const kReclaims[] = {"never", "lower-priority", "any"};
    log_ = "queues:\n";
    for (Amount count = dice_.from(1, 3); count-- > 0;) {
      Limits& limits = limits_.emplace_back();
      log_ +=
          fmt::format("- {{name: q{}, policy: {}, preempt: {}, retry: {{limit: {}, backoff: {}}}",
                      count, kPolicies[dice_.from(0, mix_.is_plain ? 1 : 4)],
                      kPreempts[dice_.from(0, 2)], dice_.from(0, 4), dice_.from(0, 2));
      if (!dice_.one_in(4)) {
        limits.most = limits.own = dice_.from(3, 9);
        limits.is_in_cohort = !dice_.one_in(4);
        log_ += fmt::format(", quota: {{core: {}}}", limits.own);
      }
      if (limits.is_in_cohort) {
        limits.most += dice_.from(0, 8);
        log_ +=
            fmt::format(", cohort: c, borrow: {{core: {}}}, reclaim: {}", limits.most - limits.own,
                        kReclaims[mix_.has_evictions ? dice_.from(0, 2) : 0]);
      }
      limits.avoids_node0 = !mix_.is_plain && dice_.one_in(4);
      log_ += limits.avoids_node0 ? ", nodes: {hostlist: ['node[1-2]']}}\n" : "}\n";
    }
    return log_;
  }

  void act() {
    const std::int64_t choice = dice_.from(0, 9);
    const JobId some_job =
        dice_.from(std::max<JobId>(engine_.next_job_id() - 8, 1), engine_.next_job_id());
    try {
      if (choice < 5) return submit();
      if (choice < 7) return run_until(scheduler_, scheduler_.now() + dice_.from(1, 8));
      if (choice < 9) return scheduler_.resize(some_job, dice_.from(1, 8));
      scheduler_.cancel(some_job);
    } catch (const Error& error) {
      log_ += fmt::format("{}\n", error.what());
    }
  }

  void submit() {
    const Amount least = dice_.from(1, 6);
    const Amount width = mix_.is_plain ? 1 : dice_.from(1, 3);
    const Entry workers{
        .type = "slot",
        .count = dice_.one_in(3) ? Count::series(least, least + dice_.from(1, 5)) : Count(least),
        .label = "worker",
        .with = {{"core", Count(width)}}};
    const std::size_t queue = dice_.from(0, std::ssize(limits_) - 1);
    scheduler_.submit({scheduler_.need_for(itemized({"job", {workers}}), queue), queue,
                       mix_.has_evictions ? dice_.from(0, 2) : 0, dice_.from(1, 30),
                       dice_.from(0, 1) * dice_.from(1, 35)});
  }

  void hear(JobEvent event, const QueuedJob& job) {
    log_ += fmt::format("t={} job {} event {} state {}\n", engine_.now(), job.id,
                        static_cast<int>(event), static_cast<int>(job.state));
    if (job.has_ended()) ++ends_[job.id];
    if (event == JobEvent::kEvicted) {
      ++evictions;
      victims_.emplace_back(&job, cores_.at(&job));
    }
    if (event == JobEvent::kResized) {
      ++resizes;
      check_victims(job, cores_booked(job) - cores_.at(&job));
    }
    if (event == JobEvent::kStarted) {
      check_victims(job, job.need->request->resources[0].count.min());
      check_start(job);
    }
    cores_.erase(&job);
    if (job.state != JobState::kRunning) return;
    cores_[&job] = cores_booked(job);
    EXPECT_TRUE(has_room(job.queue, 0)) << "a quota is exceeded by job " << job.id;
  }

  Amount cores_booked(const QueuedJob& job) const {
    const Booking* const booking = engine_.ledger().find(job.id);
    if (booking == nullptr || booking->window.start > engine_.now()) return 0;
    for (const Claim& claim : claims_of(engine_.tree(), booking->placement)) {
      const std::string path = engine_.graph().path(0, claim.vertex);
      EXPECT_FALSE(limits_[job.queue].avoids_node0 && path.find("node0") != std::string::npos);
    }
    return units_by_type(engine_.tree(), booking->placement)[kCore];
  }

  /// Whether the machine, the queue and its cohort could take that many more.
  bool has_room(std::size_t queue, Amount more) const {
    Amount machine = 15;
    Amount own = limits_[queue].most;
    Amount cohort = 0;
    for (const Limits& limits : limits_) cohort += limits.is_in_cohort ? limits.own : 0;
    for (const auto& [job, cores] : cores_) {
      // Its end is yet to be announced.
      if (job->window.end <= engine_.now()) continue;
      machine -= cores;
      own -= job->queue == queue ? cores : 0;
      cohort -= limits_[job->queue].is_in_cohort ? cores : 0;
    }
    return std::min(machine, own) >= more && (!limits_[queue].is_in_cohort || cohort >= more);
  }

  void check_victims(const QueuedJob& job, Amount needed) {
    for (const auto& [victim, cores] : std::exchange(victims_, {})) {
      const bool is_reclaimed = victim->queue != job.queue && limits_[victim->queue].is_in_cohort;
      EXPECT_TRUE(victim->priority < job.priority || is_reclaimed);
      cores_[victim] = cores;
      EXPECT_FALSE(mix_.is_plain && has_room(job.queue, needed))
          << "job " << victim->id << " could have been spared";
      cores_.erase(victim);
    }
  }

  void check_start(const QueuedJob& job) {
    if (const auto promise = promises_.extract(job.id)) {
      EXPECT_LE(engine_.now(), promise.mapped()) << "job " << job.id << " was delayed";
      ++promises_kept;
    }
    if (const auto expected = expected_.extract(job.id)) {
      EXPECT_EQ(engine_.now(), expected.mapped()) << "the forecast for job " << job.id;
    }
  }

  void check_all() {
    EXPECT_TRUE(victims_.empty()) << "nothing started in their place";
    for (const QueuedJob& job : scheduler_.jobs()) {
      const Entry& workers = job.need->request->resources[0];
      const Amount count = job.state == JobState::kRunning ? counts_of(job)[0] : 0;
      EXPECT_TRUE(job.state != JobState::kRunning || count >= workers.count.min());
      EXPECT_EQ(cores_booked(job), count * workers.with[0].count.min()) << "job " << job.id;
      if (job.state == JobState::kRunning) {
        EXPECT_EQ(std::ssize(engine_.ledger().find(job.id)->placement.grants), count) << job.id;
      }
      if (job.is_reserved && !mix_.has_evictions) {
        Time& promise = promises_.try_emplace(job.id, job.window.start).first->second;
        promise = std::min(promise, job.window.start);
      }
    }
  }

  Dice dice_;
  Mix mix_;
  std::string log_;
  std::vector<Limits> limits_;
  Engine engine_;
  Scheduler scheduler_;
  std::map<const QueuedJob*, Amount> cores_;
  std::vector<std::pair<const QueuedJob*, Amount>> victims_;
  std::map<JobId, Time> promises_;
  std::map<JobId, Time> expected_;
  std::map<JobId, int> ends_;
};

/// Returns the sum of that tally, to show that the seeds reach what is to be tested.
int watch_seeds(Mix mix, int Watch::*tally) {
  int sum = 0;
  for (int seed = 1; seed <= seed_count() && !testing::Test::HasFailure(); ++seed) {
    Watch watch(seed, mix);
    const std::string log = watch.run();
    if (testing::Test::HasFailure()) ADD_FAILURE() << "seed " << seed << "\n" << log;
    sum += watch.*tally;
  }
  return sum;
}

TEST(Properties, QuotasHoldGangsStayWholeAndEveryJobEndsAsForecast) {
  EXPECT_GT(watch_seeds({}, &Watch::evictions), 50);
}

TEST(Properties, NoVictimCouldBeSpared) {
  EXPECT_GT(watch_seeds({.is_plain = true}, &Watch::evictions), 50);
}

TEST(Properties, AResizedJobHasAGrantForEachWorker) {
  EXPECT_GT(watch_seeds({.is_plain = true, .has_evictions = false}, &Watch::resizes),
            seed_count() / 2);
}

TEST(Properties, BackfillNeverDelaysAReservation) {
  EXPECT_GT(watch_seeds({.has_evictions = false}, &Watch::promises_kept), 200);
}

TEST(Properties, TheSameInputGivesTheSameOutput) {
  for (int seed = 1; seed <= 20; ++seed) {
    // Both exist at once, so that their addresses differ.
    Watch first(seed, {});
    Watch second(seed, {});
    ASSERT_EQ(first.run(), second.run());
  }
}

// A pass rules most of these out by comparing them with smaller ones that failed.
TEST(Properties, APassMissesNoJobAmongManyShapes) {
  for (const char* policy : {"best-effort", "easy"}) {
    Dice dice(1);
    Engine engine(machine_in("data/queues/150-cpus.graphml"));
    Scheduler scheduler(QueueConfig::single(policy), engine, {});
    for (int i = 0; i < 1500; ++i) {
      const Entry slot{
          "slot", Count(dice.from(1, 3)), "", {}, {}, "s", {{"core", Count(dice.from(1, 3))}}};
      const Entry nodes{.type = "node", .count = Count(dice.from(1, 15)), .with = {slot}};
      scheduler.submit({scheduler.need_for({"job", {nodes}}, 0), 0, 0, dice.from(1, 500)});
    }
    for (int pass = 0; pass < 25; ++pass) {
      run_until(scheduler, scheduler.next_event().value());
      for (const QueuedJob& job : scheduler.jobs()) {
        if (!job.is_pending()) continue;
        ASSERT_FALSE(engine.place(*job.need->quorum, Window::from(engine.now(), job.estimate)))
            << policy << ": job " << job.id << " fits at " << engine.now();
      }
    }
  }
}

}  // namespace
}  // namespace rq::test
