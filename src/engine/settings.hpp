// How an engine matches, in the words of the command line.
#pragma once

#include <memory>
#include <vector>

#include "engine/vocabulary.hpp"
#include "graph/graph.hpp"

namespace rq {

class Engine;
class Referee;

struct Settings {
  std::string policy = "first";
  std::string traverser = "simple";
  /// A name such as "C+PA", or subsystems joined by '+'. The first is dominant.
  std::string subsystems = "CA";
  /// "" for the default.
  std::string prune_filters = {};
  /// Types whose pools are shared out by the unit.
  std::vector<std::string> divisible = {};
  Vocabulary vocabulary = {};
  /// Makes one for each graph that the engine has. Null if no rule depends on the jobs.
  std::unique_ptr<Referee> (*make_referee)(Engine& engine) = nullptr;
};

/// Throws if there is no such traverser.
bool is_flexible(const Settings& settings);

/// The dominant one first. Throws if the graph lacks one.
std::vector<SubsystemId> find_subsystems(const Settings& settings, const Graph& graph);

/// Throws if the graph has none of a type that is to be divisible.
void check_divisible(const Settings& settings, const Graph& graph);
/// Throws if their vertices have children.
Graph& make_divisible(const Settings& settings, Graph& graph);

}  // namespace rq
