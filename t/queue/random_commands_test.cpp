// Seeded random commands on a Site with unequal nodes, checked against a plain account of what the
// machine has and what each job asks for.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "site/site.hpp"
#include "t/queue/fixtures.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

constexpr Time kShortestJob = 6;

/// What a queue or a job asks of its nodes.
enum Wish { kAny, kFast, kNotSlow };

struct ModelNode {
  Amount cores;
  std::set<std::string> properties = {};
  bool is_down = false;

  bool meets(Wish wish) const {
    return wish == kAny ||
           (wish == kFast ? properties.contains("fast") : !properties.contains("slow"));
  }
};

struct ModelQueue {
  std::string_view policy;
  Amount quota;
  Wish wish;
};

struct ModelJob {
  std::size_t queue;
  Amount nodes;
  /// On each; 0 for whole nodes.
  Amount cores;
  Wish wish;
};

class RandomCommands {
 public:
  explicit RandomCommands(std::uint64_t seed) : dice_(seed), site_(open()) {}

  void run(int commands) {
    for (int i = 0; i < commands && !testing::Test::HasFailure(); ++i) {
      run_one();
      check();
    }
    for (int i = 0; i < 100 && !running().empty(); ++i) advance(kShortestJob - 1);
    EXPECT_FALSE(testing::Test::HasFailure()) << log_;
  }

  /// How often each check had something to look at.
  static inline std::map<std::string, int> seen;

 private:
  using Verdict = Explanation::Verdict;

  static std::string constraint(Wish wish) {
    return wish == kAny ? "{}" : wish == kFast ? "{properties: [fast]}" : "{properties: [^slow]}";
  }

  std::unique_ptr<Site> open() {
    std::vector<std::string> ranks(dice_.from(3, 6));
    for (std::size_t n = 0; n < ranks.size(); ++n) {
      const ModelNode node{dice_.from(1, 4)};
      nodes_[fmt::format("node{}", n)] = node;
      ranks[n] =
          fmt::format(R"({{"rank": "{}", "children": {{"core": "0-{}"}}}})", n, node.cores - 1);
    }
    const Input machine{"R", fmt::format(R"({{"version": 1, "execution": {{"R_lite": [{}], )"
                                         R"("nodelist": ["node[0-{}]"]}}}})",
                                         fmt::join(ranks, ", "), ranks.size() - 1)};
    std::string file = "queues:\n";
    for (int q = 0; q < 2; ++q) {
      const auto policies = queue_policy_names();
      const ModelQueue& queue = queues_.emplace_back(
          ModelQueue{policies[dice_.from(0, std::ssize(policies) - 1)], dice_.from(2, 10), wish()});
      file += fmt::format("- {{name: q{}, policy: {}, quota: {{core: {}}}, preempt: {}{}}}\n", q,
                          queue.policy, queue.quota, dice_.one_in(2) ? "any-queue" : "never",
                          queue.wish == kAny ? "" : ", nodes: " + constraint(queue.wish));
    }
    constexpr const char* kMatchPolicies[] = {"first", "low", "high", "pack"};
    const SiteOptions options{.settings = {.policy = kMatchPolicies[dice_.from(0, 3)]},
                              .queue_file = scratch_file("random-queues.yaml", file)};
    log_ = fmt::format("-P {}\n{}\n{}", options.settings.policy, machine.text, file);

    Warnings warnings;
    return Site::open(options, &machine, warnings);
  }

  Wish wish() { return dice_.one_in(3) ? static_cast<Wish>(dice_.from(kFast, kNotSlow)) : kAny; }

