#pragma once

#include <optional>
#include <vector>

#include "engine/engine.hpp"
#include "t/match/exhaustive.hpp"

namespace rq::model {

struct Expected {
  JobId id = 0;
  std::optional<Job> job = {};
  bool is_unsatisfiable = false;
  /// The manual allows other answers too: see Finding::was_blocked.
  bool is_open = false;
};

/// What an engine should do, by the manual.
class Model {
 public:
  /// Copies the machine and the settings of an engine that has no jobs yet.
  Model(const Engine& engine, Ranking ranking);

  World& world() { return world_; }
  const World& world() const { return world_; }
  Time now() const { return now_; }
  JobId next_job_id() const { return next_job_id_; }

  /// Books nothing, and uses up no id.
  Expected answer(Operation operation, const Request& request) const;
  void use_up(JobId id) { next_job_id_ = id + 1; }
  /// Any match sets weights, whether or not it is booked.
  void note_match(JobId id, const Job& job, bool is_booked);
  /// Returns the jobs that have ended, by their ends.
  std::vector<JobId> advance_to(Time t);

  /// The whole requests that its `xor_slot` entries expand into.
  std::vector<Wants> alternatives(const Request& request) const;
  Question question(const World& world, const Request& request, Window window,
                    PlanVariant reading = {}) const;
  /// The times at which the operation tries a request, in rising order.
  std::vector<Time> starts(Operation operation) const;

 private:
  std::vector<Wants> expand(const std::vector<Entry>& entries, bool exclusive) const;
  Want want_of(const Entry& entry, bool exclusive) const;
  bool has_too_few_nodes(const Request& request) const;
  std::optional<TypeId> weighed_type(TypeId type) const;

  World world_;
  Ranking ranking_;
  bool flexible_;
  std::vector<SubsystemId> auxiliary_;
  std::vector<FilterRule> filters_;
  Time now_ = 0;
  JobId next_job_id_ = 1;
};

bool allocates(Operation operation);

}  // namespace rq::model
