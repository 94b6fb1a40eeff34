// What the operations of a Site return. Pointers and views in a result are good until the site is
// next used. report/answers.hpp has the text and the JSON of each.
#pragma once

#include "engine/explain.hpp"
#include "engine/outline.hpp"
#include "kube/drain.hpp"
#include "sim/compare.hpp"
#include "sim/forecast.hpp"
#include "site/job_table.hpp"
#include "site/statistics.hpp"
#include "slurm/answers.hpp"

namespace rq {

/// Something that a queue did with a job.
struct Event {
  Time time;
  JobId job;
  /// "submitted", "admitted", "started", "resized", "trimmed", "evicted", "evicts" or "ended".
  std::string_view kind;
  /// What follows "job 3": "started with 10 of worker".
  std::string text;
};

/// What every result carries.
struct Notes {
  /// Those that hold whenever this request is asked, and so need be shown only once.
  Warnings request_warnings = {};
  Warnings warnings = {};
  std::vector<Event> events = {};

  Warnings all_warnings() const {
    Warnings all = request_warnings;
    all.insert(all.end(), warnings.begin(), warnings.end());
    return all;
  }
};

/// What a job holds, or would.
struct Holding {
  const Tree* tree = nullptr;
  /// Null if there is nothing.
  const Booking* booking = nullptr;
  /// In the match format, if that was asked for.
  std::optional<std::string_view> text = {};

  std::vector<std::string> node_names() const;
};

struct MatchResult : Notes {
  enum Outcome {
    kAllocated,
    kReserved,
    kMatched,
    kSatisfiable,
    kNoMatch,
    kUnsatisfiable,
    kUnknown
  };

  Operation operation = Operation::kAllocate;
  Outcome outcome = kNoMatch;
  Answer answer = {};
  Holding holding = {};
  bool starts_now = false;
  /// From having the jobspec's name to having the formatted placement in memory.
  double seconds = 0;
  kube::PodCount pods = {};
  /// The rules that could not be judged, if that is why the outcome is unknown.
  Warnings doubts = {};
  /// The request, for `Site::reason_for`.
  const Query* query = nullptr;

  bool succeeded() const { return outcome < kNoMatch; }
};

struct FillResult : Notes {
  struct Filled {
    /// "" for the instance that was asked.
    std::string instance;
    std::size_t jobs;
    double load;
  };

  std::vector<Filled> instances = {};
  double seconds = 0;
};

/// What a queue would do with a job that was submitted now.
struct Admission {
  enum Outcome { kStarts, kWaits, kRefused };

  std::string queue;
  Outcome outcome = kRefused;
  /// "" if it starts.
  std::string reason = {};
  std::vector<JobId> evicts = {};
  /// The queue changes the verdict that the machine alone would give.
  bool decides = false;
  /// It has its quota, though it may wait for room. What follows is for one that has.
  bool is_admitted = false;
  std::vector<std::string> flavors = {};
  bool borrows = false;
  /// The Workloads without pods that it evicts too.
  std::vector<std::string> evicts_by_name = {};
};

/// What node groups could do for something that does not fit.
struct Growth {
  struct Step {
    std::string group;
    Amount nodes;
    bool has_known_limit;
  };

  /// It fits after the steps. Otherwise it does not even at the greatest size.
  bool is_enough = false;
  std::vector<Step> steps = {};
  Warnings doubts = {};

  kube::Fit fit() const {
    const bool is_sure = doubts.empty() && std::ranges::all_of(steps, &Step::has_known_limit);
    return !is_sure ? kube::Fit::kUnknown : is_enough ? kube::Fit::kYes : kube::Fit::kNo;
  }
};

struct ExplainResult : Notes {
  std::string jobspec = {};
  Explanation explanation = {};
  /// Empty if no queues are in play.
  std::optional<Admission> admission = {};
  const JobTable* jobs = nullptr;
  /// The pods that kube-scheduler would evict for it.
  std::vector<kube::Victim> victims = {};
  /// Empty if the machine has room for it, or no node groups.
  std::optional<Growth> growth = {};
  /// Of a manifest that fits now.
  kube::PodCount pods = {};
  /// For a batch script on a Slurm cluster.
  std::optional<slurm::Advice> slurm = {};
};

struct NodeList : Notes {
  std::vector<std::string> names = {};
  /// The rules that could not be judged, and that may refuse some of those.
  Warnings doubts = {};
};

struct CheckResult : Notes {
  std::vector<kube::CheckedWorkload> workloads = {};
  const JobTable* jobs = nullptr;
  /// For each workload, as in ExplainResult. It counts the nodes for those before it too.
  std::vector<std::optional<Growth>> growths = {};
};

struct DrainResult : Notes {
  std::vector<kube::Drain> drains = {};
  bool is_each = false;
  const Graph* graph = nullptr;
  const JobTable* jobs = nullptr;
};

struct PendingList : Notes {
  std::vector<kube::PendingPod> pods = {};
  const JobTable* jobs = nullptr;
};

struct JobInfo {
  JobId id;
  const Job* job;
  /// Job::state, or else "ALLOCATED" or "RESERVED".
  std::string_view state;
  Holding holding;
};

struct JobResult : Notes, JobInfo {};

struct JobList : Notes {
  std::vector<JobInfo> jobs = {};
};

struct Released : Notes {
  JobId id = 0;
  bool is_partial = false;
  std::size_t vertices = 0;
};

/// Of `submit` and `resize`.
struct QueueResult : Notes {
  Time now = 0;
  JobId id = 0;
  std::string_view state = {};
  /// Null on a Slurm cluster.
  const QueuedJob* job = nullptr;
  /// The count that it waits to grow to, if it does.
  std::optional<Amount> growing_to = {};
};

struct QueueList : Notes {
  Time now = 0;
  std::vector<const QueuedJob*> jobs = {};
  Prospects prospects = {};
  const QueueConfig* config = nullptr;
  const JobTable* table = nullptr;
  /// On a Slurm cluster, in place of all the above.
  std::optional<slurm::QueueView> slurm = {};
};

struct QuotaList : Notes {
  Time now = 0;
  Statement accounts = {};
};

std::string_view state_name(const QueuedJob& job);
/// "10 of worker", for each entry whose count can change.
std::string counts_text(const QueuedJob& job);

struct ClockResult : Notes {
  Time now = 0;
  std::size_t running = 0;
  std::size_t waiting = 0;
};

struct FindResult : Notes {
  std::string expression = {};
  /// In the match format.
  std::string text = {};
};

struct Outlines : Notes {
  const Graph* graph = nullptr;
  std::vector<Outline> trees = {};
};

struct Resources : Notes {
  /// As it was given.
  std::string path = {};
  const Graph* graph = nullptr;
  std::vector<VertexId> vertices = {};
};

struct InstanceList : Notes {
  struct Row {
    std::string path;
    std::string policy;
    Amount nodes;
    std::size_t jobs;
    double load;
    /// It is the one that was asked.
    bool is_in_use;
  };

  std::vector<Row> instances = {};
};

struct StatResult : Notes {
  Statistics statistics = {};
  std::vector<TypeUse> uses = {};
};

struct Replayed : Notes {
  Trace trace;
  Scenario scenario;
  ScenarioRun run;
  Summary summary;
  /// Where the trace has start times.
  std::optional<ScenarioRun> recorded_run = {};
  std::optional<Summary> recorded = {};
  std::optional<Agreement> agreement = {};
};

struct Comparison : Notes {
  Trace trace;
  std::uint64_t first_seed = 1;
  /// Empty if it was interrupted.
  std::vector<Compared> scenarios;
};

}  // namespace rq
