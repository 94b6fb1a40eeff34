#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "ledger/timetable.hpp"
#include "sched/queue_config.hpp"

namespace rq {

class Instance;
class Scheduler;
class Session;
struct QueuedJob;
struct Submission;
enum class JobEvent;

/// A session's queues, which schedule the first instance. It prints what happens to jobs, and keeps
/// `list` in step. A session that never uses queues does not pay for them.
class QueueDesk {
 public:
  /// Reads the queue file. Throws if it is bad, or does not suit the machine that was loaded.
  explicit QueueDesk(Session& session);
  ~QueueDesk();

  const QueueConfig& config() const { return config_; }
  /// As Scheduler::reconfigure.
  void configure(QueueConfig config);
  /// Made on first use. Throws if the config does not suit the machine.
  Scheduler& scheduler();

  void submit(const Submission& submission, const std::string& source);
  /// The jobspec that a submitted job came from.
  const std::string& source_of(JobId id) const { return sources_.at(id); }
  /// When something will next happen in any instance; empty if never.
  std::optional<Time> next_event();
  /// Moves the clocks of all instances, and handles all that happens up to and at that time.
  void run_until(Time t);

  /// For when resources there were freed or added by other means.
  void notice_changes_in(const Instance& instance);

  /// These four concern the instance in use. `cancel` is false for a job that was not submitted.
  bool cancel(JobId id);
  /// Whether the booking is that of a submitted job, or of its growth.
  bool owns(JobId id) const;
  void check_may_be_cut(JobId id) const;
  /// Ids go on from one that is given by hand, and must not come round to a submitted job's.
  void check_id_is_unspent(JobId id) const;

 private:
  bool is_at_work() const;
  void report(JobEvent event, const QueuedJob& job);
  void print(JobId id, std::string_view what);

  Session& session_;
  QueueConfig config_;
  std::unique_ptr<Scheduler> scheduler_;
  std::unordered_map<JobId, std::string> sources_;
  std::string next_source_;
  bool has_warned_of_depth_ = false;
};

/// As `queue` and `list` print it.
std::string_view state_name(const QueuedJob& job);
/// "10 of worker", for each entry whose count can change.
std::string size_text(const QueuedJob& job);

}  // namespace rq
