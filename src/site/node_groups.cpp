#include "site/node_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "base/hostlist.hpp"
#include "base/spelling.hpp"
#include "kube/node_pools.hpp"
#include "kube/nodes.hpp"
#include "kube/pod_index.hpp"
#include "sim/scenario_machine.hpp"

namespace rq {
namespace {

/// Runs `work`, and adds the group's place to any Error.
template <typename Work>
auto for_group(const NodeGroupSpec& spec, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (spec.source.empty()) throw;
    throw Error(spec.source, spec.line, error.what());
  }
}

/// The nodes in service that differ only in their names, kind by kind in graph order.
std::vector<std::vector<VertexId>> alike_nodes(const Graph& graph) {
  std::map<std::tuple<double, Amount, Amount, Properties>, std::size_t> indexes;
  std::vector<std::vector<VertexId>> kinds;
  for (const Holdings& node : holdings_by_node(graph)) {
    Properties properties = graph.properties(node.vertex);
    properties.erase(std::string(kube::kHostnameLabel));
    const auto [kind, is_new] = indexes.try_emplace(
        {node.cpus, node.memory_mib, node.gpus, std::move(properties)}, kinds.size());
    if (is_new) kinds.emplace_back();
    kinds[kind->second].push_back(node.vertex);
  }
  return kinds;
}

class GroupFinder {
 public:
  explicit GroupFinder(const Snapshot& machine)
      : graph_(machine.graph), pools_(kube::node_pools(graph_)) {
    for (VertexId v = 0; v < graph_.size(); ++v) {
      if (graph_.type(v) == kNode) nodes_.push_back(v);
    }
    for (const Snapshot::Job& job : machine.jobs) {
      if (kube::is_cluster(graph_) && kube::is_daemon(job)) continue;
      for (const Claim& claim : job.claims) {
        for (VertexId v = claim.vertex; v != kNoVertex; v = graph_.parent(kContainment, v)) {
          if (graph_.type(v) == kNode) occupied_.insert(v);
        }
      }
    }
  }

  FoundGroup find(const NodeGroupSpec& spec) {
    if (!spec.taints.empty() && !kube::is_cluster(graph_)) {
      throw Error("`taints` need Kubernetes nodes");
    }
    FoundGroup group{spec};
    if (!spec.like.empty()) group.models = models_named(spec.like);
    const std::vector<VertexId> own = members_of(spec, group.models);
    for (const VertexId node : own) {
      if (taken_.insert(node).second) {
        group.members.push_back(node);
      } else if (!spec.is_offer) {
        throw Error(fmt::format("the node {} is in two groups", quote_briefly(graph_.name(node))));
      }
    }
    if (spec.like.empty() && spec.cpus == 0) {
      group.models = own.empty() ? models_named(spec.name) : kube::one_in_each_zone(graph_, own);
    }
    const auto free = std::stable_partition(group.members.begin(), group.members.end(),
                                            [&](VertexId v) { return occupied_.contains(v); });
    group.occupied = free - group.members.begin();
    return group;
  }

 private:
  std::vector<VertexId> models_named(const std::string& name) const {
    if (const auto* const pool = kube::find_named(pools_, name)) {
      return kube::one_in_each_zone(graph_, *pool);
    }
    std::vector<std::string> known;
    for (const VertexId node : nodes_) {
      if (name.starts_with('/') && graph_.path(kContainment, node) == name) return {node};
      if (known.emplace_back(graph_.name(node)) == name) return {node};
    }
    for (const auto& pool : pools_) known.push_back(pool.first);
    const std::string hint =
        did_you_mean(name, std::vector<std::string_view>(known.begin(), known.end()));
    throw Error(
        fmt::format("the machine has no node or node pool {}{}", quote_briefly(name),
                    hint.empty() ? "; name one with `like`, or describe one with `cores`" : hint));
  }

  std::vector<VertexId> members_of(const NodeGroupSpec& spec, std::span<const VertexId> models) {
    if (!spec.members.empty()) {
      const Hostlist hosts = Hostlist::parse(spec.members);
      std::vector<VertexId> members = nodes_;
      std::erase_if(members, [&](VertexId node) { return !hosts.contains(graph_.name(node)); });
      if (std::ssize(members) >= hosts.size()) return members;
      throw Error(fmt::format("the machine has only {} of the {} in `members`", members.size(),
                              counted(hosts.size(), "node")));
    }
    const std::string& name = spec.is_offer && !spec.like.empty() ? spec.like : spec.name;
    if (const auto* const pool = kube::find_named(pools_, name)) return *pool;
    if (!spec.is_offer || models.empty()) return {};
    if (kinds_.empty()) kinds_ = alike_nodes(graph_);
    for (const std::vector<VertexId>& kind : kinds_) {
      if (std::ranges::binary_search(kind, models.front())) return kind;
    }
    return {};
  }

