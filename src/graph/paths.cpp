#include "graph/paths.hpp"

#include <algorithm>

namespace rq {

PathIndex::PathIndex(const Graph& graph) : graph_(graph) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    ByName& paths = subsystems_.emplace_back(Subsystem{Children(graph, s)}).by_whole_path;
    for (const auto& [v, path] : graph.given_paths(s)) paths.emplace(path, v);
    const VertexId root = graph.root(s);
    if (root != kNoVertex && !graph.given_paths(s).contains(root)) {
      paths.emplace(graph.path(s, root), root);
    }
  }
}

std::vector<VertexId> PathIndex::find(SubsystemId subsystem, std::string_view path) {
  std::vector<VertexId> found;
  const auto add_matches = [&](const ByName& index, std::string_view key) {
    const auto matches = index.equal_range(std::string(key));
    for (auto it = matches.first; it != matches.second; ++it) found.push_back(it->second);
  };
  for (std::size_t slash = 0; slash < path.size();) {
    const std::size_t end = std::min(path.find('/', slash + 1), path.size());
    const std::vector<VertexId> parents = std::move(found);
    found = {};
    for (const VertexId parent : parents) {
      add_matches(named_children(subsystem, parent), path.substr(slash + 1, end - slash - 1));
    }
    add_matches(subsystems_[subsystem].by_whole_path, path.substr(0, end));
    slash = end;
  }
  std::ranges::sort(found);
  return found;
}

std::vector<VertexId> PathIndex::find(std::string_view path) {
  std::vector<VertexId> found;
  for (SubsystemId s = 0; s < subsystems_.size(); ++s) {
    for (const VertexId v : find(s, path)) {
      if (std::ranges::find(found, v) == found.end()) found.push_back(v);
    }
  }
  return found;
}

const PathIndex::ByName& PathIndex::named_children(SubsystemId subsystem, VertexId parent) {
  const auto entry = subsystems_[subsystem].by_parent.try_emplace(parent);
  ByName& index = entry.first->second;
  if (entry.second) {
    children(subsystem).for_each(parent, [&](VertexId v) {
      if (graph_.parent(subsystem, v) == parent && !graph_.given_paths(subsystem).contains(v)) {
        index.emplace(graph_.name(v), v);
      }
    });
  }
  return index;
}

}  // namespace rq
