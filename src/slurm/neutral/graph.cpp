#include <fmt/core.h>

#include "base/hostlist.hpp"
#include "sim/trace.hpp"
#include "slurm/config.hpp"
#include "slurm/neutral/machine.hpp"

namespace rq::slurm {
namespace {

/// Of the root.
constexpr std::string_view kSlurmProperty = "slurm";

class GraphBuilder {
 public:
  GraphBuilder(const Config& config, Cores cores)
      : config_(config),
        counts_cpus_(cores == Cores::kCpus),
        switches_(config.switches.size(), kNoVertex) {}

  Graph build() {
    root_ =
        graph_.add_vertex(graph_.add_kind_named({kCluster, "cluster"}, config_.cluster, 0), 0, -1);
    graph_.set_root(kContainment, root_);
    graph_.set_property(root_, std::string(kSlurmProperty), "");
    for (std::size_t n = 0; n < config_.nodes.size(); ++n) add_node(n);
    return std::move(graph_);
  }

 private:
  VertexId add(VertexId parent, KindId kind, std::int64_t id, std::int32_t rank) {
    const VertexId v = graph_.add_vertex(kind, id, rank);
    graph_.add_edges(kContainment, parent, v);
    return v;
  }

  VertexId vertex_of_switch(std::size_t s) {
    if (switches_[s] != kNoVertex) return switches_[s];
    const Switch& one = config_.switches[s];
    const VertexId parent = one.parent == s ? root_ : vertex_of_switch(one.parent);
    const auto id = static_cast<std::int64_t>(s);
    return switches_[s] = add(
               parent, graph_.add_kind_named({graph_.add_type("switch"), "switch"}, one.name, id),
               id, -1);
  }

  /// Cores and gpus are shared out evenly, and numbered across the node.
  void add_sockets(VertexId v, const Node& node, std::int32_t rank) {
    const Amount cores = counts_cpus_ ? node.cpus() : node.cores;
    const Amount sockets = std::min(node.sockets, cores);
    const std::pair<KindId, Amount> leaves[] = {{graph_.add_kind({kCore, "core"}), cores},
                                                {graph_.add_kind({kGpu, "gpu"}), node.gpus()}};
    for (Amount s = 0; s < sockets; ++s) {
      const VertexId socket = add(v, graph_.add_kind({kSocket, "socket"}), s, rank);
      for (const auto& [kind, count] : leaves) {
        for (Amount id = count * s / sockets; id < count * (s + 1) / sockets; ++id) {
          add(socket, kind, id, rank);
        }
      }
    }
  }

  void add_node(std::size_t n) {
    const Node& node = config_.nodes[n];
    const auto rank = static_cast<std::int32_t>(n);
    const auto leaf = std::ranges::find(node.switches, 0,
                                        [&](std::size_t s) { return config_.switches[s].level; });
    const VertexId parent = leaf == node.switches.end() ? root_ : vertex_of_switch(*leaf);
    const HostName host = parse_host_name(node.name);
    const VertexId v = add(
        parent, graph_.add_kind_named({kNode, host.basename}, node.name, host.id), host.id, rank);
    if (node.is_down) graph_.set_down(v, true);
    for (const std::string& feature : node.features) graph_.set_property(v, feature, "");
    graph_.set_property(v, "weight", std::to_string(node.weight));
    for (const Partition& partition : config_.partitions) {
      if (partition.nodes[n]) graph_.set_property(v, "partition-" + partition.name, "");
    }

    add_sockets(v, node, rank);
    const auto add_pool = [&](const std::string& type, Amount size, const char* unit,
                              std::int64_t id) {
      add(v,
          graph_.add_kind({.type = graph_.add_type(type),
                           .basename = type,
                           .size = size,
                           .unit = unit,
                           .divisible = true}),
          id, rank);
    };
    if (node.memory > 0) add_pool("memory", node.memory, "MiB", 0);
    std::map<std::string, std::int64_t> ids;
    for (const Gres& gres : node.gres) {
      if (gres.name != "gpu") add_pool("gres/" + gres.name, gres.count, "", ids[gres.name]++);
      if (gres.name != "gpu" || gres.type.empty()) continue;
      graph_.set_property(v, gres.type, "");
      graph_.set_property(v, std::string(kGpuModelProperty), gres.type);
    }
  }

  const Config& config_;
  bool counts_cpus_;
  Graph graph_;
  VertexId root_ = 0;
  std::vector<VertexId> switches_;
};

}  // namespace

Graph make_graph(const Config& config, const LoadOptions& options, Cores cores) {
  if (!options.allowlist.empty() || !options.topology.empty()) {
    throw Error(config.source, 0,
                "--load-allowlist and --topology do not apply to a Slurm cluster");
  }
  Amount vertices = 1 + std::ssize(config.switches);
  for (const Node& node : config.nodes) {
    vertices += 2 + node.sockets + (cores == Cores::kCpus ? node.cpus() : node.cores);
    for (const Gres& gres : node.gres) vertices += gres.name == "gpu" ? gres.count : 1;
  }
  if (static_cast<std::size_t>(vertices) > options.max_vertices) {
    throw Error(config.source, 0,
                fmt::format("it has {} vertices, and --max-vertices is {}", vertices,
                            options.max_vertices));
  }
  return GraphBuilder(config, cores).build();
}

bool is_cluster(const Graph& graph) {
  const VertexId root = graph.root(kContainment);
  return root != kNoVertex && graph.properties(root).contains(kSlurmProperty);
}

}  // namespace rq::slurm
