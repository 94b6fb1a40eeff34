// What `kubectl drain` would do with the pods of some nodes.
#pragma once

#include "kube/verdicts.hpp"

namespace rq::kube {

struct Drain {
  struct Eviction {
    enum Fate {
      kMoves,
      /// It belongs to its node, or is ending anyway.
      kStays,
      kStranded,
      /// By a disruption budget.
      kHeld,
      kUnknown,
    };

    JobId job;
    Fate fate;
    /// Where it would go, if anywhere.
    VertexId node = kNoVertex;
    std::string reason = {};
    bool has_controller = true;
  };

  /// Of the node or the zone, or else of all its nodes.
  std::string name;
  /// By rising id.
  std::vector<VertexId> nodes;
  Fit fits = Fit::kYes;
  std::vector<Eviction> evictions = {};
};

/// Fills in each by itself, and leaves the engine as it was. A pod that is stranded gets its reason
/// only `with_reasons`, since that takes a look at every node.
void try_drains(Engine& engine, const CatalogPtr& catalog, std::span<Drain> drains,
                bool with_reasons);

/// The same for nodes that fail, whatever the budgets say. `goes_on` sees the engine with each loss
/// in turn: the nodes closed, and their pods moved where there is room.
void lose_each(Engine& engine, const CatalogPtr& catalog, std::span<Drain> losses,
               const std::function<bool(const Drain&)>& goes_on);

/// One for each value of a label, which may be named as for --topology; or for each "node".
std::vector<Drain> drains_by(const Graph& graph, std::string_view word);

}  // namespace rq::kube
