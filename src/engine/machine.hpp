// All that must be made anew when the graph grows or shrinks. Each part refers to those above it.
#pragma once

#include "engine/engine.hpp"
#include "match/matcher.hpp"

namespace rq {

struct Engine::Machine {
  Machine(Graph new_graph, const Settings& settings, Time now)
      : graph(std::move(new_graph)),
        subsystems(find_subsystems(settings, graph)),
        filter_rules(parse_filter_rules(settings.prune_filters, graph)),
        rules{parse_policy(settings.policy),
              is_flexible(settings),
              {subsystems.begin() + 1, subsystems.end()}},
        tree(make_divisible(settings, graph), subsystems.front()),
        ledger(tree, filter_rules, rules.policy.stops_early, now),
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
  std::vector<SubsystemId> subsystems;
  std::vector<FilterRule> filter_rules;
  Rules rules;
  Tree tree;
  Ledger ledger;
  Matcher matcher;
  std::optional<PathIndex> paths;
  std::vector<VertexId> retired;
  /// By type: the pools just below the root of an auxiliary subsystem, which every draw reaches.
  std::map<TypeId, std::vector<Place>> top_pools;
};

}  // namespace rq
