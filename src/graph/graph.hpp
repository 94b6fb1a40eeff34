// The resources that exist. A graph knows nothing of jobs or time, and is an ordinary value.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "base/numbers.hpp"
#include "graph/vertex_table.hpp"

namespace rq {

using TypeId = std::uint32_t;
using SubsystemId = std::uint32_t;
inline constexpr VertexId kNoVertex = ~VertexId{0};

using Properties = std::map<std::string, std::string, std::less<>>;

/// The types that every graph knows, whether or not it has any. Prune filters follow this order.
enum StandardType : TypeId { kCluster, kCore, kSocket, kGpu, kNode, kRack, kSsd, kStorageNode };

inline constexpr SubsystemId kContainment = 0;

/// What many vertices have in common, stored once.
struct Kind {
  TypeId type = 0;
  std::string basename = {};
  /// A vertex's name is the stem, followed by its id if the kind is `numbered`.
  std::string stem = basename;
  bool numbered = true;
  Amount size = 1;
  std::string unit = {};
  bool divisible = false;

  /// Whether a vertex of this kind and id has that name. Allocates nothing.
  bool gives_name(std::int64_t id, std::string_view name) const {
    char digits[20];
    char* const end = numbered ? std::to_chars(digits, std::end(digits), id).ptr : digits;
    return name.starts_with(stem) && name.substr(stem.size()) == std::string_view(digits, end);
  }
  bool operator==(const Kind&) const = default;
};

/// Edges from one parent to `count` vertices that were made one after another.
struct EdgeRun {
  VertexId parent;
  VertexId first_child;
  std::uint32_t count;
};

class Graph {
 public:
  Graph();

  TypeId add_type(std::string_view name);
  std::optional<TypeId> find_type(std::string_view name) const;
  const std::string& type_name(TypeId type) const { return type_names_[type]; }
  std::size_t type_count() const { return type_names_.size(); }

  SubsystemId add_subsystem(std::string_view name);
  std::optional<SubsystemId> find_subsystem(std::string_view name) const;
  const std::string& subsystem_name(SubsystemId s) const { return subsystems_[s].name; }
  std::size_t subsystem_count() const { return subsystems_.size(); }

  /// The id of this kind, which is added if it is new.
  KindId add_kind(const Kind& kind);
  /// The same, with the stem and numbering that give a vertex of this id that name.
  KindId add_kind_named(Kind kind, std::string_view name, std::int64_t id);
  std::span<const Kind> kinds() const { return kinds_; }
  /// Lets the pools of a type be shared out by the unit.
  void make_divisible(TypeId type);

  void reserve(std::size_t vertices) { expected_size_ = vertices; }
  VertexId add_vertex(KindId kind, std::int64_t id, std::int32_t rank) {
    // A divisible pool may be given another size, which is quick if it stands alone.
    vertices_.append(kind, id, rank, 1, kinds_[kind].divisible);
    return size() - 1;
  }
  /// Adds `count` vertices without a rank, with ids from `first_id` up.
  void add_vertices(KindId kind, std::int64_t first_id, std::uint32_t count) {
    vertices_.append(kind, first_id, -1, count, false);
  }
  VertexId size() const { return vertices_.size(); }

  KindId kind_id(VertexId v) const { return vertices_.kind(v); }
  const Kind& kind(VertexId v) const { return kinds_[kind_id(v)]; }
  TypeId type(VertexId v) const { return kind(v).type; }
  std::int64_t id(VertexId v) const { return vertices_.id(v); }
  std::int32_t rank(VertexId v) const { return vertices_.rank(v); }
  std::string name(VertexId v) const {
    return kind(v).numbered ? kind(v).stem + std::to_string(id(v)) : kind(v).stem;
  }
  /// At least so many vertices from `v` on have its kind, and consecutive ids.
  std::uint32_t alike_from(VertexId v) const { return vertices_.alike_from(v); }
  void set_size(VertexId v, Amount size);

