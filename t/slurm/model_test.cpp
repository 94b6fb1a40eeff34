// The controller plans only for the jobs that matter, and remembers what has failed. The model here
// plans for every job in every pass, minute by minute, and must start the same jobs on the same
// nodes.
#include <fmt/core.h>

#include <random>

#include "slurm/control/controller.hpp"
#include "slurm/select/select.hpp"
#include "t/slurm/cluster.hpp"

namespace rq::test {
namespace {

using slurm::Allocation;
using slurm::kMinute;
using slurm::NodeSet;

class LiteralSlurm {
 public:
  struct Job {
    slurm::Demand demand;
    Time limit;
    Time runtime;
    Time start = -1;
    Allocation allocation = {};
  };

  explicit LiteralSlurm(const slurm::Config& config) : config_(config) {}

  void pass(Time now) {
    now_ = now;
    for (Job& job : jobs) {
      if (job.start < 0 && !start(job, ~config_.no_nodes())) break;
    }
    plans_.clear();
    for (Job& job : jobs) {
      if (job.start < 0 && !start(job, unplanned(now, job.limit))) plan(job);
    }
  }

  std::vector<Job> jobs;

 private:
  struct Plan {
    Window window;
    NodeSet nodes;
  };

  bool runs(const Job& job) const { return job.start >= 0 && job.start + job.runtime > now_; }

  std::optional<Allocation> select_at(Time time, const Job& job, const NodeSet& nodes) const {
    slurm::Room room(config_);
    for (const Job& other : jobs) {
      if (runs(other) && other.start + other.limit > time) room.take(other.allocation);
    }
    return select_nodes(job.demand, nodes, room, config_);
  }

  bool start(Job& job, const NodeSet& nodes) {
    const std::optional<Allocation> allocation = select_at(now_, job, nodes);
    if (!allocation) return false;
    job.allocation = *allocation;
    job.start = now_;
    return true;
  }

  NodeSet unplanned(Time start, Time limit) const {
    NodeSet nodes = ~config_.no_nodes();
    for (const Plan& plan : plans_) {
      if (plan.window.start <= start + limit && plan.window.end > start) nodes -= plan.nodes;
    }
    return nodes;
  }

  /// Now, and the last end of each batch of the jobs on those nodes.
  std::vector<Time> times_to_try(const NodeSet& nodes) const {
    std::set<Time> ends;
    for (const Job& job : jobs) {
      if (runs(job) && nodes_of(job.allocation, config_).intersects(nodes)) {
        ends.insert(job.start + job.limit);
      }
    }
    std::vector<Time> times = {now_};
    Time span = 30;
    for (const Time end : ends) {
      const Time base = *ends.begin() + 30;
      if (times.size() == 1 || end > base + span) times.push_back(end);
      while (end > base + span) span *= 2;
      times.back() = end;
    }
    return times;
  }

  void plan(const Job& job) {
    const Time horizon = now_ + config_.scheduler.bf_window * kMinute;
    for (Time from = now_; from <= horizon;) {
      Time opening = from + kMinute;
      while (opening <= horizon &&
             unplanned(opening, 0).is_subset_of(unplanned(opening - kMinute, 0))) {
        opening += kMinute;
      }
      const NodeSet nodes = unplanned(from, job.limit);
      Time next = opening;
      for (const Time time : times_to_try(nodes)) {
        const std::optional<Allocation> allocation =
            time <= std::min(opening, horizon) ? select_at(time, job, nodes) : std::nullopt;
        if (!allocation) continue;
        next = std::max(time, from);
        if (!nodes_of(*allocation, config_).is_subset_of(unplanned(next, job.limit))) break;
        const Time end = next + job.limit >= horizon ? slurm::kForever : next + job.limit;
        return plans_.push_back({{next, end}, nodes_of(*allocation, config_)});
      }
      from = next;
    }
  }

