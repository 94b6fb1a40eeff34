// Random trees of cohorts under random workloads, against Kueue's rules of quota taken literally:
// every sum is worked out anew from the running jobs.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "kube/manifest.hpp"
#include "kube/nodes.hpp"
#include "kube/queues.hpp"
#include "t/kubernetes/yaml.hpp"
#include "t/queue/fixtures.hpp"

namespace rq::test {
namespace {

constexpr int kFlavors = 2;
constexpr int kResources = 2;
constexpr const char* kResourceNames[] = {"cpu", "nvidia.com/gpu"};

struct ModelAccount {
  std::string name;
  int parent;
  bool is_queue;
  Terms terms[kFlavors][kResources] = {};
  bool is_strict = false;
  std::string within = "Never";
  std::string reclaim = "Never";
  bool shuns_borrowing = false;
  bool stops_to_preempt = false;
};

struct ModelJob {
  int queue;
  Amount asks[kResources];
  Priority priority;
  /// -1 unless it is admitted.
  int flavor = -1;
};

class QuotaModel {
 public:
  std::vector<ModelAccount> accounts;
  std::map<JobId, ModelJob> jobs;

  Amount quota(int a, int f, int r) const {
    Amount sum = accounts[a].terms[f][r].nominal;
    for (int c = 0; c < std::ssize(accounts); ++c) {
      sum += accounts[c].parent == a ? quota(c, f, r) - kept(c, f, r) : 0;
    }
    return sum;
  }
  Amount kept(int a, int f, int r) const {
    return std::max<Amount>(quota(a, f, r) - accounts[a].terms[f][r].lend, 0);
  }
  Amount used(int a, int f, int r) const {
    Amount sum = 0;
    for (const auto& [id, job] : jobs) sum += job.queue == a && job.flavor == f ? job.asks[r] : 0;
    for (int c = 0; c < std::ssize(accounts); ++c) {
      if (accounts[c].parent == a) sum += std::max<Amount>(used(c, f, r) - kept(c, f, r), 0);
    }
    return sum;
  }

  bool is_within_limits() const {
    for (int a = 0; a < std::ssize(accounts); ++a) {
      for (int i = 0; i < kFlavors * kResources; ++i) {
        const auto [f, r] = std::div(i, kResources);
        if (used(a, f, r) - quota(a, f, r) >
            (accounts[a].parent < 0 ? 0 : accounts[a].terms[f][r].borrow)) {
          return false;
        }
      }
    }
    return true;
  }

  /// Whether the job's queue is beyond its quota of something that the job has.
  bool borrows(JobId id) const {
    const ModelJob& job = jobs.at(id);
    for (int r = 0; r < kResources; ++r) {
      if (job.asks[r] > 0 && used(job.queue, job.flavor, r) > quota(job.queue, job.flavor, r)) {
        return true;
      }
    }
    return false;
  }

