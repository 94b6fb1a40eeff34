// What a queue file declares: a plain value that knows no machine.
#pragma once

#include <map>
#include <unordered_map>

#include "request/request.hpp"
#include "sched/scenario_spec.hpp"

namespace rq {

class QueueSystem;

/// Higher goes first.
using Priority = std::int64_t;

/// How much of one resource type a queue's running jobs may hold. Other types are not limited.
struct Quota {
  std::string type;
  Amount amount = 0;
  /// Of `amount` and `borrow`; "" for the unit of the machine's pools.
  std::string unit = {};
  /// How much more it may take from the idle quota of its cohort. May be kUnbounded.
  Amount borrow = 0;
  /// How much of `amount` the cohort may borrow while it is idle.
  Amount lend = kUnbounded;
  /// Ignore it, rather than fail, on a machine that has no such type.
  bool is_optional = false;
  int line = 0;
};

/// Whose running jobs a waiting job may evict for being of lower priority.
enum class Preemption { kNever, kOwnQueue, kAnyQueue };

/// Which jobs of borrowing queues a job that is within its own queue's quota may evict.
enum class Reclaim { kNever, kLowerPriority, kAny };

/// What becomes of an evicted job.
struct RetryPolicy {
  /// How often it goes back in the queue. The eviction after that fails it.
  std::int64_t limit = kUnbounded;
  /// It sits out `backoff` seconds the first time, and `factor` times as long each time after.
  Time backoff = 0;
  std::int64_t factor = 1;
};

inline constexpr std::string_view kDefaultOrder = "submission";

struct QueueSpec {
  std::string name;
  /// Other names that lead to it.
  std::vector<std::string> aliases = {};
  /// Null if it may use any node.
  FilterPtr nodes = {};
  std::vector<Quota> quotas = {};
  /// Queues with the same cohort lend each other idle quota. "" for none.
  std::string cohort = {};
  /// One of `queue_policy_names()`.
  std::string policy = "fcfs";
  /// One of `queue_order_names()`.
  std::string order = std::string(kDefaultOrder);
  /// Under `fair-share`: the time in which past usage loses half its weight.
  Time half_life = Time{7} * 86400;
  /// Under `conservative`: how many jobs at the front are promised a start. Empty for all.
  std::optional<std::int64_t> reservations = {};
  Preemption preemption = Preemption::kNever;
  Reclaim reclaim = Reclaim::kNever;
  RetryPolicy retry = {};
  /// In a replay: the workers that serve it in place of the scheduler.
  std::optional<PoolSpec> pool = {};
  /// In a replay: it takes jobs that name no queue and declare at most this many cpus.
  double max_cpu = kNoCpuBound;
  /// The outside system that runs it, or "". Of its terms above, only `nodes` then counts.
  std::string system = {};
  /// Its settings that are not modelled, so that a start proves nothing.
  Warnings doubts = {};
  /// Where it was declared, for messages.
  std::string source = {};
  int line = 0;
};

struct QueueConfig {
  std::vector<QueueSpec> queues;
  std::map<std::string, Priority, std::less<>> priority_classes = {};
  /// For jobs that name no queue. If it is "", they go to the first.
  std::string default_queue = {};
  MachineSpec machine = {};
  std::map<std::string, std::shared_ptr<const QueueSystem>, std::less<>> systems = {};
  /// Where each name last led, among many queues. It may be null or out of date.
  std::shared_ptr<const std::unordered_map<std::string, std::size_t>> hints = {};

  /// What there is without a queue file: one queue, "default", where higher priority preempts.
  static QueueConfig single(std::string policy = "fcfs");

  /// The index of the queue with this name or alias, or of the default one for "".
  std::optional<std::size_t> find_queue(std::string_view name) const;
  /// Likewise, but throws with a suggestion.
  std::size_t queue_index(std::string_view name) const;
  /// Of a class's name or an integer; 0 for "". Throws with a suggestion.
  Priority priority(std::string_view name) const;
};

/// The queues that are alone in their cohorts, where another cohort has nearly that name.
Warnings caveats_of(const QueueConfig& config);

}  // namespace rq
