// What must hold of an engine whatever it is asked. Each check throws if it does not.

#pragma once

#include <string>

#include "engine/engine.hpp"
#include "t/match/world.hpp"

namespace rq::model {

void require(bool holds, const std::string& otherwise);

/// All that a rolled-back transaction must restore.
struct LedgerState {
  explicit LedgerState(const Ledger& ledger)
      : holds(ledger.holds()),
        filters(ledger.filters()),
        weights(ledger.weights()),
        bookings(ledger.bookings()) {}
  bool operator==(const LedgerState&) const = default;

  Holds holds;
  PruneFilters filters;
  Weights weights;
  std::unordered_map<JobId, Booking> bookings;
};

/// Reads a booking from its listing, and checks that this has just the exclusive vertices and the
/// ways down to them, in post-order.
Job job_of(Engine& engine, const Booking& booking, const World& world);

void check_same_jobs(Engine& engine, const World& world);
/// Cancels every job. The holds and filters must then be those of a new engine.
void check_cancelling_restores(Engine& engine);
/// `explain` and `candidates` agree with `match`, and change nothing.
void check_explanation(Engine& engine, const Query& query);
/// Written in each JSON format and read back, the placement books the same on another engine.
/// What says that cancelling some jobs, or moving one, cannot help is right.
void check_bounds_on_changes(Engine& engine, const Query& query);

void check_round_trips(Engine& engine, const Booking& booking, const World& world);

}  // namespace rq::model
