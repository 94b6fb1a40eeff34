// Moves jobs between waiting, reserved, running and ended, and keeps the calendar in step. Queue
// policies choose which job to try; the calls from `now` to `wants_cycle` are all that they need.
#pragma once

#include <tuple>

#include "sched/calendar.hpp"
#include "sched/order/queue_orders.hpp"
#include "sched/order/waiting_line.hpp"
#include "sched/quota/controller.hpp"

namespace rq {

enum class JobEvent {
  kSubmitted,
  /// By a controller, and there is no room for it yet.
  kAdmitted,
  kStarted,
  kResized,
  /// Follows a kResized that was for another job's sake.
  kTrimmed,
  /// Its state says whether it will be back.
  kEvicted,
  /// Its state says how.
  kEnded,
};

/// Hears of each change once it is made. It must not call the scheduler.
using JobListener = std::function<void(JobEvent event, const QueuedJob& job)>;

/// Work that counts against a controller's queue, but was found running and not submitted.
struct Stranger {
  std::string name;
  /// In the engine. It may have none.
  std::vector<JobId> bookings = {};
};
using StrangerListener = std::function<void(const Stranger& evicted, const QueuedJob& by)>;

class Dispatcher {
 public:
  /// Jobs by a time, and then by their stamps.
  using Agenda = std::set<std::tuple<Time, std::uint64_t, QueuedJob*>>;

  struct Counters {
    std::uint64_t stamps = 0;
    /// Rises when a hold ends early or moves: until then no reservation can improve.
    std::uint64_t releases = 1;
    /// Of any job so far. A job that is no higher has none to preempt.
    Priority lowest_priority = kUnbounded;
  };

  /// `engine` is the one behind the supply, or null. It and the config must outlive this.
  Dispatcher(const QueueConfig& config, std::unique_ptr<Supply> supply, Engine* engine,
             JobListener listener);
  /// Goes on where the original is, on an engine with the same bookings. Copies of the original's
  /// jobs are then to be adopted.
  Dispatcher(const Dispatcher& original, const QueueConfig& config, Engine& twin,
             JobListener listener);
  void adopt(QueuedJob& job);
  const Counters& counters() const { return counters_; }
  void resume(const Counters& counters) { counters_ = counters; }
  /// Counts what the engine has booked for a job that is about to be adopted.
  void recount(QueuedJob& job, const Booking& booking);

  Time now() const { return now_; }
  const WaitingLine& line(std::size_t queue) const { return lines_[queue]; }
  void set_grouped(std::size_t queue, bool is_grouped) { lines_[queue].set_grouped(is_grouped); }
  /// The steps of a cycle. A waiting job is admitted if its quotas may have room for it.
  bool admit(const QueuedJob& job) {
    return job.is_reserved ||
           calendar_.admits(job.queue, *job.need, job.window_from(now_, job.estimate));
  }
  /// Starts it if it fits beside every hold, or if its reservation is due.
  bool place(QueuedJob& job);
  /// Starts it if its queue lets it evict enough. Never while ends are due, which may make room.
  bool preempt(QueuedJob& job);
  bool start(QueuedJob& job) { return admit(job) && place(job); }
  /// Promises it the earliest start, unless it already has one as early. There may be none.
  void reserve(QueuedJob& job);
  /// Takes back the promise, if there is one.
  void unreserve(QueuedJob& job);
  /// The same for each job of the queue that `loses` picks.
  void unreserve_if(std::size_t queue, const std::function<bool(const QueuedJob&)>& loses);
  /// Whether the job's queue may let one of its priority, or of a lower, evict any other.
  bool lets_evict(const QueuedJob& job) const;
  /// Whether it would start if it asked for that duration.
  bool could_start(const QueuedJob& job, Time duration, bool by_evicting);
  /// Whether there is room for it at this instant, but for the other's reservation.
  bool has_room_before(const QueuedJob& job, const QueuedJob& other);
  /// Whether a job that ends now is yet to be handled. A cycle follows each.
  bool ends_are_due() const { return room_appeared_ || due(running_) != nullptr; }
  void request_cycle() { wants_cycle_ = true; }
  bool wants_cycle() const { return wants_cycle_; }

