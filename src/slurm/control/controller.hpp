// What slurmctld does with jobs, on a virtual clock that shows dates: it admits them, orders them,
// and starts them in a main pass and a backfill pass. It is a source of events for `run_events`,
// and a value: a forecast is a copy that runs ahead.
#pragma once

#include <deque>
#include <set>

#include "sim/event_loop.hpp"
#include "slurm/cluster.hpp"
#include "slurm/control/fair_share.hpp"
#include "slurm/control/job.hpp"
#include "slurm/control/priority.hpp"
#include "slurm/control/progress.hpp"

namespace rq::slurm {

class Controller final : public EventSource {
 public:
  using Listener = std::function<void(JobEvent event, const Job& job)>;

  /// With no jobs. The accounting takes the place of the cluster's.
  Controller(std::shared_ptr<const Cluster> cluster, Accounting accounting, Time now);
  /// It tells no one what it does.
  Controller rehearsal() const;
  void listen(Listener listener) { listener_ = std::move(listener); }

  /// What sbatch would make of the job; throws Rejection. The user may be "".
  Ticket admit(const JobOptions& options, const std::string& user);
  /// Returns the job, or the first task of an array. Throws Rejection, and then changes nothing.
  const Job& submit(Ticket ticket, Time runtime = kForever);
  /// The same for one that was taken before, whatever the limits now say.
  const Job& take(Ticket ticket, Time runtime);
  /// Takes in a job as it was listed. If Slurm would not take it now, it waits with that reason.
  void adopt(const ListedJob& listed);
  /// Starts it now if it fits, whatever waits. Returns whether it did.
  bool start_at_once(const Job& job, const NodeSet& nodes);
  void cancel(const Job& job) { finish(jobs_[job.index], Job::kCancelled); }
  /// As when a node fails: it goes back in the queue, if it may.
  void evict(const Job& job) { stop(jobs_[job.index], true); }

  /// The nodes that may get new jobs.
  void set_up(const NodeSet& nodes);
  /// Replaces what is held by others than Slurm, now or from some later time.
  void set_foreign(std::span<const std::pair<Window, Allocation>> holds);
  void add_reservation(Reservation reservation);
  void continue_ids_after(JobId id) { last_id_ = std::max(last_id_, id); }

  Progress progress() const;
  /// For a controller that has taken in the same jobs as another, and has run no pass. Throws if
  /// they do not agree.
  void resume(const Progress& progress);

  /// Runs both passes now, whenever they were last run.
  void settle();
  /// Goes from event to event. Returns false if `work` reached `most_work` first.
  bool run_while(std::uint64_t most_work, const std::function<bool()>& goes_on);
  double next_event() const override;
  void set_clock(double now) override { now_ = std::max(now_, static_cast<Time>(now)); }
  void act(double now) override;

  /// For a job that waits, once all is settled.
  Reason why_waiting(const Job& job) const;
  /// The settings that are not followed, and on which that verdict on the job depends.
  Warnings doubts_about(const Ticket& ticket, Outlook::Verdict verdict) const;
  /// Those that also count if it `was_contested`. None, unless another job waits for its nodes.
  Warnings doubts_about_order(const Ticket& ticket) const;
  /// Whether a pass has had to choose between jobs, since this copy was made.
  bool was_contested() const { return was_contested_; }
  Warnings doubts_about_refusal(const JobOptions& options) const;
  /// As of the last review.
  Factors factors_of(const Job& job, const Bid& bid) const;

  Time now() const { return now_; }
  const std::shared_ptr<const Cluster>& cluster() const { return cluster_; }
  const Config& config() const { return cluster_->config; }
  const Accounting& accounting() const { return accounting_; }
  const Room& room() const { return room_; }
  const std::deque<Job>& jobs() const { return jobs_; }
  /// Null if it has no such job.
  const Job* find(JobId id) const;
  JobId last_id() const { return last_id_; }
  /// Grows with the steps that were taken, so that a forecast can be bounded without a clock.
  std::uint64_t work() const { return work_; }

 private:
  /// A place in the queue: one job in one partition.
  struct Place {
    std::size_t job;
    const Bid* bid;
    /// What goes before priority: the right to preempt, a reservation, and the partition's tier.
    Amount precedence;
    Amount priority;
  };
  class Backfill;
  class Admission;

