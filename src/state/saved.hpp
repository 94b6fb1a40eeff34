// A site as plain values, which is what a saved file holds. docs/saving.md describes them, and
// format.cpp gives them their names there. What a file once held must open in every later version.
#pragma once

#include <array>

#include "engine/engine.hpp"
#include "kube/pods.hpp"
#include "sched/scheduler.hpp"
#include "slurm/control/progress.hpp"

namespace rq::saved {

struct Subsystem {
  std::string name;
  std::optional<VertexId> root;
  /// Parent, first child and count.
  std::vector<std::array<VertexId, 3>> edges = {};
  std::vector<std::pair<VertexId, std::string>> paths = {};
};

struct Machine {
  std::vector<std::string> types;
  std::vector<Kind> kinds;
  /// Kind, first id, rank and count.
  std::vector<std::tuple<KindId, std::int64_t, std::int32_t, std::uint32_t>> vertices;
  /// First vertex, its serial and count, where that is not the index.
  std::vector<std::tuple<VertexId, std::int64_t, std::uint32_t>> serials;
  std::vector<std::pair<VertexId, Properties>> properties;
  std::vector<VertexId> down;
  std::vector<Subsystem> subsystems;
  bool hides_units = false;
};

/// An index into one of the state's lists.
using Index = std::uint32_t;

struct Grant {
  std::uint16_t entry = 0;
  /// Empty for a slot.
  std::optional<VertexId> vertex;
  Amount amount = 0;
  bool is_exclusive = false;
  bool has_subtree = false;
  std::optional<Index> task;
  std::vector<Grant> with;
};

struct Booking {
  JobId id = 0;
  Time start = 0;
  Time end = 0;
  /// First vertex and count.
  std::vector<std::array<VertexId, 2>> vertices;
  /// Pool and amount.
  std::vector<std::pair<VertexId, Amount>> shares;
  std::vector<Grant> grants;
  std::optional<Index> task;
};

struct Job {
  JobId id = 0;
  Time start = 0;
  std::string source;
  std::string name;
  double match_seconds = 0;
  std::string state;
  bool has_ended = false;
};

struct Timings {
  double min = 0;
  double max = 0;
  double sum = 0;
  std::vector<std::pair<int, std::uint64_t>> buckets;
};

struct Instance {
  std::string name;
  /// The parent's job that holds its resources.
  JobId lease = 0;
  Settings settings;
  Machine machine;
  JobId last_job_id = 0;
  std::vector<Booking> bookings;
  std::vector<std::pair<VertexId, Amount>> weights;
  std::vector<Job> jobs;
  /// The jobs that are next to be forgotten, and how many have been.
  std::vector<JobId> ended;
  std::uint64_t forgotten = 0;
  /// Of failures, of all that were placed, and of those by load.
  std::vector<Timings> timings;
  std::vector<Instance> children;
};

/// One pod, or the pods of one set.
struct Task {
  Index pod = 0;
  /// It came from a manifest, and not from the cluster.
  bool is_declared = false;
  std::string origin;
  std::optional<Amount> own_quorum;
  std::string name;
  std::string started;
  kube::Takings takings;
  std::string node;
  bool is_nominated = false;
};

struct Cluster {
  std::vector<kube::Pod> pods;
  std::vector<Task> tasks;
  /// Tasks that were found without a node.
  std::vector<Index> pending;
  /// Pod, and how many were found with a node and without.
  std::vector<std::tuple<Index, Amount, Amount>> found;
  std::vector<std::string> listed;
  std::vector<std::string> forbidden;
};

/// Name and text.
using File = std::pair<std::string, std::string>;

/// Text in a format of its own, which is read again in its turn.
struct Source {
  enum class Role { kQueues, kObjects, kRequest };

  Role role = Role::kQueues;
  std::vector<File> files;
  /// For a request: the options that were typed as for sbatch. With them it needs no file.
  std::optional<std::string> sbatch = {};
};

struct SubmittedJob {
  /// Negative for a wish to grow, which follows its job.
  JobId id = 0;
  Index source = 0;
  std::string queue;
  /// What queue orders count for it.
  Amount cores = 0;
  Priority priority = 0;
  double rank = 0;
  std::uint64_t turn = 0;
  std::uint32_t preemptions = 0;
  Owner owner;
  JobState state = JobState::kWaiting;
  Time submit = 0;
  Time estimate = 0;
  Time runtime = 0;
  Time hold_start = 0;
  Time hold_end = 0;
  Time end = 0;
  std::uint64_t stamp = 0;
  std::uint64_t planned_at = 0;
  std::vector<Amount> counts;
  std::optional<AwardRecord> award;
};

struct Queues {
  std::vector<SubmittedJob> jobs;
  Scheduler::Progress progress;
  bool has_warned_of_depth = false;
};

/// A batch script that was given to Slurm.
struct Script {
  Source source;
  std::optional<std::string> partitions;
  std::string user;
  std::string account;
  Time runtime = 0;
  Time at = 0;
  /// Of its first job; 0 if it was refused, which can still have added an association.
  JobId id = 0;
};

struct Slurm {
  File machine;
  /// Those of --state, and those that the machine's file led to.
  std::vector<File> state;
  std::vector<File> beside;
  /// The date at which the clock shows 0.
  Time origin = 0;
  std::string user;
  bool picks_nodes = false;
  std::vector<Script> scripts;
  slurm::Progress progress;
};

struct Options {
  std::string load_file;
  std::vector<std::string> allowlist;
  std::vector<std::string> topology;
  std::string match_format;
  std::string gang_level;
  bool tolerates_extended_resources = false;
};

struct State {
  std::string format;
  int version = 0;
  Options options;
  Time now = 0;
  /// The path of the instance that was in use.
  std::string in_use;
  std::vector<Source> sources;
  Cluster cluster;
  Instance root;
  std::optional<Queues> queues;
  std::optional<Slurm> slurm;
};

/// For whatever a file says that cannot be so.
inline void expect(bool holds, std::string_view otherwise) {
  if (!holds) throw Error(std::string(otherwise));
}

template <typename List>
auto& item_at(List& list, std::size_t index) {
  expect(index < list.size(), "an index lies past the end of its list");
  return list[index];
}

}  // namespace rq::saved
