// The machine as queues see it: when a need can be met, and holds on what meets it.
#pragma once

#include <functional>

#include "engine/vocabulary.hpp"
#include "sched/job.hpp"

namespace rq {

class Engine;

class Supply {
 public:
  virtual ~Supply() = default;

  /// Two quick tests that rule out most of what does not fit: at the present time, and then in a
  /// window that begins now.
  virtual bool is_short_of(const Need& need, Time now) const = 0;
  virtual bool may_fit(const Need& need, Window window) = 0;
  /// What would meet the need throughout the window.
  virtual std::optional<Booking> fit(const Need& need, Window window) = 0;
  /// Whether there is any. It is the quicker if it is asked again after each small change.
  virtual bool has_room(const Need& need, Window window) = 0;
  /// Each is false only if the answer is no, and changes nothing: whether the need would fit with
  /// those jobs gone, and whether a job could start before its reservation.
  virtual bool may_fit_without(const Need& need, Window window,
                               std::span<const QueuedJob* const> jobs) = 0;
  virtual bool may_start_earlier(const QueuedJob& job, Time now) = 0;
  /// As `fit`, for the first of the `starts` that allows it.
  virtual std::optional<Booking> earliest(const Need& need, Window starts, Time duration) = 0;
  /// As `fit`, but as small a share of the `limits` as can be found, which are by type. Without a
  /// window, on the empty machine.
  virtual std::optional<Booking> fit_cheaply(const Need& need, std::optional<Window> window,
                                             std::span<const Amount> limits) = 0;
  /// Whether a booking that was found for the need earlier could be held as things are.
  virtual bool is_free(const Need& need, const Booking& booking) = 0;
  /// The first end of a hold after `t`, or kHorizon.
  virtual Time next_end_after(Time t) const = 0;

  virtual void hold(const QueuedJob& job, Booking booking) = 0;
  /// Ends the hold over `job.window`, which may have run out already.
  virtual void release(const QueuedJob& job) = 0;
  /// The same, but it is taken back unless `is_worth_it`, which may search and nothing else.
  virtual bool release_if(const QueuedJob& job, const std::function<bool()>& is_worth_it) = 0;
  /// Has the effect of releasing the job and holding the same again.
  virtual void hold_again(const QueuedJob& /*job*/) {}
  /// What the job holds.
  virtual Booking booking_of(const QueuedJob& job) const = 0;
  /// Undoes the holds and releases that `trial` makes.
  virtual void on_trial(const std::function<void()>& trial) = 0;
  /// A hold leaves weights behind, which steer `first`. On trial, these mark them and go back
  /// there.
  virtual std::size_t mark_weights() { return 0; }
  virtual void restore_weights(std::size_t /*mark*/) {}

  /// Something that was not held through this has been released, or the machine has changed.
  virtual void notice_changes() {}

  /// A type as quotas count it.
  struct Stock {
    TypeId type;
    std::string unit;
    Vocabulary words = {};
  };
  /// Empty if the machine has no such type. Throws if it has, but cannot count it.
  virtual std::optional<Stock> find_stock(const std::string& type) const = 0;
  /// What a booking for that need counts against quotas, by type.
  virtual std::vector<Amount> units_of(const Need& need, const Booking& booking) const = 0;
};

/// Interchangeable cores: a hold is a count, as in the literature on backfilling.
std::unique_ptr<Supply> make_core_count(Amount cores);

/// Particular resources, found by the engine's matcher and booked in its ledger.
std::unique_ptr<Supply> make_engine_supply(Engine& engine);

}  // namespace rq