  bool would_fit(JobId id, int flavor, bool may_borrow = true) {
    const int before = std::exchange(jobs.at(id).flavor, flavor);
    const bool fits = is_within_limits() && (may_borrow || !borrows(id));
    jobs.at(id).flavor = before;
    return fits;
  }
};

std::string groups_of(const ModelAccount& account) {
  std::vector<std::string> flavors;
  for (int f = 0; f < kFlavors; ++f) {
    std::vector<std::string> resources;
    for (int r = 0; r < kResources; ++r) {
      const Terms& terms = account.terms[f][r];
      const auto limit = [](const char* key, Amount amount) {
        return amount == kUnbounded ? "" : fmt::format(", {}: {}", key, amount);
      };
      resources.push_back(fmt::format("{{name: {}, nominalQuota: {}{}{}}}", kResourceNames[r],
                                      terms.nominal, limit("borrowingLimit", terms.borrow),
                                      limit("lendingLimit", terms.lend)));
    }
    flavors.push_back(fmt::format("{{name: f{}, resources: [{}]}}", f, fmt::join(resources, ", ")));
  }
  return fmt::format("resourceGroups: [{{coveredResources: [cpu, nvidia.com/gpu], flavors: [{}]}}]",
                     fmt::join(flavors, ", "));
}

/// Fills in the model's accounts, and returns them as objects.
std::string random_tree(Dice& dice, bool is_fair, std::vector<ModelAccount>& accounts) {
  std::string text = kueue("ResourceFlavor", "f0", "") + kueue("ResourceFlavor", "f1", "");
  if (is_fair) {
    text += object("config.kueue.x-k8s.io/v1beta2", "Configuration", "", "fairSharing: {}");
  }
  const int cohorts = dice.from(1, 3);
  const bool may_be_strict = dice.one_in(3);
  for (int a = 0; a < cohorts + 4; ++a) {
    ModelAccount& account = accounts.emplace_back(ModelAccount{
        fmt::format("a{}", a),
        a == 0 ? -1 : static_cast<int>(dice.from(0, std::min(a, cohorts) - 1)), a >= cohorts});
    for (auto& of_flavor : account.terms) {
      for (Terms& terms : of_flavor) {
        terms.nominal = dice.from(0, account.is_queue ? 5 : 2);
        if (a > 0 && dice.one_in(4)) terms.borrow = dice.from(0, 4);
        if (a > 0 && dice.one_in(4)) terms.lend = dice.from(0, terms.nominal);
      }
    }
    std::string spec =
        fmt::format("{}, fairSharing: {{weight: {}}}", groups_of(account), dice.from(0, 3));
    if (a > 0) {
      spec +=
          fmt::format(", {}: a{}", account.is_queue ? "cohortName" : "parentName", account.parent);
    }
    if (account.is_queue) {
      account.is_strict = may_be_strict && dice.one_in(2);
      account.within =
          std::array{"Never", "LowerPriority", "LowerOrNewerEqualPriority"}[dice.from(0, 2)];
      account.reclaim = std::array{"Never", "LowerPriority", "Any"}[dice.from(0, 2)];
      spec += fmt::format(
          ", namespaceSelector: {{}}, queueingStrategy: {}, preemption: {{withinClusterQueue: {}, "
          "reclaimWithinCohort: {}{}}}",
          account.is_strict ? "StrictFIFO" : "BestEffortFIFO", account.within, account.reclaim,
          account.reclaim != "Never" && dice.one_in(3)
              ? ", borrowWithinCohort: {policy: LowerPriority}"
              : "");
      account.shuns_borrowing = dice.one_in(3);
      account.stops_to_preempt = dice.one_in(3);
      spec += fmt::format(", flavorFungibility: {{whenCanBorrow: {}, whenCanPreempt: {}}}",
                          account.shuns_borrowing ? "TryNextFlavor" : "MayStopSearch",
                          account.stops_to_preempt ? "MayStopSearch" : "TryNextFlavor");
    }
    text += kueue(account.is_queue ? "ClusterQueue" : "Cohort", account.name, spec);
  }
  return text;
}

struct Tally {
  int admissions = 0;
  int borrowers = 0;
  int own_victims = 0;
  int other_victims = 0;
  int left_waiting = 0;
  int refusals = 0;
};

class RandomRun {
 public:
  RandomRun(int seed, Tally& tally)
      : dice_(seed),
        tally_(tally),
        engine_(kube::read_cluster({"n", node("n", "cpu: 999, nvidia.com/gpu: 999, pods: 999")}, {},
                                   warnings_)),
        scheduler_(kube::read_queues(
                       Document::parse({"q", random_tree(dice_, seed % 2 == 1, model_.accounts)}),
                       warnings_),
                   engine_,
                   {.on_job = [this](JobEvent event, const QueuedJob& job) { hear(event, job); }}) {
  }

  void play() {
    for (int turn = 0; turn < 40 && !testing::Test::HasFailure(); ++turn) {
      submit();
      // A new controller must carry on from the jobs alone.
      if (dice_.one_in(15)) scheduler_.reconfigure(scheduler_.config());
      run_until(scheduler_, scheduler_.now() + dice_.from(0, 2));
      check_statement();
      check_that_nothing_waits_in_vain();
    }
  }

 private:
  void submit() {
    arriving_ = {static_cast<int>(std::ssize(model_.accounts) - dice_.from(1, 4)),
                 {dice_.from(1, 5), dice_.from(0, 3)},
                 dice_.from(0, 2)};
    const std::string manifest = pod(
        asking(fmt::format("cpu: {}, nvidia.com/gpu: {}", arriving_.asks[0], arriving_.asks[1])));
    const Request request =
        kube::read_manifest(Document::parse({"m", manifest}), catalog_, engine_.graph()).request;
    const std::size_t queue =
        scheduler_.config().queue_index(model_.accounts[arriving_.queue].name);
    QuotaModel idle{model_.accounts, {{0, arriving_}}};
    const bool could_ever_fit = idle.would_fit(0, 0) || idle.would_fit(0, 1);
    try {
      scheduler_.submit({scheduler_.need_for(for_a_queue(request), queue), queue,
                         arriving_.priority, dice_.from(3, 30)});
      EXPECT_TRUE(could_ever_fit);
    } catch (const Refusal&) {
      EXPECT_FALSE(could_ever_fit);
      ++tally_.refusals;
    }
  }

