#include "sim/scenario_machine.hpp"

#include <fmt/core.h>

#include <map>

#include "base/units.hpp"
#include "graph/children.hpp"
#include "sim/trace.hpp"

namespace rq {
namespace {

void check_size(Amount vertices, std::size_t most) {
  if (static_cast<std::size_t>(vertices) > most) {
    throw Error(
        fmt::format("the machine would have more than {} vertices (raise the limit with "
                    "--max-vertices)",
                    most));
  }
}

bool is_in_service(const Graph& graph, VertexId v) {
  while (v != kNoVertex && !graph.is_down(v)) v = graph.parent(kContainment, v);
  return v == kNoVertex;
}

VertexId node_around(const Graph& graph, VertexId v) {
  while (v != kNoVertex && graph.type(v) != kNode) v = graph.parent(kContainment, v);
  return v;
}

void add_to(Holdings& holdings, const Graph& graph, VertexId v) {
  const Kind& kind = graph.kind(v);
  if (kind.type == kCore) {
    holdings.cpus += static_cast<double>(kind.size) / (is_milli(kind.unit) ? kMilli : 1);
  } else if (kind.type == kGpu) {
    holdings.gpus = saturating_add(holdings.gpus, kind.size);
  } else if (graph.type_name(kind.type) == "memory") {
    const auto mib = convert_units(kind.size, kind.unit.empty() ? "GiB" : kind.unit, "MiB");
    holdings.memory_mib = saturating_add(holdings.memory_mib, mib.value_or(0));
  }
}

/// The vertex and all below it, parents first.
std::vector<VertexId> subtree(const Children& children, VertexId top) {
  std::vector<VertexId> vertices = {top};
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    children.for_each(vertices[i], [&](VertexId child) { vertices.push_back(child); });
  }
  return vertices;
}

}  // namespace

Graph uniform_machine(const MachineSpec& spec, std::size_t max_vertices) {
  check_size(saturating_multiply(std::max<Amount>(spec.nodes, 1), spec.cores + spec.gpus + 2),
             max_vertices);
  Graph graph;
  const auto kind = [&](const std::string& type, Amount size = 1, const std::string& unit = {}) {
    return graph.add_kind({graph.add_type(type), type, type, true, size, unit, !unit.empty()});
  };
  const auto add = [&](VertexId parent, KindId kind_id, Amount count) {
    const VertexId first = graph.size();
    for (Amount id = 0; id < count; ++id) graph.add_vertex(kind_id, id, graph.rank(parent));
    graph.add_edges(kContainment, parent, first, count);
  };
  const VertexId root = graph.add_vertex(kind("cluster"), 0, -1);
  graph.set_root(kContainment, root);
  if (spec.nodes == 0) add(root, kind("core"), spec.cores);
  for (Amount id = 0; id < spec.nodes; ++id) {
    const VertexId node = graph.add_vertex(kind("node"), id, static_cast<std::int32_t>(id));
    graph.add_edges(kContainment, root, node);
    add(node, kind("core"), spec.cores);
    if (spec.gpus > 0) add(node, kind("gpu"), spec.gpus);
    if (spec.memory_mib > 0) add(node, kind("memory", spec.memory_mib, "MiB"), 1);
  }
  return graph;
}

void add_nodes(Graph& graph, Amount count, std::size_t max_vertices) {
  VertexId last = kNoVertex;
  std::int64_t id = -1;
  std::int64_t serial = 0;
  std::int32_t rank = -1;
  for (VertexId v = 0; v < graph.size(); ++v) {
    serial = std::max(serial, graph.serial(v));
    rank = std::max(rank, graph.rank(v));
    if (graph.type(v) != kNode || graph.parent(kContainment, v) == kNoVertex) continue;
    last = v;
    id = std::max(id, graph.id(v));
  }
  if (last == kNoVertex) throw Error("`add-nodes` needs a machine with a node to copy");
  const std::vector<VertexId> originals = subtree(Children(graph, kContainment), last);
  check_size(saturating_add(graph.size(), saturating_multiply(count, std::ssize(originals))),
             max_vertices);

  Kind numbered = graph.kind(last);
  numbered.numbered = true;
  const KindId node_kind = graph.add_kind(numbered);
  const VertexId above = graph.parent(kContainment, last);
  std::map<VertexId, VertexId> copies = {{above, above}};
  for (; count > 0; --count) {
    ++rank;
    for (const VertexId v : originals) {
      const VertexId copy = v == last ? graph.add_vertex(node_kind, ++id, rank)
                                      : graph.add_vertex(graph.kind_id(v), graph.id(v),
                                                         graph.rank(v) < 0 ? -1 : rank);
      copies[v] = copy;
      graph.set_serial(copy, ++serial);
      // A vertex with two parents may have its first outside the node.
      const auto parent = copies.find(graph.parent(kContainment, v));
      graph.add_edges(kContainment, parent == copies.end() ? copies[last] : parent->second, copy);
      for (const auto& [key, value] : graph.properties(v)) graph.set_property(copy, key, value);
    }
  }
}

Holdings total_holdings(const Graph& graph) {
  Holdings total{graph.root(kContainment)};
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (is_in_service(graph, v)) add_to(total, graph, v);
  }
  return total;
}

std::vector<Holdings> holdings_by_node(const Graph& graph) {
  std::map<VertexId, Holdings> by_node;
  for (VertexId v = 0; v < graph.size(); ++v) {
    const VertexId node = node_around(graph, v);
    if (node == kNoVertex || !is_in_service(graph, v)) continue;
    add_to(by_node.try_emplace(node, Holdings{node}).first->second, graph, v);
  }
  std::vector<Holdings> nodes;
  for (const auto& node : by_node) {
    if (node.second.cpus > 0) nodes.push_back(node.second);
  }
  return nodes;
}

Amount units_down(const Graph& graph, std::string_view type) {
  const std::optional<TypeId> id = graph.find_type(type);
  Amount units = 0;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) == id && !is_in_service(graph, v)) {
      units = saturating_add(units, graph.kind(v).size);
    }
  }
  return units;
}

Graph without_nodes(const Graph& graph, const std::vector<VertexId>& nodes) {
  const Children children(graph, kContainment);
  std::vector<bool> removed(graph.size());
  for (const VertexId node : nodes) {
    for (const VertexId v : subtree(children, node)) removed[v] = true;
  }
  std::vector<VertexId> new_ids;
  return graph.without(removed, new_ids);
}

}  // namespace rq
