// Parses JGF, as Fluxion writes it today and as it did before.
#include "flux/jgf_document.hpp"

namespace rq {
namespace {

/// How many subsystems a file may name. Each costs memory for every vertex.
constexpr std::size_t kMaxJgfSubsystems = 32;

/// Vertices by their JGF `id`, which is any string but nearly always a small number.
class VertexKeys {
 public:
  /// Numbers below `dense_limit` are looked up in a plain array.
  explicit VertexKeys(std::size_t dense_limit) : dense_limit_(dense_limit) {}

  /// The vertex of that id, kNoVertex until it is assigned.
  VertexId& operator[](std::string_view key) {
    const std::size_t number = parse_as<std::size_t>(key).value_or(dense_limit_);
    if (number >= dense_limit_ || (key.front() == '0' && key.size() > 1)) {
      return others_.try_emplace(key, kNoVertex).first->second;
    }
    if (numbered_.size() <= number) numbered_.resize(2 * number + 1, kNoVertex);
    return numbered_[number];
  }

 private:
  std::size_t dense_limit_;
  std::vector<VertexId> numbered_;
  std::unordered_map<std::string_view, VertexId> others_;
};

struct VertexMetadata {
  std::optional<std::string_view> type, basename, name;
  std::optional<std::int64_t> id, serial;
  std::int32_t rank = -1;
  Amount size = 1;
  std::string_view unit;
  bool divisible = false;
  bool exclusive = false;
  bool has_paths = false;
};

struct NamedEdge {
  std::optional<std::string_view> source, target;
  SubsystemId subsystem;
  std::uint32_t offset;
};

std::int64_t integer_in(Json& value, std::string_view key, std::int64_t least, std::int64_t most) {
  const std::int64_t number = value.integer();
  if (number >= least && number <= most) return number;
  throw value.error(
      "'" + std::string(key) + "' must be " +
      (number < least ? "at least " + std::to_string(least) : "at most " + std::to_string(most)));
}

std::optional<std::int64_t> trailing_number(std::string_view name) {
  return parse_integer(name.substr(name.find_last_not_of("0123456789") + 1));
}

class JgfParser {
 public:
  JgfParser(const Input& input, std::size_t max_vertices, JgfDocument& document)
      : input_(input),
        max_vertices_(max_vertices),
        document_(document),
        graph_(document.graph),
        keys_(input.text.size() / 16) {
    // Pages that are never touched cost nothing, whereas growing copies everything.
    constexpr std::size_t kShortVertex = 100;
    const std::size_t likely = std::min(input.text.size() / kShortVertex, max_vertices);
    document.vertices.reserve(likely);
    document.paths.reserve(likely);
    document.edges.reserve(likely);
    graph_.reserve(likely);
  }

  void read_top(Json& top) {
    const auto find_graph = [&](std::string_view key, Json& value) {
      if (key == "graph") read_graph(value);
    };
    top.for_each_member([&](std::string_view key, Json& value) {
      find_graph(key, value);
      if (key == "scheduling" && value.is_object()) value.for_each_member(find_graph);
    });
    if (!has_graph_) throw top.error("not JGF: there is no 'graph' key");
  }

 private:
  void read_graph(Json& graph) {
    if (has_graph_) throw graph.error("the file has more than one graph");
    has_graph_ = true;
    bool has_nodes = false;
    bool has_edges = false;
    std::vector<NamedEdge> early_edges;
    graph.for_each_member([&](std::string_view key, Json& value) {
      if (key == "nodes") {
        value.for_each_element([&](Json& node) { read_vertex(node); });
        has_nodes = true;
      } else if (key == "edges") {
        value.for_each_element([&](Json& edge) {
          check_count(document_.edges.size() + early_edges.size(), "edges", edge);
          has_nodes ? add_edge(read_edge(edge)) : early_edges.push_back(read_edge(edge));
        });
        has_edges = true;
      }
    });
    if (!has_nodes) throw graph.error("the graph has no 'nodes'");
    if (!has_edges) throw graph.error("the graph has no 'edges'");
    // The oldest files have no paths at all.
    if (pathless_ && !document_.paths.empty()) throw Error(*pathless_);
    for (const NamedEdge& edge : early_edges) add_edge(edge);
  }

