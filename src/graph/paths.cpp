// Follows a path down from the root, name by name, as in a trie.
#include "graph/paths.hpp"

namespace rq {

PathIndex::PathIndex(const Graph& graph) : graph_(graph) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    ByName& paths = subsystems_.emplace_back(Subsystem{Children(graph, s)}).by_whole_path;
    for (const auto& [v, path] : graph.given_paths(s)) paths.add(path, v);
    const VertexId root = graph.root(s);
    if (root != kNoVertex && !graph.given_paths(s).contains(root)) {
      paths.add(graph.path(s, root), root);
    }
  }
}

std::vector<VertexId> PathIndex::find(SubsystemId subsystem, std::string_view path) {
  std::vector<VertexId> found;
  find_below(subsystem, subsystems_[subsystem].by_whole_path, path, found);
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

void PathIndex::find_below(SubsystemId subsystem, const ByName& names, std::string_view path,
                           std::vector<VertexId>& found) {
  // A name may itself hold slashes.
  for (std::size_t end = 0; end <= std::min(path.size(), names.longest); ++end) {
    if (end < path.size() && path[end] != '/') continue;
    const auto [first, last] = names.vertices.equal_range(std::string(path.substr(0, end)));
    for (auto match = first; match != last; ++match) {
      if (end == path.size()) {
        found.push_back(match->second);
      } else {
        find_below(subsystem, named_children(subsystem, match->second), path.substr(end + 1),
                   found);
      }
    }
  }
}

const PathIndex::ByName& PathIndex::named_children(SubsystemId subsystem, VertexId parent) {
  const auto [entry, is_new] = subsystems_[subsystem].by_parent.try_emplace(parent);
  ByName& index = entry->second;
  if (!is_new) return index;
  children(subsystem).for_each(parent, [&](VertexId v) {
    if (graph_.name_gives_path(subsystem, parent, v)) index.add(graph_.name(v), v);
  });
  return index;
}

}  // namespace rq
