#pragma once

#include <map>
#include <optional>

#include "engine/engine.hpp"
#include "match/matcher.hpp"

namespace rq {

/// All that must be made anew when the graph grows or shrinks. Each part refers to those above it.
struct Engine::Machine {
  Machine(Graph new_graph, const Engine& engine, Time now)
      : graph(std::move(new_graph)),
        rules{parse_policy(engine.settings_.policy),
              is_flexible(engine.settings_),
              {engine.subsystems_.begin() + 1, engine.subsystems_.end()}},
        tree(graph, engine.subsystems_.front()),
        ledger(tree, engine.filter_rules_, rules.policy.stops_early, now),
        matcher(ledger, rules) {
    for (const SubsystemId s : rules.auxiliary) {
      graph.for_each_edge(s, [&](VertexId parent, VertexId v) {
        if (parent == graph.root(s) && graph.kind(v).divisible) {
          top_pools[graph.type(v)].push_back(tree.place_of(v));
        }
      });
    }
  }

  Graph graph;
  Rules rules;
  Tree tree;
  Ledger ledger;
  Matcher matcher;
  std::optional<PathIndex> paths;
  /// By type: the pools just below the root of an auxiliary subsystem, which every draw reaches.
  std::map<TypeId, std::vector<Place>> top_pools;
};

}  // namespace rq