  /// The index, unless a file gave the vertex a number of its own.
  std::int64_t serial(VertexId v) const { return v < serials_.size() ? serials_[v] : v; }
  void set_serial(VertexId v, std::int64_t serial);
  bool serials_rise(const EdgeRun& run) const;

  const Properties& properties(VertexId v) const;
  void set_property(VertexId v, std::string key, std::string value) {
    properties_[v].insert_or_assign(std::move(key), std::move(value));
  }

  /// The vertex's own status; one that is up may lie below one that is down.
  bool is_down(VertexId v) const { return down_.contains(v); }
  void set_down(VertexId v, bool down);
  const std::unordered_set<VertexId>& down_vertices() const { return down_; }

  /// kNoVertex if the subsystem has none.
  VertexId root(SubsystemId s) const { return subsystems_[s].root; }
  void set_root(SubsystemId s, VertexId v) { subsystems_[s].root = v; }
  /// Links `count` consecutive vertices below `parent`. The caller must not close a cycle.
  void add_edges(SubsystemId s, VertexId parent, VertexId first_child, std::uint32_t count = 1);
  /// In the order in which they were made.
  std::span<const EdgeRun> edges(SubsystemId s) const { return subsystems_[s].edges; }
  /// Calls `visit(parent, child)` in that order.
  template <typename Visit>
  void for_each_edge(SubsystemId s, Visit visit) const {
    for (const EdgeRun& run : edges(s)) {
      for (std::uint32_t i = 0; i < run.count; ++i) visit(run.parent, run.first_child + i);
    }
  }
  /// The source of the first edge made to `v`, or kNoVertex.
  VertexId parent(SubsystemId s, VertexId v) const {
    const std::vector<VertexId>& parents = subsystems_[s].parents;
    return v < parents.size() ? parents[v] : kNoVertex;
  }
  bool belongs_to(SubsystemId s, VertexId v) const {
    return v == root(s) || parent(s, v) != kNoVertex || given_paths(s).contains(v);
  }

  /// The parent's path and the vertex's name, or "" if it does not belong to the subsystem.
  std::string path(SubsystemId s, VertexId v) const;
  /// Whether the path of `v` is that of `above` and its own name.
  bool name_gives_path(SubsystemId s, VertexId above, VertexId v) const {
    return parent(s, v) == above && !given_paths(s).contains(v);
  }
  /// Gives a vertex a path other than the one that its name and parent imply.
  void set_path(SubsystemId s, VertexId v, std::string path) {
    subsystems_[s].given_paths.insert_or_assign(v, std::move(path));
  }
  const std::unordered_map<VertexId, std::string>& given_paths(SubsystemId s) const {
    return subsystems_[s].given_paths;
  }

  /// A copy without the marked vertices and their edges. Serials stay as they were; `new_ids`
  /// receives each vertex's index in the copy, or kNoVertex.
  Graph without(const std::vector<bool>& removed, std::vector<VertexId>& new_ids) const;

  /// Fluxion writes no units for a graph that it read from JGF, and neither do we.
  bool shows_units() const { return shows_units_; }
  void hide_units() { shows_units_ = false; }

 private:
  struct Subsystem {
    std::string name;
    VertexId root = kNoVertex;
    std::vector<EdgeRun> edges = {};
    std::vector<VertexId> parents = {};
    std::unordered_map<VertexId, std::string> given_paths = {};
  };
  struct KindHash {
    std::size_t operator()(const Kind& kind) const;
  };

  VertexTable vertices_;
  std::size_t expected_size_ = 0;
  std::vector<std::int64_t> serials_;
  std::vector<std::string> type_names_;
  std::map<std::string, TypeId, std::less<>> type_ids_;
  std::vector<Kind> kinds_;
  std::unordered_map<Kind, KindId, KindHash> kind_ids_;
  std::vector<Subsystem> subsystems_;
  std::unordered_map<VertexId, Properties> properties_;
  std::unordered_set<VertexId> down_;
  bool shows_units_ = true;
};

}  // namespace rq
