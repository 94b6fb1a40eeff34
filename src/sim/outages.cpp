#include "sim/outages.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "base/spelling.hpp"
#include "sim/scenario_machine.hpp"

namespace rq {
namespace {

/// Gathers each node's outages, and joins them into closures that do not overlap.
class NodeOutages {
 public:
  explicit NodeOutages(const std::string& source) : source_(source) {}

  void add_node(const std::string& name, VertexId vertex, Amount cores) {
    by_name_.emplace(name, nodes_.size());
    nodes_.push_back({vertex, cores});
  }

  void add_nodes_of(const Graph& graph) {
    for (const Holdings& node : holdings_by_node(graph)) {
      add_node(graph.name(node.vertex), node.vertex, std::llround(node.cpus));
    }
  }

  bool has(const std::string& name) const { return by_name_.contains(name); }
  Amount size() const { return std::ssize(nodes_); }

  void add(const Outage& outage) {
    total_ += outage.nodes.empty() ? size() : outage.nodes.size();
    if (total_ > kMaxNodeOutages) {
      throw Error(source_, outage.line,
                  fmt::format("the events take over {} nodes between them", kMaxNodeOutages));
    }
    if (outage.nodes.empty()) {
      for (Node& node : nodes_) node.outages.push_back(&outage);
      return;
    }
    bool has_unknown = false;
    for (const std::string& name : outage.nodes.first(outage.nodes.size())) {
      const auto [first, end] = by_name_.equal_range(name);
      for (auto at = first; at != end; ++at) nodes_[at->second].outages.push_back(&outage);
      has_unknown |= first == end;
      if (first == end && unknown_line_ == 0) {
        unknown_ = name;
        unknown_line_ = outage.line;
      }
    }
    unknown_events_ += has_unknown ? 1 : 0;
  }

  std::vector<Closure> finish(Warnings& warnings) {
    if (unknown_events_ > 0) {
      warnings.push_back(Error::located(
          source_, unknown_line_,
          fmt::format("the scheduler has no node {} in service; such nodes are ignored ({})",
                      quote_briefly(unknown_), counted(unknown_events_, "event"))));
    }
    for (Node& node : nodes_) close(node);
    std::vector<Closure> all;
    all.reserve(closures_.size());
    for (auto& [key, closure] : closures_) all.push_back(std::move(closure));
    return all;
  }

 private:
  static constexpr int kKinds = 3;

  struct Node {
    VertexId vertex;
    Amount cores;
    std::vector<const Outage*> outages = {};
  };

  void close(const Node& node) {
    // By time, how many more outages of each kind it has from then on.
    std::map<Time, std::array<int, kKinds>> changes;
    for (const Outage* const outage : node.outages) {
      ++changes[outage->window.start][static_cast<int>(outage->kind)];
      --changes[outage->window.end][static_cast<int>(outage->kind)];
    }
    std::array<int, kKinds> open = {};
    int kind = -1;
    Time since = 0;
    for (const auto& [time, change] : changes) {
      int strongest = -1;
      for (int one = 0; one < kKinds; ++one) {
        open[one] += change[one];
        if (open[one] > 0) strongest = one;
      }
      if (strongest == kind) continue;
      if (kind >= 0) {
        const Closure fresh{static_cast<Outage::Kind>(kind), {since, time}};
        Closure& closure = closures_.try_emplace({since, time, kind}, fresh).first->second;
        closure.vertices.push_back(node.vertex);
        closure.cores += node.cores;
      }
      kind = strongest;
      since = time;
    }
  }

  const std::string& source_;
  Amount total_ = 0;
  std::vector<Node> nodes_;
  std::multimap<std::string, std::size_t> by_name_;
  /// Nodes that close together share one.
  std::map<std::tuple<Time, Time, int>, Closure> closures_;
  std::string unknown_;
  int unknown_line_ = 0;
  Amount unknown_events_ = 0;
};

}  // namespace

std::vector<Closure> closures_by_resources(const Outages& outages, const Graph& graph,
                                           Warnings& warnings) {
  NodeOutages nodes(outages.source);
  nodes.add_nodes_of(graph);
  if (nodes.size() == 0) nodes.add_node("", graph.root(kContainment), 0);
  for (const Outage& outage : outages.list) {
    if (outage.cores > 0) {
      throw Error(outages.source, outage.line,
                  "a number of cores suits only a replay by count: name the nodes");
    }
    nodes.add(outage);
  }
  return nodes.finish(warnings);
}

std::vector<Closure> closures_by_count(const Outages& outages, Amount cores, const Graph* graph,
                                       const Trace& trace, Warnings& warnings) {
  NodeOutages nodes(outages.source);
  if (graph != nullptr) nodes.add_nodes_of(*graph);
  std::vector<Closure> closures;
  for (const Outage& outage : outages.list) {
    if (outage.nodes.empty()) {
      closures.push_back({outage.kind,
                          outage.window,
                          {},
                          outage.cores > 0 ? std::min(outage.cores, cores) : cores});
      continue;
    }
    if (graph == nullptr) {
      if (trace.machine_nodes == 0) {
        throw Error(outages.source, outage.line,
                    "it names nodes, and a count of cores has none: load a machine with -L");
      }
      const Amount each = divide_rounding_up(trace.machine_cores, trace.machine_nodes);
      for (const std::string& name : outage.nodes.first(outage.nodes.size())) {
        if (!nodes.has(name)) nodes.add_node(name, kNoVertex, each);
      }
      if (nodes.size() > kMaxNodesInOutages) {
        throw Error(outages.source, outage.line,
                    fmt::format("the events name over {} different nodes", kMaxNodesInOutages));
      }
    }
    nodes.add(outage);
  }
  std::ranges::move(nodes.finish(warnings), std::back_inserter(closures));
  return closures;
}

}  // namespace rq
