// What Slurm would do, as plain values. Times are dates: seconds since 1970 on the cluster's clock.
#pragma once

#include "engine/explain.hpp"
#include "slurm/reason.hpp"

namespace rq::slurm {

/// The parts of a priority, each with its weight applied.
struct Factors {
  double age = 0;
  double association = 0;
  double fair_share = 0;
  double job_size = 0;
  double partition = 0;
  double qos = 0;
  double tres = 0;
  Amount nice = 0;
  Amount total = 0;
};

struct Placed {
  std::string partition;
  std::vector<std::string> nodes;
  Amount cpus;
  Amount memory_mib;
  Amount gpus;
  Time limit;
};

struct Outlook {
  using Verdict = Explanation::Verdict;

  /// If the doubts make no difference. It is kUnknown only for a start too far ahead to work out.
  Verdict likely = Verdict::kUnknown;
  std::optional<Time> start = {};
  std::optional<Placed> placement = {};
  /// Empty if it starts now.
  Reason reason = {};
  Warnings doubts = {};

  Verdict verdict() const { return doubts.empty() ? likely : Verdict::kUnknown; }
};

/// A change with which a job would start sooner.
struct Suggestion {
  /// "--time=3-15:37:00"
  std::string change;
  Time start;
};

struct Advice : Outlook {
  /// The date at which the site's clock shows 0, and that of now.
  Time origin = 0;
  Time now = 0;
  std::vector<JobId> preempts = {};
  /// The smallest first.
  std::vector<Suggestion> suggestions = {};
};

/// A job in one of its partitions.
struct QueueRow {
  JobId id;
  /// "12_3" for a task of an array.
  std::string label;
  std::string name;
  std::string user;
  std::string account;
  std::string qos;
  std::string partition;
  std::string_view state;
  Time submit;
  /// Of one that waits.
  std::optional<Factors> factors = {};
  /// Of one that has started, too.
  Outlook outlook = {};
  std::optional<Time> end = {};
};

struct QueueView {
  Time origin = 0;
  Time now = 0;
  bool is_forecast = false;
  std::vector<QueueRow> rows = {};
};

}  // namespace rq::slurm