  void check_count(std::size_t so_far, const char* what, const Json& place) const {
    if (so_far < max_vertices_) return;
    throw place.error("the graph has more than " + std::to_string(max_vertices_) + " " + what);
  }

  void read_vertex(Json& node) {
    check_count(graph_.size(), "vertices", node);
    std::optional<std::string_view> key;
    VertexMetadata m;
    node.for_each_member([&](std::string_view name, Json& value) {
      if (name == "id") key = value.string_or_digits();
      if (name != "metadata") return;
      value.for_each_member([&](std::string_view k, Json& v) { read_metadata(k, v, m); });
    });
    if (!key) throw node.error("a vertex has no 'id'");
    const auto fault = [&](const char* cause) {
      return node.error("vertex '" + std::string(*key) + "' " + cause);
    };
    if (!m.type || m.type->empty()) throw fault("has no 'type' in its 'metadata'");
    if (!m.has_paths && !pathless_) pathless_ = fault("has no 'paths' in its 'metadata'");
    if (!m.serial) m.serial = parse_integer(*key);
    if (!m.serial || *m.serial < 0) throw fault("needs a 'uniq_id', since its id is not a number");
    if (!m.id && m.name && m.type == "node") m.id = trailing_number(*m.name);
    if (!m.id) m.id = m.serial;

    VertexId& v = keys_[*key];
    if (v != kNoVertex) throw fault("is defined twice");
    v = graph_.add_vertex(kind_of(m), *m.id, m.rank);
    graph_.set_serial(v, *m.serial);
    document_.vertices.push_back({static_cast<std::uint32_t>(node.offset()),
                                  static_cast<std::uint32_t>(document_.paths.size()), m.exclusive});
  }

  void read_metadata(std::string_view key, Json& value, VertexMetadata& m) {
    const VertexId v = graph_.size();
    if (key == "type") {
      m.type = value.string();
    } else if (key == "id") {
      m.id = value.integer();
    } else if (key == "rank") {
      m.rank = integer_in(value, key, -1, std::numeric_limits<std::int32_t>::max());
    } else if (key == "paths") {
      value.for_each_member([&](std::string_view name, Json& path) { read_path(name, path); });
      m.has_paths = true;
    } else if (key == "exclusive") {
      m.exclusive = value.boolean();
    } else if (key == "basename") {
      m.basename = value.string();
    } else if (key == "name") {
      m.name = value.string();
    } else if (key == "uniq_id") {
      m.serial = integer_in(value, key, 0, kUnbounded);
    } else if (key == "size") {
      m.size = integer_in(value, key, 0, kUnbounded);
    } else if (key == "unit") {
      m.unit = value.string();
    } else if (key == "divisible") {
      m.divisible = value.boolean();
    } else if (key == "status") {
      graph_.set_down(v, integer_in(value, key, 0, 1) == 1);
    } else if (key == "properties") {
      read_properties(value, v);
    }
  }

  /// Older files have a list of names, or for none "" or null.
  void read_properties(Json& value, VertexId v) {
    if (value.is_array()) {
      value.for_each_element(
          [&](Json& name) { graph_.set_property(v, std::string(name.string()), ""); });
    } else if (!value.is_null() && !(value.is_string() && value.string().empty())) {
      value.for_each_member([&](std::string_view name, Json& text) {
        graph_.set_property(v, std::string(name), std::string(text.string()));
      });
    }
  }

  void read_path(std::string_view subsystem_name, Json& value) {
    const JgfDocument::Path path{value.string(), subsystem(subsystem_name, value)};
    if (!path.text.starts_with('/')) throw value.error("a path must start with '/'");
    const std::size_t first = graph_.size() == 0 ? 0 : document_.vertices.back().paths_end;
    for (std::size_t i = first; i < document_.paths.size(); ++i) {
      if (document_.paths[i].subsystem == path.subsystem) {
        throw value.error("a vertex has two paths in one subsystem");
      }
    }
    document_.paths.push_back(path);
  }