  void run_one() {
    const auto roll = dice_.from(0, 19);
    if (roll < 9) return submit();
    if (roll < 13) return advance(dice_.from(1, kShortestJob - 1));
    if (roll < 15) return change_job();
    auto& [name, node] = *std::next(nodes_.begin(), dice_.from(0, std::ssize(nodes_) - 1));
    const Resources resources = site_->resources(name);
    if (roll < 17) {
      node.is_down = !node.is_down;
      log_ += fmt::format("set-status {} {}\n", name, node.is_down ? "down" : "up");
      site_->set_status(resources, node.is_down);
    } else if (roll < 19) {
      const std::string property = dice_.one_in(2) ? "fast" : "slow";
      node.properties.insert(property);
      log_ += fmt::format("set-property {} {}=1\n", name, property);
      site_->set_property(resources, property, "1");
    } else if (nodes_.size() > 2) {
      log_ += fmt::format("remove {}\n", name);
      nodes_.erase(std::string(name));
      site_->remove(resources);
    }
  }

  void advance(Time duration) {
    log_ += fmt::format("advance {}\n", duration);
    site_->advance(duration, std::atomic<bool>(false));
    check();
  }

  void submit() {
    const ModelJob job{static_cast<std::size_t>(dice_.from(0, 1)), dice_.from(1, 3),
                       dice_.from(0, 2), wish()};
    const std::string resources =
        job.cores == 0
            ? fmt::format("{{type: slot, count: {}, label: a, with: [{{type: node, count: 1}}]}}",
                          job.nodes)
            : fmt::format(
                  "{{type: node, count: {}, with: [{{type: slot, count: 1, label: a, "
                  "with: [{{type: core, count: {}}}]}}]}}",
                  job.nodes, job.cores);
    const Input text{"job",
                     fmt::format("{{version: 9999, resources: [{}], tasks: [{{command: [a], slot: "
                                 "a, count: {{per_slot: 1}}}}], "
                                 " attributes: {{system: "
                                 "{{duration: {}, constraints: {}}}}}}}",
                                 resources, dice_.from(kShortestJob, 25), constraint(job.wish))};
    const QueueChoice choice{fmt::format("q{}", job.queue), std::to_string(dice_.from(0, 2))};
    log_ += fmt::format("submit to {} at {}: {}\n", *choice.queue, *choice.priority, text.text);

    const Explanation said = site_->explain({text.name, &text}, choice).explanation;
    EXPECT_EQ(said.verdict == Verdict::kNever, !fits_when_idle(job, false));
    const QueuedJob* queued = nullptr;
    try {
      queued = site_->submit({text.name, &text}, choice).job;
    } catch (const Error& error) {
      ++seen["refusals"];
      EXPECT_EQ(said.verdict, Verdict::kNever) << error.what();
      return;
    }
    jobs_[queued->id] = job;
    EXPECT_NE(said.verdict, Verdict::kNever);
    EXPECT_EQ(said.verdict == Verdict::kNow, !queued->is_pending());
    if (said.verdict == Verdict::kLater && dice_.one_in(3)) await(*queued, said.start);
  }

  void await(const QueuedJob& job, Time start) {
    ++seen["promised starts"];
    check();
    while (job.is_pending() && site_->engine().now() < start) advance(1);
    EXPECT_FALSE(job.is_pending());
    EXPECT_EQ(site_->engine().now(), start);
  }

  void change_job() {
    const QueueList list = site_->queue({});
    if (list.jobs.empty()) return;
    const QueuedJob& job = *list.jobs[dice_.from(0, std::ssize(list.jobs) - 1)];
    if (job.has_ended()) return;
    if (job.is_pending() || dice_.one_in(3)) {
      log_ += fmt::format("cancel {}\n", job.id);
      site_->cancel(job.id);
      return;
    }
    const Amount count = dice_.from(1, 4);
    log_ += fmt::format("resize {} {}\n", job.id, count);
    try {
      site_->resize(job.id, count, false, "");
      resized_.insert(job.id);
      ++seen["resizes"];
    } catch (const Error& error) {
      log_ += fmt::format("  {}\n", error.what());
    }
  }

  bool may_use(const ModelJob& job, const ModelNode& node) const {
    return node.meets(job.wish) && node.meets(queues_[job.queue].wish);
  }

