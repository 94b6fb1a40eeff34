// A graph keeps its vertices' numbers, since bookings and weights go by them.
#include "state/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "flux/loading.hpp"

namespace rq::saved {
namespace {

Subsystem subsystem_of(const Graph& graph, SubsystemId s) {
  Subsystem subsystem{graph.subsystem_name(s), std::nullopt};
  if (graph.root(s) != kNoVertex) subsystem.root = graph.root(s);
  for (const EdgeRun& run : graph.edges(s)) {
    subsystem.edges.push_back({run.parent, run.first_child, run.count});
  }
  subsystem.paths.assign(graph.given_paths(s).begin(), graph.given_paths(s).end());
  std::ranges::sort(subsystem.paths);
  return subsystem;
}

void note_serial(Machine& machine, VertexId v, std::int64_t serial) {
  if (!machine.serials.empty()) {
    auto& [first, first_serial, count] = machine.serials.back();
    if (first + count == v && is_next_id(first_serial + (count - 1), serial)) {
      ++count;
      return;
    }
  }
  machine.serials.emplace_back(v, serial, 1);
}

VertexId vertex_in(const Graph& graph, VertexId first, std::uint32_t count = 1) {
  expect(std::uint64_t{first} + count <= graph.size(), "it names a vertex that it does not have");
  return first;
}

void expect_within(std::size_t count, std::size_t limit, std::string_view what) {
  if (count <= limit) return;
  throw Error(fmt::format("it has over {} {}; see --max-vertices", limit, what));
}

void add_vertices(const Machine& machine, std::size_t limit, Graph& graph) {
  for (const std::string& type : machine.types) {
    expect(graph.add_type(type) == static_cast<TypeId>(&type - machine.types.data()),
           "its types are out of order");
  }
  std::vector<KindId> kinds;
  kinds.reserve(machine.kinds.size());
  for (const Kind& kind : machine.kinds) {
    expect(kind.type < graph.type_count() && kind.size >= 0, "a kind has no type or no size");
    kinds.push_back(graph.add_kind(kind));
  }
  std::size_t total = 0;
  for (const auto& [kind, first_id, rank, count] : machine.vertices) total += count;
  expect_within(total, limit, "vertices");
  graph.reserve(total);
  for (const auto& [kind, first_id, rank, count] : machine.vertices) {
    expect(first_id <= kUnbounded - (std::max(count, 1U) - 1), "an id is too large");
    for (std::uint32_t i = 0; i < count; ++i) {
      graph.add_vertex(item_at(kinds, kind), first_id + i, rank);
    }
  }
  std::size_t serials = 0;
  for (const auto& [first, serial, count] : machine.serials) {
    expect(serial <= kUnbounded - (std::max(count, 1U) - 1), "a serial is too large");
    expect((serials += count) <= total, "it has more serials than vertices");
    vertex_in(graph, first, count);
    for (std::uint32_t i = 0; i < count; ++i) graph.set_serial(first + i, serial + i);
  }
}

void add_subsystems(const Machine& machine, std::size_t limit, Graph& graph) {
  // Twice what a recipe may have, since a machine can grow.
  constexpr std::size_t kMostSubsystems = 128;
  if (machine.subsystems.size() > kMostSubsystems) {
    throw Error(fmt::format("it has over {} subsystems", kMostSubsystems));
  }
  for (const Subsystem& subsystem : machine.subsystems) {
    const SubsystemId s = graph.add_subsystem(subsystem.name);
    if (subsystem.root) graph.set_root(s, vertex_in(graph, *subsystem.root));
    std::size_t edges = 0;
    for (const auto& [parent, first, count] : subsystem.edges) {
      expect_within(edges += count, limit, "edges");
      graph.add_edges(s, vertex_in(graph, parent), vertex_in(graph, first, count), count);
    }
    for (const auto& [v, path] : subsystem.paths) graph.set_path(s, vertex_in(graph, v), path);
  }
  expect(!find_bad_trail(graph), "its edges form a cycle, or lead too deep");
}

}  // namespace

Machine machine_of(const Graph& graph) {
  Machine machine;
  for (TypeId type = 0; type < graph.type_count(); ++type) {
    machine.types.push_back(graph.type_name(type));
  }
  machine.kinds.assign(graph.kinds().begin(), graph.kinds().end());
  for (VertexId v = 0; v < graph.size(); v += graph.alike_from(v)) {
    machine.vertices.emplace_back(graph.kind_id(v), graph.id(v), graph.rank(v),
                                  graph.alike_from(v));
  }
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.serial(v) != v) note_serial(machine, v, graph.serial(v));
    if (!graph.properties(v).empty()) machine.properties.emplace_back(v, graph.properties(v));
  }
  machine.down.assign(graph.down_vertices().begin(), graph.down_vertices().end());
  std::ranges::sort(machine.down);
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    machine.subsystems.push_back(subsystem_of(graph, s));
  }
  machine.hides_units = !graph.shows_units();
  return machine;
}

Graph graph_of(const Machine& machine, std::size_t max_vertices) {
  Graph graph;
  add_vertices(machine, max_vertices, graph);
  add_subsystems(machine, max_vertices, graph);
  for (const auto& [v, properties] : machine.properties) {
    for (const auto& [key, value] : properties) graph.set_property(vertex_in(graph, v), key, value);
  }
  for (const VertexId v : machine.down) graph.set_down(vertex_in(graph, v), true);
  if (machine.hides_units) graph.hide_units();
  return graph;
}

}  // namespace rq::saved
