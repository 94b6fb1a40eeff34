// Interns types and kinds, keeps edges as runs, and derives names and paths.
#include "graph/graph.hpp"

#include <algorithm>

namespace rq {

Graph::Graph() {
  for (const char* name :
       {"cluster", "core", "socket", "gpu", "node", "rack", "ssd", "storage_node"}) {
    add_type(name);
  }
  add_subsystem("containment");
}

TypeId Graph::add_type(std::string_view name) {
  if (const auto known = find_type(name)) return *known;
  type_names_.emplace_back(name);
  return type_ids_.emplace(name, type_names_.size() - 1).first->second;
}

std::optional<TypeId> Graph::find_type(std::string_view name) const {
  const auto found = type_ids_.find(name);
  return found == type_ids_.end() ? std::nullopt : std::optional(found->second);
}

SubsystemId Graph::add_subsystem(std::string_view name) {
  if (const auto known = find_subsystem(name)) return *known;
  subsystems_.push_back({std::string(name)});
  return subsystems_.size() - 1;
}

std::optional<SubsystemId> Graph::find_subsystem(std::string_view name) const {
  const auto found = std::ranges::find(subsystems_, name, &Subsystem::name);
  if (found == subsystems_.end()) return std::nullopt;
  return found - subsystems_.begin();
}

std::size_t Graph::KindHash::operator()(const Kind& kind) const {
  std::size_t hash = static_cast<std::size_t>(kind.size) * 31 + kind.type;
  for (const std::string* text : {&kind.stem, &kind.basename, &kind.unit}) {
    hash = hash * 31 + std::hash<std::string>()(*text);
  }
  return hash;
}

KindId Graph::add_kind(const Kind& kind) {
  const auto [found, is_new] = kind_ids_.try_emplace(kind, kinds_.size());
  if (is_new) kinds_.push_back(kind);
  return found->second;
}

KindId Graph::add_kind_named(Kind kind, std::string_view name, std::int64_t id) {
  const std::string number = std::to_string(id);
  kind.numbered = id >= 0 && name.ends_with(number);
  kind.stem = name.substr(0, name.size() - (kind.numbered ? number.size() : 0));
  return add_kind(kind);
}

void Graph::make_divisible(TypeId type) {
  kind_ids_.clear();
  for (KindId k = 0; k < kinds_.size(); ++k) {
    kinds_[k].divisible |= kinds_[k].type == type;
    kind_ids_.emplace(kinds_[k], k);
  }
}

void Graph::set_size(VertexId v, Amount size) {
  Kind resized = kind(v);
  resized.size = size;
  vertices_.set_kind(v, add_kind(resized));
}

void Graph::set_serial(VertexId v, std::int64_t serial) {
  if (serial == this->serial(v)) return;
  while (serials_.size() <= v) serials_.push_back(static_cast<std::int64_t>(serials_.size()));
  serials_[v] = serial;
}

bool Graph::serials_rise(const EdgeRun& run) const {
  const std::size_t end = std::min<std::size_t>(run.first_child + run.count, serials_.size() + 1);
  for (VertexId v = run.first_child + 1; v < end; ++v) {
    if (serial(v) < serial(v - 1)) return false;
  }
  return true;
}

const Properties& Graph::properties(VertexId v) const {
  static const Properties none;
  const auto found = properties_.find(v);
  return found == properties_.end() ? none : found->second;
}

void Graph::set_down(VertexId v, bool down) {
  if (down) {
    down_.insert(v);
  } else {
    down_.erase(v);
  }
}

void Graph::add_edges(SubsystemId s, VertexId parent, VertexId first_child, std::uint32_t count) {
  if (count == 0) return;
  std::vector<EdgeRun>& edges = subsystems_[s].edges;
  if (!edges.empty() && edges.back().parent == parent &&
      edges.back().first_child + edges.back().count == first_child) {
    edges.back().count += count;
  } else {
    edges.push_back({parent, first_child, count});
  }

  std::vector<VertexId>& parents = subsystems_[s].parents;
  const std::size_t end = std::size_t{first_child} + count;
  parents.reserve(expected_size_);
  if (parents.size() < first_child) parents.resize(first_child, kNoVertex);
  const std::size_t known_end = std::min(end, parents.size());
  std::replace(parents.begin() + first_child, parents.begin() + known_end, kNoVertex, parent);
  if (parents.size() < end) parents.resize(end, parent);
}

std::string Graph::path(SubsystemId s, VertexId v) const {
  if (!belongs_to(s, v)) return "";
  std::string path;
  for (; v != kNoVertex; v = parent(s, v)) {
    const auto given = given_paths(s).find(v);
    if (given != given_paths(s).end()) return given->second + path;
    path = std::string(1, '/').append(name(v)).append(path);
  }
  return path;
}

Graph Graph::without(const std::vector<bool>& removed, std::vector<VertexId>& new_ids) const {
  Graph rest;
  rest.type_names_ = type_names_;
  rest.type_ids_ = type_ids_;
  rest.kinds_ = kinds_;
  rest.kind_ids_ = kind_ids_;
  rest.shows_units_ = shows_units_;
  rest.reserve(size());

  new_ids.assign(size(), kNoVertex);
  for (VertexId v = 0; v < size(); ++v) {
    if (removed[v]) continue;
    new_ids[v] = rest.add_vertex(kind_id(v), id(v), rank(v));
    rest.set_serial(new_ids[v], serial(v));
  }
  for (const auto& [v, properties] : properties_) {
    if (!removed[v]) rest.properties_.emplace(new_ids[v], properties);
  }
  for (const VertexId v : down_) {
    if (!removed[v]) rest.down_.insert(new_ids[v]);
  }
  for (SubsystemId s = 0; s < subsystems_.size(); ++s) {
    rest.add_subsystem(subsystem_name(s));
    if (root(s) != kNoVertex) rest.set_root(s, new_ids[root(s)]);
    for_each_edge(s, [&](VertexId parent, VertexId child) {
      if (!removed[parent] && !removed[child]) rest.add_edges(s, new_ids[parent], new_ids[child]);
    });
    for (const auto& [v, path] : given_paths(s)) {
      if (!removed[v]) rest.set_path(s, new_ids[v], path);
    }
  }
  return rest;
}

}  // namespace rq