  const Graph& graph_;
  kube::ByName<std::vector<VertexId>> pools_;
  std::vector<VertexId> nodes_;
  std::vector<std::vector<VertexId>> kinds_;
  std::unordered_set<VertexId> occupied_;
  std::unordered_set<VertexId> taken_;
};

std::vector<VertexId> add_group_nodes(Snapshot& machine, const FoundGroup& group, Amount count,
                                      const LoadOptions& options) {
  return for_group(group.spec, [&]() -> std::vector<VertexId> {
    Graph& graph = machine.graph;
    if (kube::is_cluster(graph)) {
      return kube::add_pool_nodes(machine, group.spec, group.models, count, options);
    }
    if (group.models.empty()) {
      return add_described_nodes(graph, group.spec, count, options.max_vertices);
    }
    const VertexId model = group.models.front();
    if (graph.parent(kContainment, model) == kNoVertex) {
      throw Error("the machine is a single node, beside which no copy can stand");
    }
    return copy_node(graph, model, count, graph.name(model) + "-new-", options.max_vertices);
  });
}

/// Only their DaemonSets' pods are on them, and go too.
void remove_nodes(Snapshot& machine, const std::vector<VertexId>& nodes,
                  std::span<NodeGroup> groups) {
  std::vector<VertexId> new_ids;
  machine.graph = without_nodes(machine.graph, nodes, new_ids);
  machine.weights.clear();
  const std::function<void(std::vector<Grant>&)> renumber = [&](std::vector<Grant>& grants) {
    for (Grant& grant : grants) {
      if (grant.claim.vertex != kNoVertex) grant.claim.vertex = new_ids[grant.claim.vertex];
      renumber(grant.with);
    }
  };
  for (Snapshot::Job& job : machine.jobs) {
    for (Claim& claim : job.claims) claim.vertex = new_ids[claim.vertex];
    renumber(job.grants);
  }
  std::erase_if(machine.jobs, [](const Snapshot::Job& job) {
    return std::ranges::count(job.claims, kNoVertex, &Claim::vertex) > 0;
  });
  for (NodeGroup& group : groups) {
    for (auto* const list : {&group.present, &group.spare, &group.closed}) {
      for (VertexId& node : *list) node = new_ids[node];
    }
  }
}

}  // namespace

std::vector<FoundGroup> find_groups(const Snapshot& machine, std::span<const NodeGroupSpec> specs) {
  GroupFinder finder(machine);
  std::vector<FoundGroup> groups;
  groups.reserve(specs.size());
  for (const NodeGroupSpec& spec : specs) {
    groups.push_back(for_group(spec, [&] { return finder.find(spec); }));
  }
  return groups;
}

std::vector<NodeGroupSpec> with_pools(const Graph& graph, std::vector<NodeGroupSpec> specs) {
  if (!kube::is_cluster(graph)) return specs;
  for (const auto& pool : kube::node_pools(graph)) {
    if (std::ranges::count(specs, pool.first, &NodeGroupSpec::name) > 0) continue;
    specs.push_back({.name = pool.first, .is_offer = true});
  }
  return specs;
}

std::vector<NodeGroupSpec> kinds_of_node(const Graph& graph) {
  std::vector<NodeGroupSpec> offers = with_pools(graph, {});
  if (!offers.empty()) return offers;
  for (const std::vector<VertexId>& kind : alike_nodes(graph)) {
    offers.push_back({.name = graph.name(kind.front()),
                      .like = graph.path(kContainment, kind.front()),
                      .is_offer = true});
  }
  return offers;
}

std::vector<VertexId> add_spare_nodes(Snapshot& machine, const FoundGroup& group, Amount count,
                                      const LoadOptions& options) {
  std::vector<VertexId> nodes = add_group_nodes(machine, group, count, options);
  for (const VertexId node : nodes) {
    machine.graph.set_down(node, true);
    machine.graph.set_property(node, std::string(kube::kScaledProperty), "");
  }
  return nodes;
}

std::vector<NodeGroup> lay_out(Snapshot& machine, std::span<const NodeGroupSpec> specs,
                               bool has_autoscaler, const LoadOptions& options) {
  std::vector<NodeGroup> groups;
  std::vector<VertexId> surplus;
  for (const FoundGroup& found : find_groups(machine, specs)) {
    const NodeGroupSpec& spec = found.spec;
    const Amount kept = std::min(found.size(), std::ssize(found.members));
    if (kept < static_cast<Amount>(found.occupied)) {
      throw Error(
          spec.source, spec.line,
          fmt::format("`nodes` is below the {} of its nodes that run pods", found.occupied));
    }
    NodeGroup& group = groups.emplace_back(NodeGroup{spec});
    group.present.assign(found.members.begin(), found.members.begin() + kept);
    surplus.insert(surplus.end(), found.members.begin() + kept, found.members.end());
    std::ranges::copy(add_group_nodes(machine, found, found.size() - kept, options),
                      std::back_inserter(group.present));
    group.scales = has_autoscaler && spec.is_elastic();
    if (!group.scales) continue;
    for (const VertexId node : group.present) {
      machine.graph.set_property(node, std::string(kube::kScaledProperty), "");
      if (machine.graph.is_down(node) || kube::is_unwell(machine.graph, node)) {
        group.closed.push_back(node);
      }
    }
    // No more than it may have, or a job would be admitted that can never start.
    const Amount open = std::ssize(group.present) - std::ssize(group.closed);
    group.spare = add_spare_nodes(machine, found, std::max<Amount>(*spec.most - open, 0), options);
  }
  if (!surplus.empty()) remove_nodes(machine, surplus, groups);
  return groups;
}

Graph empty_machine(bool is_cluster) {
  Warnings none;
  return is_cluster ? kube::make_cluster({}, {}, none) : uniform_machine({}, 2);
}

}  // namespace rq