  const slurm::Config& config_;
  Time now_ = 0;
  std::vector<Plan> plans_;
};

std::string random_options(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const std::string size = pick({"-c 1", "-c 3", "-n 6", "-N 2 -c 4", "-N 3 -c 2",
                                 "-N 5 --exclusive", "-G 3", "-N 2 --gres=gpu:1"});
  const std::string memory = pick({"", "", "--mem=5000"});
  return fmt::format("{} {} -t {}", size, memory, pick({"2", "5", "9", "20"}));
}

constexpr const char* kMixedNodes =
    "SchedulerParameters=bf_window=45\nDefMemPerCPU=500\nNodeName=n[1-4] CPUs=4 RealMemory=8000\n"
    "NodeName=g[1-2] CoresPerSocket=3 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:2 "
    "Weight=2\nPartitionName=p Nodes=ALL Default=YES\n";

TEST(SlurmModel, TheLazyBackfillStartsWhatTheLiteralOneDoes) {
  int passed = 0;
  for (unsigned seed = 1; seed <= 25; ++seed) {
    std::mt19937 random(seed);
    Warnings warnings;
    const auto cluster = std::make_shared<const slurm::Cluster>(
        slurm::read_cluster({"slurm.conf", kMixedNodes}, {}, warnings));
    const slurm::Config& config = cluster->config;
    slurm::Controller controller(cluster, {}, 0);
    LiteralSlurm model(config);
    for (Time now = 0; now < 50 * kMinute; now += kMinute) {
      controller.set_clock(static_cast<double>(now));
      while (model.jobs.size() < 25 && random() % 2 == 0) {
        const slurm::JobOptions options = slurm::read_job_options(nullptr, random_options(random));
        const Time runtime = kMinute * static_cast<Time>(1 + random() % (options.limit / kMinute));
        controller.submit(controller.admit(options, "ann"), runtime);
        model.jobs.push_back(
            {demand_in(config.partitions[0], options.shape, config), options.limit, runtime});
      }
      controller.settle();
      model.pass(now);
    }
    Time latest = 0;
    for (const slurm::Job& job : controller.jobs()) {
      const LiteralSlurm::Job& literal = model.jobs[job.index];
      ASSERT_EQ(job.state == slurm::Job::kPending ? -1 : job.start, literal.start)
          << "seed " << seed << ", job " << job.id;
      ASSERT_EQ(nodes_of(job.allocation, config), nodes_of(literal.allocation, config))
          << "seed " << seed;
      passed += literal.start >= 0 && literal.start < latest ? 1 : 0;
      latest = std::max(latest, literal.start);
    }
  }
  EXPECT_GT(passed, 100);
}

TEST(SlurmModel, ExplainForetellsWhatSubmitDoesAndNothingIsBookedTwice) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    std::mt19937 random(seed);
    SlurmSession session(
        std::string(kMixedNodes) +
        "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nPartitionName=own Nodes=ALL "
        "PriorityTier=2");
    for (int step = 0; step < 12; ++step) {
      session.submit(random_options(random) + (random() % 4 == 0 ? " -p own" : ""));
      session.advance(random() % 200);
      const Ledger& ledger = session.site->engine().ledger();
      std::map<VertexId, Amount> pools;
      for (const auto& booked : ledger.bookings()) {
        for (const Claim& claim : claims_of(ledger.tree(), booked.second.placement)) {
          ASSERT_LE(pools[claim.vertex] += claim.amount,
                    ledger.tree().graph().kind(claim.vertex).size)
              << "seed " << seed;
        }
      }
    }
    const std::string last = random_options(random) + " -p own";
    const slurm::Advice advice = session.advice(last);
    const JobId id = session.submit(last);
    session.advance(std::nullopt);
    EXPECT_EQ(session.row(id).outlook.start, advice.start) << "seed " << seed;
    EXPECT_EQ(session.row(id).outlook.placement->nodes, advice.placement->nodes) << "seed " << seed;
    EXPECT_TRUE(session.site->engine().ledger().bookings().empty());
  }
}

}  // namespace
}  // namespace rq::test