  void set_now(Time now) { now_ = now; }
  void announce(JobEvent event, const QueuedJob& job);
  void begin_cycle() { wants_cycle_ = room_appeared_ = false; }
  /// For resources that were freed or added behind its back.
  void note_new_room();
  /// For queues that were added to the config.
  void note_new_queues();
  /// Puts a new job, or one that has backed off, in its line.
  void enqueue(QueuedJob& job);
  /// Ends a job in any state but an ended one.
  void finish(QueuedJob& job, JobState how);
  /// Stops a job that runs or was admitted, which then goes by its queue's retry policy.
  void evict(QueuedJob& job);
  /// When the order of some waiting jobs may next change; kHorizon for never.
  Time next_review() const;
  /// Ranks the queue's jobs anew if that is due. Returns whether any has changed places, in which
  /// case all have lost their promises.
  bool review_order(std::size_t queue);
  /// Gives a running job other resources, which must be its own or free.
  void reshape(QueuedJob& job, Placement placement, std::vector<Amount> counts);
  /// For a running job after the graph has changed: evicts it if it has lost anything, and
  /// otherwise counts anew what it holds.
  void review(QueuedJob& job);

  // For the queues of outside systems, whose waiting jobs are in no line.
  using Controllers = std::map<std::string, std::unique_ptr<QueueController>>;
  using Allowance = std::function<bool(const Need&)>;
  /// One for each system of the config. They are then to adopt their jobs.
  void set_controllers(Controllers controllers);
  const Controllers& controllers() const { return controllers_; }
  /// Null for a queue of our own.
  QueueController* controller(std::size_t queue) const { return controller_of_[queue]; }
  /// The job that no other of a strict queue may pass, or null.
  const QueuedJob* head(std::size_t queue) const;
  /// Starts it if it fits, with as much of each range as fits and is allowed.
  bool start_within(QueuedJob& job, const Allowance& allows);
  /// Cancels its bookings.
  void displace(const Stranger& stranger, const QueuedJob& by);
  /// For starts and resizes: listeners hear of each job once, when all are made.
  void as_one_change(const std::function<void()>& changes);
  std::uint64_t new_stamp() { return ++counters_.stamps; }
  /// Rises whenever there may be more room than before.
  std::uint64_t vacancies() const { return vacancies_ + counters_.releases; }
  /// The names of the strangers that have left, which a new controller must not count.
  std::set<std::string> departed;
  StrangerListener on_displaced = [](const Stranger&, const QueuedJob&) {};

  /// By end, by start, and by the end of the back-off.
  const Agenda& running() const { return running_; }
  const Agenda& reserved() const { return reserved_; }
  const Agenda& backing_off() const { return backing_off_; }
  /// The queue's jobs that run or have reservations, in no order.
  std::span<QueuedJob* const> holders(std::size_t queue) const { return holders_[queue]; }
  /// The first job whose time has come, or null.
  QueuedJob* due(const Agenda& agenda) const {
    const bool has_come = !agenda.empty() && std::get<Time>(*agenda.begin()) <= now_;
    return has_come ? std::get<QueuedJob*>(*agenda.begin()) : nullptr;
  }
  /// The jobs that wait or back off, and the growth of those that run.
  std::size_t pending() const { return waiting_ + backing_off_.size(); }
  const QueueConfig& config() const { return config_; }
  Calendar& calendar() { return calendar_; }
  QueueOrders& orders() { return orders_; }
  const QueueOrders& orders() const { return orders_; }

 private:
  bool may_evict(const QueuedJob& job) const { return job.need->may_preempt() && lets_evict(job); }
  Amount extent_of(const Placement& placement) const;
  void hold(QueuedJob& job, Allotment allotment);
  void add_holder(QueuedJob& job);
  void drop_holder(const QueuedJob& job);
  void forget_reservation(QueuedJob& job);
  void launch(QueuedJob& job, Allotment allotment, Borrowing borrowing,
              const Allowance& allows = {});
  void fill_ranges(QueuedJob& job, Allotment& allotment, Borrowing borrowing,
                   const Allowance& allows);
  void leave_line(QueuedJob& job);
  void join_parent(QueuedJob& growth, const Placement& placement);
  void stop(QueuedJob& job);

  const QueueConfig& config_;
  Calendar calendar_;
  Engine* engine_;
  JobListener listener_;
  std::vector<WaitingLine> lines_;
  std::vector<std::vector<QueuedJob*>> holders_{lines_.size()};
  QueueOrders orders_;
  Agenda running_;
  Agenda reserved_;
  Agenda backing_off_;
  Controllers controllers_;
  std::vector<QueueController*> controller_of_;
  std::optional<std::vector<std::pair<JobEvent, const QueuedJob*>>> held_events_;

  Time now_ = 0;
  std::size_t waiting_ = 0;
  Counters counters_;
  std::uint64_t vacancies_ = 0;
  bool wants_cycle_ = false;
  bool room_appeared_ = false;
};

}  // namespace rq
