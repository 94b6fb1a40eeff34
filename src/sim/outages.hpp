// Times at which part of a machine was out of service, and what they come to on one machine.
#pragma once

#include "base/hostlist.hpp"
#include "graph/graph.hpp"
#include "ledger/steps.hpp"
#include "sim/trace.hpp"

namespace rq {

/// The most different nodes, and the most with each counted once for each of its outages.
inline constexpr Amount kMaxNodesInOutages = 1'000'000;
inline constexpr Amount kMaxNodeOutages = 10'000'000;

struct Outage {
  /// Where they overlap, the later of these holds.
  enum class Kind : std::uint8_t {
    /// No job starts, and those that run go on.
    kDrain,
    /// Running jobs are evicted too.
    kDown,
    /// It is known ahead, so no job starts that could run into it.
    kMaintenance,
  };

  Kind kind;
  /// On the trace's clock. The end may be kHorizon.
  Window window;
  /// With neither, it is of the whole machine.
  Hostlist nodes = {};
  Amount cores = 0;
  int line = 0;
};

struct Outages {
  std::string source;
  std::vector<Outage> list = {};
};

/// Out of service for a time. No vertex is in two at once.
struct Closure {
  Outage::Kind kind;
  Window window;
  std::vector<VertexId> vertices = {};
  Amount cores = 0;
};

/// For a scheduler that books the resources of this graph. Throws for an outage of a count of
/// cores.
std::vector<Closure> closures_by_resources(const Outages& outages, const Graph& graph,
                                           Warnings& warnings);
/// For one that counts `cores`. Without a graph, a node is as large as the trace's header says.
std::vector<Closure> closures_by_count(const Outages& outages, Amount cores, const Graph* graph,
                                       const Trace& trace, Warnings& warnings);

}  // namespace rq