  Job& add_job(Job job);
  /// Puts the jobs whose time has come and whose dependencies are met in the line.
  void release_parked();
  enum class Met { kYes, kNotYet, kNever };
  Met is_met(const Job& job, const Dependency::Condition& condition) const;
  Met dependency_of(const Job& job) const;
  void enter_line(Job& job);
  /// Drops the places of the jobs that a pass has started.
  void prune_line();
  void leave_queue(const Job& job);
  bool goes_before(const Place& a, const Place& b) const;
  /// Returns whether the order has changed.
  bool review_priorities();

  void keep_unreserved(NodeSet& nodes, const Ticket& ticket, Time start, Time limit) const {
    slurm::keep_unreserved(nodes, reservations_, ticket.reservation, start, limit);
  }
  void run_main_pass(bool is_full);
  void run_backfill_pass();
  bool is_within_limits(const Job& job, const Bid& bid) const;
  /// Whether it would fit those nodes if no job ran.
  bool fits_when_empty(const Bid& bid, const NodeSet& nodes) const;
  std::optional<Allocation> select(const Bid& bid, const NodeSet& nodes, const Room& room) const;
  /// Sets the job's `wait` if it does not start.
  bool try_to_start(Job& job, const Bid& bid, const NodeSet& nodes, Time limit);
  Tres tres_held(const Job& job, const Bid& bid, const Allocation& allocation) const;

  bool may_preempt_any(const Job& job, const Bid& bid) const;
  PreemptMode preempt_mode_of(const Job& running) const;
  /// The running jobs on those nodes that it may preempt, the first to go first.
  std::vector<std::size_t> preemptable_by(const Job& job, const Bid& bid,
                                          const NodeSet& nodes) const;
  std::optional<Allocation> select_by_preempting(const Job& job, const Bid& bid,
                                                 const NodeSet& nodes,
                                                 std::vector<std::size_t>& victims) const;

  void launch(Job& job, Time deadline);
  /// Enters the job in all that is kept of running ones or, with -1, takes it out.
  void count_running(const Job& job, Amount sign);
  void count_submitted(const Job& job, Amount sign);
  void resume_job(Job& job, const JobProgress& kept);
  void stop(Job& job, bool may_requeue);
  void finish(Job& job, Job::State how);
  void note_change() { wants_main_ = wants_backfill_ = true; }
  void tell(JobEvent event, const Job& job) const {
    if (listener_ && !job.ticket->is_foreign) listener_(event, job);
  }

  std::shared_ptr<const Cluster> cluster_;
  Accounting accounting_;
  Multifactor multifactor_;
  FairShare fair_share_;
  LimitBook limits_;
  std::vector<Reservation> reservations_;
  std::map<std::pair<std::size_t, JobShape>, std::shared_ptr<const SharedDemand>> demands_;
  /// By partition: whether one of a lower tier, whose jobs can be preempted, shares a node with it.
  std::vector<bool> outranks_;
  Listener listener_;

  Room empty_;
  Room room_;
  NodeSet up_;
  std::deque<Job> jobs_;
  std::unordered_map<JobId, std::size_t> ids_;
  /// By array: its tasks, and how many run.
  struct Array {
    std::vector<std::size_t> tasks;
    Amount running = 0;
  };
  std::unordered_map<JobId, Array> arrays_;
  JobId last_id_ = 0;
  /// In order. A job that has left it is dropped after the pass.
  std::vector<Place> line_;
  /// Pending, but not yet eligible; and when the clock may next change that.
  std::vector<std::size_t> parked_;
  Time next_release_ = kForever;
  /// The running jobs, by their real ends and by those of their limits.
  std::set<std::pair<Time, std::size_t>> by_end_;
  std::set<std::pair<Time, std::size_t>> by_deadline_;

  Time now_;
  Time reviewed_at_;
  Time acted_at_;
  Time last_backfill_ = -kForever;
  Time next_full_pass_ = kForever;
  bool wants_main_ = true;
  bool wants_backfill_ = true;
  /// A job may have room that the order keeps from it, so that a change of priorities matters.
  bool is_contended_ = false;
  bool was_contested_ = false;
  /// Of the listed jobs that wait.
  Warnings order_doubts_;
  mutable std::uint64_t work_ = 0;
};

}  // namespace rq::slurm
