// The jobs that a timeline makes of a manifest, each time that it applies it.
#pragma once

#include "io/document.hpp"
#include "kube/catalog.hpp"
#include "sim/trace.hpp"

namespace rq {

/// What a job is made from.
struct JobPattern {
  std::string label;
  /// Indexes into the trace's.
  std::uint32_t demand;
  std::uint32_t queue;
  std::int32_t priority;
  /// The longest that it may run.
  Time deadline;
};

/// A set of pods, each of which is a job unless it is among the `in_gang`.
struct PodPattern : JobPattern {
  Amount initial = 0;
  Amount in_gang = 0;
  Amount least = 0;
  /// Empty if it may have any size.
  std::optional<Count> range = {};
};

struct Blueprint {
  std::vector<JobPattern> gangs;
  std::vector<PodPattern> sets;
};

/// Adds the demands, requests, queues and warnings of its blueprints to a trace and its script.
struct BlueprintReader {
  const Graph& graph;
  kube::CatalogPtr catalog;
  Trace& trace;
  TraceScript& script;

  /// Unless `is_gang` says otherwise, a quorum starts together only under a scheduler of gangs.
  /// Faults that have no place in the manifest are given that of `name`.
  Blueprint read(const std::string& path, Value name, std::optional<bool> is_gang);
};

}  // namespace rq
