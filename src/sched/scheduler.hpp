// Queues of jobs on a virtual clock. Within one instant, jobs arrive first; then `settle` handles
// the ends in the order of their starts, the jobs whose back-off is over, and the reservations that
// are due. For one thread at a time.
#pragma once

#include <deque>

#include "sched/cycle.hpp"

namespace rq {

struct Submission {
  /// From the scheduler's `need_for`, for the same queue.
  const Need* need;
  std::size_t queue = 0;
  Priority priority = 0;
  /// Either may be 0 for "as long as the other"; with both 0 the job never ends.
  Time estimate = 0;
  Time runtime = 0;
  /// For fair share.
  std::string_view user = {};
  std::string_view account = {};
};

/// The job could never run, and the message says why.
class Refusal : public Error {
 public:
  using Error::Error;
};

class Scheduler {
 public:
  struct Listeners {
    JobListener on_job = [](JobEvent, const QueuedJob&) {};
    /// A job that was booked in the engine directly has reached its end.
    std::function<void(JobId)> on_expired = [](JobId) {};
    StrangerListener on_displaced = [](const Stranger&, const QueuedJob&) {};
  };

  /// What a settled scheduler knows beside its config, its engine and its jobs.
  struct Progress {
    std::uint64_t turns = 0;
    Dispatcher::Counters counters;
    QueueOrders::History orders;
    std::vector<std::string> departed;
  };

  /// Both throw, with the queue file's line, if the config means nothing on this machine. The
  /// engine must outlive the scheduler, and only the scheduler may move its clock.
  Scheduler(QueueConfig config, Engine& engine, Listeners listeners);
  Scheduler(QueueConfig config, Amount cores, Listeners listeners);
  /// A rehearsal: it goes on where the settled original is, on an engine with the same graph and
  /// bookings. The original must outlive it.
  Scheduler(const Scheduler& original, Engine& twin, JobListener listener);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  /// With an engine, and by count. Both throw Refusal, and the first also whatever `match` would.
  /// Only a job whose request is itemized can be resized.
  const Need* need_for(const Request& request, std::size_t queue);
  const Need* need_for(Amount cores, std::size_t queue);
  /// For a controller: what an admitted job needs, where it asked for that. A null request stands
  /// for the same as was asked. Nothing is checked.
  const Need* admitted_need(const Need& asked, const Request* request, std::size_t queue);
  const QueuedJob& submit(const Submission& submission);
  /// Throws if there is no such job, or it has ended.
  void cancel(JobId id);
  /// Gives a running job `count` of the entry that `sized_entry` picks: at once if that is fewer,
  /// and through its queue if it is more. Replaces any earlier wish. Throws if it cannot be.
  void resize(JobId id, Amount count, std::string_view label = "");
  /// Once a job has been submitted, the queues that there are must stay as they are, but for their
  /// aliases; more may follow them. Throws as the constructors do.
  void reconfigure(QueueConfig config);
  /// For an outage: stops a running job as preemption would. `notice_changes` is to follow.
  void evict(JobId id);
  /// Gives a running job other resources, which must be free. `notice_changes` is to follow.
  void move(JobId id, Placement placement);
  /// As `cancel` for those that have not ended, but none starts in the room that another leaves.
  void cancel_together(std::span<const JobId> ids);
  /// For an outage by count: keeps cores from the queues for a time. Running jobs may overdraw
  /// them.
  void withhold(Amount cores, Window window);
  /// For when a vertex has gone up or down, or a booking that is not the scheduler's has changed.
  void notice_changes();
  /// For when the engine's graph has been replaced, or a property has changed.
  void notice_new_machine();

  /// For when work has been booked that may count against the queues of outside systems.
  void notice_strangers();

  Progress progress() const;
  std::optional<AwardRecord> award_of(const QueuedJob& job) const;
  /// A new scheduler, whose engine has another's bookings, takes up that one's progress and then
  /// its jobs by rising id, each followed by any wish to grow. All throw if things do not agree.
  void resume(const Progress& progress);
  const Need* resume_need(const Request& request, std::size_t queue, Amount cores);
  void resume(QueuedJob job, const std::optional<AwardRecord>& award);
  void resume_growth(QueuedJob growth, Amount cores, const std::optional<AwardRecord>& award);

  void settle();
  /// When something will next happen, once all is settled; empty if never.
  std::optional<Time> next_event() const;
  /// From a settled instant to one no later than the next event. That one is then open for
  /// arrivals.
  void set_clock(Time t);

  Time now() const { return dispatcher_.now(); }
  const QueueConfig& config() const { return config_; }
  /// All that were submitted, by rising id.
  const std::deque<QueuedJob>& jobs() const { return jobs_; }
  /// Null if no such job was submitted.
  const QueuedJob* find(JobId id) const;
  const QueuePolicy& policy(std::size_t queue) const { return cycle_.policy(queue); }
  Dispatcher& dispatcher() { return dispatcher_; }
  /// Null by count.
  Engine* engine() const { return engine_; }
  /// 0 with an engine.
  Amount cores() const { return cores_; }

 private:
  Need& known_need(const Request& request, std::size_t queue, bool is_admitted);
  void start_controllers();
  void take_up(QueuedJob& job, const std::optional<AwardRecord>& award);
  void join_family(Need& need, std::size_t queue);
  void check_can_ever_run(const Need& need, std::size_t queue);
  QueuedJob& live_job(JobId id);

  void ask_to_grow(QueuedJob& job, Need need, std::vector<Amount> counts);
  void bound_units(Need& need);
  Amount cores_taken_by(const Need& need);

  QueueConfig config_;
  Engine* engine_ = nullptr;
  Amount cores_ = 0;
  std::function<void(JobId)> on_expired_;
  Dispatcher dispatcher_;
  Cycle cycle_{dispatcher_};

  std::unordered_map<std::string, Need> needs_;
  std::unordered_map<std::string, std::uint32_t> families_;
  std::deque<QueuedJob> jobs_;
  std::deque<std::pair<Need, QueuedJob>> growths_;
  std::uint64_t turns_ = 0;
  /// The engine's vertices when it was last looked at.
  std::size_t graph_size_ = 0;
};

}  // namespace rq
