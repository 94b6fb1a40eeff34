#include "sim/scenario_machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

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

/// The highest that the graph has given out.
struct LastNumbers {
  std::int64_t node_id = -1;
  std::int64_t serial = 0;
  std::int32_t rank = -1;
};

/// Throws if there are too few numbers left for so many more nodes.
LastNumbers last_numbers(const Graph& graph, Amount nodes) {
  LastNumbers last;
  for (VertexId v = 0; v < graph.size(); ++v) {
    last.serial = std::max(last.serial, graph.serial(v));
    last.rank = std::max(last.rank, graph.rank(v));
    if (graph.type(v) != kNode || graph.parent(kContainment, v) == kNoVertex) continue;
    last.node_id = std::max(last.node_id, graph.id(v));
  }
  if (std::max(last.node_id, last.serial) > kUnbounded - kNoVertex ||
      nodes > Amount{std::numeric_limits<std::int32_t>::max()} - last.rank) {
    throw Error("the machine's ids or ranks are too high for more nodes to follow them");
  }
  return last;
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
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) == kNode && graph.parent(kContainment, v) != kNoVertex) last = v;
  }
  if (last == kNoVertex) throw Error("`add-nodes` needs a machine with a node to copy");
  copy_node(graph, last, count, graph.kind(last).stem, max_vertices);
}

std::vector<VertexId> copy_node(Graph& graph, VertexId model, Amount count, std::string stem,
                                std::size_t max_vertices) {
  const std::vector<VertexId> originals = subtree(Children(graph, kContainment), model);
  check_size(saturating_add(graph.size(), saturating_multiply(count, std::ssize(originals))),
             max_vertices);
  auto [id, serial, rank] = last_numbers(graph, count);
  Kind numbered = graph.kind(model);
  numbered.numbered = true;
  numbered.stem = std::move(stem);
  const KindId node_kind = graph.add_kind(numbered);
  const VertexId above = graph.parent(kContainment, model);
  std::map<VertexId, VertexId> copies = {{above, above}};
  std::vector<VertexId> nodes;
  for (; count > 0; --count) {
    ++rank;
    for (const VertexId v : originals) {
      const VertexId copy = v == model ? graph.add_vertex(node_kind, ++id, rank)
                                       : graph.add_vertex(graph.kind_id(v), graph.id(v),
                                                          graph.rank(v) < 0 ? -1 : rank);
      copies[v] = copy;
      graph.set_serial(copy, ++serial);
      // A vertex with two parents may have its first outside the node.
      const auto parent = copies.find(graph.parent(kContainment, v));
      graph.add_edges(kContainment, parent == copies.end() ? copies[model] : parent->second, copy);
      for (const auto& [key, value] : graph.properties(v)) graph.set_property(copy, key, value);
    }
    nodes.push_back(copies[model]);
  }
  return nodes;
}

std::vector<VertexId> add_described_nodes(Graph& graph, const NodeGroupSpec& group, Amount count,
                                          std::size_t max_vertices) {
  if (count == 0) return {};
  LastNumbers last = last_numbers(graph, 1);
  const auto add = [&](VertexId parent, const Kind& kind, Amount own_id) {
    check_size(graph.size() + 1, max_vertices);
    const VertexId v = graph.add_vertex(graph.add_kind(kind), own_id, last.rank + 1);
    graph.set_serial(v, ++last.serial);
    graph.add_edges(kContainment, parent, v);
    return v;
  };
  // Pools are as the machine has them elsewhere, so that a request means the same on every node.
  const auto kind_for = [&](const std::string& name, const std::string& unit = {}) {
    const TypeId type = graph.add_type(name);
    const auto known = std::ranges::find(graph.kinds(), type, &Kind::type);
    if (known != graph.kinds().end()) return *known;
    return Kind{type, name, name, true, 1, unit, !unit.empty()};
  };
  const auto add_pools = [&](VertexId parent, Kind kind, Amount units) {
    const Amount size = kind.divisible ? units : kind.size;
    for (Amount i = 0; units > 0; ++i, units -= size) {
      kind.size = std::min(size, units);
      add(parent, kind, i);
    }
  };

  const std::string stem = group.name + '-';
  const VertexId node = add(graph.root(kContainment), {kNode, "node", stem}, last.node_id + 1);
  for (const auto& [key, value] : group.labels) graph.set_property(node, key, value);
  const Kind core = kind_for("core");
  const double cores = group.cpus * (is_milli(core.unit) ? kMilli : 1);
  if (std::abs(cores - std::round(cores)) > 1e-6) {
    throw Error("this machine has only whole `cores`");
  }
  add_pools(node, core, std::llround(cores));
  for (Amount i = 0; i < group.gpus; ++i) {
    Kind gpu = kind_for("gpu");
    gpu.size = 1;
    const VertexId one = add(node, gpu, i);
    if (graph.find_type(kGpuShareType)) {
      add_pools(one, kind_for(std::string(kGpuShareType)), kMilli);
    }
  }
  if (group.memory_mib > 0) {
    const Kind memory = kind_for("memory", "MiB");
    const auto units =
        convert_units(group.memory_mib, "MiB", memory.unit.empty() ? "GiB" : memory.unit);
    if (!units) {
      throw Error("the machine's memory is in " + quote_briefly(memory.unit) +
                  ", which is no size");
    }
    add_pools(node, memory, *units);
  }
  std::vector<VertexId> nodes = copy_node(graph, node, count - 1, stem, max_vertices);
  nodes.insert(nodes.begin(), node);
  return nodes;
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
  std::vector<VertexId> new_ids;
  return without_nodes(graph, nodes, new_ids);
}

Graph without_nodes(const Graph& graph, const std::vector<VertexId>& nodes,
                    std::vector<VertexId>& new_ids) {
  const Children children(graph, kContainment);
  std::vector<bool> removed(graph.size());
  for (const VertexId node : nodes) {
    for (const VertexId v : subtree(children, node)) removed[v] = true;
  }
  return graph.without(removed, new_ids);
}

}  // namespace rq