  bool fits_when_idle(const ModelJob& job, bool heeds_status) const {
    std::vector<Amount> costs;
    for (const auto& [name, node] : nodes_) {
      if (may_use(job, node) && node.cores >= job.cores && !(heeds_status && node.is_down)) {
        costs.push_back(job.cores == 0 ? node.cores : job.cores);
      }
    }
    std::ranges::sort(costs);
    return std::ssize(costs) >= job.nodes &&
           std::reduce(costs.begin(), costs.begin() + job.nodes) <= queues_[job.queue].quota;
  }

  std::vector<const QueuedJob*> running() {
    std::vector<const QueuedJob*> jobs = site_->queue({}).jobs;
    std::erase_if(jobs, [](const QueuedJob* job) { return job->state != JobState::kRunning; });
    return jobs;
  }

  void check() {
    const std::vector<const QueuedJob*> jobs = running();
    if (jobs.empty()) check_nothing_starves();
    for (const QueuedJob* job : jobs) check_new_nodes(*job);
    check_nothing_is_booked_twice();
  }

  void check_nothing_starves() {
    std::vector<const QueuedJob*> waiting = site_->queue({}).jobs;
    std::erase_if(waiting, [](const QueuedJob* job) { return !job->is_pending(); });
    std::ranges::sort(waiting, GoesBefore{});
    std::set<std::size_t> held_up;
    for (const QueuedJob* job : waiting) {
      ++seen["waits on the idle machine"];
      if (!held_up.contains(job->queue) && !resized_.contains(job->id)) {
        EXPECT_FALSE(fits_when_idle(jobs_[job->id], true)) << "job " << job->id << " starves";
      }
      if (queues_[job->queue].policy == "fcfs") held_up.insert(job->queue);
    }
  }

  /// A job keeps a node that changes under it, so only those that it has just been given count.
  void check_new_nodes(const QueuedJob& job) {
    std::set<std::string>& known = nodes_of_run_[{job.id, job.preemptions}];
    const std::vector<std::string> names = site_->job(job.id, false).holding.node_names();
    for (const std::string& name : names) {
      if (known.contains(name)) continue;
      ++seen["nodes given"];
      EXPECT_TRUE(may_use(jobs_[job.id], nodes_.at(name)) && !nodes_.at(name).is_down)
          << "job " << job.id << " is on " << name;
    }
    known = {names.begin(), names.end()};
  }

  void check_nothing_is_booked_twice() {
    const Snapshot snapshot = site_->engine().snapshot();
    const Graph& graph = snapshot.graph;
    std::map<VertexId, std::vector<Window>> uses;
    for (const Snapshot::Job& job : snapshot.jobs) {
      std::set<VertexId> cores;
      for (const Claim& claim : job.claims) {
        if (graph.type(claim.vertex) == kCore) cores.insert(claim.vertex);
        if (graph.type(claim.vertex) != kNode || !claim.exclusive) continue;
        // A node's cores follow it.
        for (VertexId v = claim.vertex + 1; v < graph.size() && graph.type(v) == kCore; ++v) {
          cores.insert(v);
        }
      }
      for (const VertexId core : cores) {
        for (const Window& other : uses[core]) {
          ++seen["cores booked again"];
          EXPECT_TRUE(other.end <= job.window.start || job.window.end <= other.start)
              << "job " << job.id << " shares a core";
        }
        uses[core].push_back(job.window);
      }
    }
  }

  Dice dice_;
  std::string log_;
  std::map<std::string, ModelNode> nodes_;
  std::vector<ModelQueue> queues_;
  std::unique_ptr<Site> site_;
  std::map<JobId, ModelJob> jobs_;
  std::set<JobId> resized_;
  std::map<std::pair<JobId, std::int64_t>, std::set<std::string>> nodes_of_run_;
};

TEST(RandomCommands, ExplainAgreesWithSubmitAndNoRuleIsBroken) {
  for (int seed = 1; seed <= seed_count() && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomCommands(seed).run(40);
  }
  for (const char* check : {"refusals", "promised starts", "resizes", "waits on the idle machine",
                            "nodes given", "cores booked again"}) {
    EXPECT_GT(RandomCommands::seen[check], 0) << check;
  }
}

}  // namespace
}  // namespace rq::test
