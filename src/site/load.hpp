#pragma once

#include <span>
#include <string_view>

#include "engine/settings.hpp"
#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"
#include "request/request.hpp"

namespace rq {

namespace kube {
class Dump;
}

/// The values of `--load-format`.
std::span<const std::string_view> load_format_names();

/// Reads a machine description. An empty `format` is told from the content. If it has Kubernetes
/// nodes, `dump` gets all its objects.
Graph load_graph(const Input& input, std::string_view format, const LoadOptions& options,
                 Warnings& warnings, kube::Dump* dump = nullptr);
/// The machine of a dump's nodes. `name` is for messages.
Graph load_graph(const kube::Dump& dump, const std::string& name, const LoadOptions& options,
                 Warnings& warnings);
bool has_kubernetes_objects(const Input& input);

/// The small machine that serves when no file is given.
Graph built_in_machine();

/// What an outside system asks of all work on a machine of its kind.
struct System {
  Vocabulary vocabulary = {};
  /// The nodes that a job may use which knows nothing of the system.
  FilterPtr (*filter)() = [] { return FilterPtr(); };
  /// Makes a jobspec mean there what it does elsewhere.
  void (*adapt)(Request& jobspec) = [](Request&) {};
  decltype(Settings::make_referee) make_referee = nullptr;
};

const System& system_of(const Graph& graph);
/// With the vocabulary and the referee of that system.
Settings settings_for(const Graph& graph, Settings settings);

}  // namespace rq
