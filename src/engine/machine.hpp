#pragma once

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
        ledger(tree, engine.filter_rules_,
               {rules.policy.stops_early, rules.policy.load == Policy::Load::kPack}, now),
        matcher(ledger, rules) {}

  Graph graph;
  Rules rules;
  Tree tree;
  Ledger ledger;
  Matcher matcher;
  std::optional<PathIndex> paths;
};

}  // namespace rq