  SubsystemId subsystem(std::string_view name, const Json& place) {
    const SubsystemId s = graph_.add_subsystem(name);
    if (s < kMaxJgfSubsystems) return s;
    throw place.error("there are more than " + std::to_string(kMaxJgfSubsystems) + " subsystems");
  }

  KindId kind_of(const VertexMetadata& m) {
    const TypeId type = graph_.add_type(*m.type);
    const std::string_view basename = m.basename.value_or(*m.type);

    // A vertex is nearly always like the last of its type, and seeing that copies no strings.
    if (type < last_kinds_.size() && last_kinds_[type] && *m.id >= 0) {
      const Kind& last = graph_.kinds()[*last_kinds_[type]];
      const bool same_name = m.name ? last.gives_name(*m.id, *m.name) : last.stem == basename;
      if (last.numbered && same_name && last.basename == basename && last.size == m.size &&
          last.unit == m.unit && last.divisible == m.divisible) {
        return *last_kinds_[type];
      }
    }
    Kind kind{type, std::string(basename), "", true, m.size, std::string(m.unit), m.divisible};
    const std::string name = m.name ? std::string(*m.name) : kind.basename + std::to_string(*m.id);
    last_kinds_.resize(graph_.type_count());
    return last_kinds_[type].emplace(graph_.add_kind_named(std::move(kind), name, *m.id));
  }

  NamedEdge read_edge(Json& json) {
    NamedEdge edge{{}, {}, kContainment, static_cast<std::uint32_t>(json.offset())};
    const auto read_edge_metadata = [&](std::string_view key, Json& value) {
      if (key == "subsystem") {
        edge.subsystem = subsystem(value.string(), value);
      } else if (key == "name" && value.is_object()) {
        // Older files say "name": {SUBSYSTEM: RELATION}.
        value.for_each_member(
            [&](std::string_view name, Json& place) { edge.subsystem = subsystem(name, place); });
      } else if (key == "name" && value.is_string()) {
        // The oldest say "name": ":SUBSYSTEM.RELATION".
        const std::string_view name = value.string();
        if (!name.starts_with(':')) return;
        edge.subsystem = subsystem(name.substr(1, name.find('.') - 1), value);
      }
    };
    json.for_each_member([&](std::string_view key, Json& value) {
      if (key == "source") edge.source = value.string_or_digits();
      if (key == "target") edge.target = value.string_or_digits();
      if (key == "metadata") value.for_each_member(read_edge_metadata);
    });
    if (!edge.source || !edge.target) throw json.error("an edge needs a 'source' and a 'target'");
    return edge;
  }

  void add_edge(const NamedEdge& edge) {
    const auto vertex = [&](std::string_view key) {
      const VertexId v = keys_[key];
      if (v != kNoVertex) return v;
      throw input_.error_at(
          edge.offset, "an edge names vertex '" + std::string(key) + "', which is not in 'nodes'");
    };
    document_.edges.push_back(
        {vertex(*edge.source), vertex(*edge.target), edge.subsystem, edge.offset});
  }

  const Input& input_;
  std::size_t max_vertices_;
  JgfDocument& document_;
  Graph& graph_;
  VertexKeys keys_;
  /// For each type, the kind of its latest vertex.
  std::vector<std::optional<KindId>> last_kinds_;
  bool has_graph_ = false;
  std::optional<Error> pathless_;
};

}  // namespace

JgfDocument::JgfDocument(const Input& input, std::size_t max_vertices) : reader(input) {
  JgfParser parser(input, max_vertices, *this);
  reader.read([&](Json& top) { parser.read_top(top); });
}

std::optional<std::string_view> JgfDocument::path(SubsystemId subsystem, VertexId v) const {
  for (const Path& path : paths_of(v)) {
    if (path.subsystem == subsystem) return path.text;
  }
  return std::nullopt;
}

}  // namespace rq