  void hear(JobEvent event, const QueuedJob& job) {
    if (event == JobEvent::kSubmitted) model_.jobs[job.id] = arriving_;
    if (event == JobEvent::kEvicted) victims_.push_back(job.id);
    if (event == JobEvent::kEnded) model_.jobs.erase(job.id);
    if (event != JobEvent::kStarted) return;

    ASSERT_EQ(job.award->flavors.size(), 1);
    const int flavor = job.award->flavors[0] == "f0" ? 0 : 1;
    std::map<JobId, int> held;
    for (const JobId victim : victims_) check_that_it_may_go(victim, job.id);
    for (const JobId victim : std::exchange(victims_, {})) {
      held[victim] = std::exchange(model_.jobs[victim].flavor, -1);
    }
    ASSERT_TRUE(model_.would_fit(job.id, flavor)) << "job " << job.id;
    // It may have evicted more in order not to borrow.
    const bool borrows = !model_.would_fit(job.id, flavor, false);
    for (const auto& [victim, its_flavor] : held) {
      model_.jobs[victim].flavor = its_flavor;
      EXPECT_FALSE(model_.would_fit(job.id, flavor, borrows))
          << victim << " was evicted for " << job.id << " without need";
      model_.jobs[victim].flavor = -1;
    }
    model_.jobs[job.id].flavor = flavor;
    EXPECT_EQ(job.award->borrows, borrows);
    ++tally_.admissions;
    tally_.borrowers += borrows ? 1 : 0;
  }

  void check_that_it_may_go(JobId victim, JobId evictor) {
    const ModelJob& theirs = model_.jobs[victim];
    const ModelJob& ours = model_.jobs[evictor];
    const bool is_own = theirs.queue == ours.queue;
    const std::string& policy =
        is_own ? model_.accounts[ours.queue].within : model_.accounts[ours.queue].reclaim;
    const bool is_newer_equal = policy == "LowerOrNewerEqualPriority" &&
                                theirs.priority == ours.priority && victim > evictor;
    EXPECT_TRUE(policy == "Any" || (policy != "Never" && theirs.priority < ours.priority) ||
                is_newer_equal);
    const auto is_beyond = [&](int r) {
      return model_.used(theirs.queue, theirs.flavor, r) >
             model_.quota(theirs.queue, theirs.flavor, r);
    };
    EXPECT_TRUE(is_own || is_beyond(0) || is_beyond(1))
        << victim << " was within its queue's quota";
    ++(is_own ? tally_.own_victims : tally_.other_victims);
  }

  void check_statement() {
    for (const AccountStatement& account : scheduler_.dispatcher().controller(0)->statement()) {
      const int a = std::stoi(account.name.substr(1));
      for (const QuotaLine& line : account.lines) {
        const int r = line.resource == "cpu" ? 0 : 1;
        const Amount scale = r == 0 ? 1000 : 1;
        EXPECT_EQ(line.used, scale * model_.used(a, line.flavor == "f0" ? 0 : 1, r));
        EXPECT_EQ(line.nominal, scale * model_.quota(a, line.flavor == "f0" ? 0 : 1, r));
      }
    }
  }

  /// The head of a strict queue may keep quota idle.
  void check_that_nothing_waits_in_vain() {
    if (std::ranges::any_of(model_.accounts, &ModelAccount::is_strict)) return;
    for (const auto& [id, job] : model_.jobs) {
      const ModelAccount& queue = model_.accounts[job.queue];
      // It may pass a flavor where it would borrow for one where each resource alone has victims.
      if (job.flavor >= 0 || (queue.shuns_borrowing && queue.stops_to_preempt)) continue;
      EXPECT_FALSE(model_.would_fit(id, 0) || model_.would_fit(id, 1)) << "job " << id << " waits";
      ++tally_.left_waiting;
    }
  }

  Dice dice_;
  Tally& tally_;
  Warnings warnings_;
  QuotaModel model_;
  kube::CatalogPtr catalog_ = std::make_shared<kube::Catalog>();
  Engine engine_;
  Scheduler scheduler_;
  ModelJob arriving_ = {};
  /// Since the last start.
  std::vector<JobId> victims_;
};

TEST(KueueModel, PassesNoLimitAndEvictsNobodyWithoutNeed) {
  Tally tally;
  for (int seed = 0; seed < seed_count() / 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomRun(seed, tally).play();
  }
  const int seeds = seed_count() / 2;
  EXPECT_GT(tally.admissions, 20 * seeds);
  EXPECT_GT(tally.borrowers, 6 * seeds);
  EXPECT_GT(tally.own_victims, seeds / 2);
  EXPECT_GT(tally.other_victims, seeds / 2);
  EXPECT_GT(tally.left_waiting, 6 * seeds);
  EXPECT_GT(tally.refusals, 0);
}

}  // namespace
}  // namespace rq::test
