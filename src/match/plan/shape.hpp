// All that requests share if they differ only in duration.
#pragma once

#include "match/cache/search_cache.hpp"
#include "match/plan/node_demand.hpp"
#include "match/plan/plan.hpp"

namespace rq {

/// One way to read a request, and what searching for it has taught.
struct PlanVariant {
  Plan plan;
  SearchCache cache;
  /// It fits the empty machine with everything up.
  bool satisfiable = false;
  /// It points into the plan's steps, which stay where they are when the variant is moved.
  NodeDemand node_demand = {};
};

struct Shape {
  /// In the order to try them.
  std::vector<PlanVariant> variants;
  Rejections rejections;
  /// Backtracking ran out of steps on the empty machine.
  bool gave_up = false;
  /// Making the plans gave warnings, which name lines of one particular file.
  bool has_warnings = false;
  /// Those of the request and of its slots.
  std::vector<FilterPtr> filters = {};

  bool satisfiable() const { return std::ranges::any_of(variants, &PlanVariant::satisfiable); }
};

/// Requests with equal keys have the same plans and admit the same nodes.
std::string shape_key(const Request& request);
/// The same for requests that may differ in the count of their one top entry.
std::string shape_key_for_any_count(const Request& request);

}  // namespace rq
