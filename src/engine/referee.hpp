// An outside system's rules that depend on the jobs, such as that two tasks must lie apart. The
// matcher remembers where a request has failed, which such rules would make false, so the engine
// hands the requests that they bind to their referee.
#pragma once

#include "engine/query.hpp"
#include "ledger/ledger.hpp"

namespace rq {

class Engine;

class Referee : public Ledger::Observer {
 public:
  struct Ruling {
    std::optional<Placement> placement = {};
    /// It ran out of steps, so that there may be a placement after all.
    bool gave_up = false;
  };
  /// What a job means to a request, apart from the resources that it holds.
  enum class Stance {
    kNeutral,
    kRepels,
    /// It would come back if it were cancelled, or the request needs it.
    kMustStay,
  };

  /// Whether any such rule bears on the request, as the jobs are now.
  virtual bool binds(const Request& request) = 0;
  /// As Engine::place. The placement has its tags.
  virtual Ruling place(const Request& request, Window window, std::span<const Place> avoid) = 0;
  /// When its own rules may next let the request in, although no job ends.
  virtual Time next_opening(const Request& /*request*/, Time /*after*/) const { return kHorizon; }
  /// Gives the request's tags to a placement that the matcher found.
  virtual void tag(const Request& request, Placement& placement) const = 0;

  /// The same machine with everything up, and only the jobs that always come back. Null if the
  /// matcher's own empty machine will do for the request.
  virtual Engine* emptied(const Request& request) = 0;
  /// The request without tags, but with filters for what the rules say of each set's next task.
  virtual Request frozen(const Request& request) = 0;
  virtual Stance stance(const Request& request, const Booking& job) = 0;
  /// Adds the rules that cannot be judged for the request.
  virtual void add_doubts(const Request& request, Warnings& doubts) = 0;
  /// A vertex has a new property.
  virtual void forget() = 0;
};

}  // namespace rq
