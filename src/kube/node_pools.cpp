#include "kube/node_pools.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "kube/budgets.hpp"
#include "kube/nodes.hpp"
#include "kube/pod_set.hpp"
#include "kube/pods.hpp"
#include "kube/referee.hpp"

namespace rq::kube {
namespace {

constexpr std::string_view kPoolLabels[] = {"cloud.google.com/gke-nodepool",
                                            "eks.amazonaws.com/nodegroup",
                                            "alpha.eksctl.io/nodegroup-name",
                                            "kubernetes.azure.com/agentpool",
                                            "agentpool",
                                            "karpenter.sh/nodepool",
                                            "kops.k8s.io/instancegroup",
                                            "doks.digitalocean.com/node-pool",
                                            "lke.linode.com/pool-id"};
/// The kubelet's default.
constexpr Amount kPodsOnANode = 110;

Taint parse_taint(std::string_view text) {
  constexpr std::string_view kEffects[] = {"NoSchedule", "NoExecute", "PreferNoSchedule"};
  const std::size_t colon = text.find(':');
  if (colon == 0 || colon == std::string_view::npos) {
    throw Error(quote_briefly(text) + " is no taint such as KEY=VALUE:NoSchedule");
  }
  std::string_view value = text.substr(0, colon);
  const std::string key(take_until(value, '='));
  check_choice("effect", text.substr(colon + 1), kEffects);
  return {key, std::string(value), std::string(text.substr(colon + 1))};
}

std::vector<Node> described_nodes(const Graph& graph, const NodeGroupSpec& group, Amount count) {
  Node node{"", {group.labels.begin(), group.labels.end()}, {}};
  node.properties.try_emplace("kubernetes.io/os", "linux");
  for (const std::string& text : group.taints) {
    const Taint taint = parse_taint(text);
    node.properties.emplace(property_of(taint), taint.value);
  }
  ResourceList resources;
  resources["cpu"] = Quantity::parse(fmt::format("{}m", std::llround(group.cpus * 1000)));
  resources["memory"] = Quantity::of(group.memory_mib).times(1 << 20);
  resources["nvidia.com/gpu"] = Quantity::of(group.gpus);
  resources[kPodsType] = Quantity::of(kPodsOnANode);
  node.pools = to_units(resources);
  return numbered_copies(std::move(node), group.name, count, graph);
}

std::vector<Node> copies_in_turn(const Graph& graph, std::span<const VertexId> models,
                                 Amount count) {
  std::vector<Node> nodes(count);
  for (std::size_t turn = 0; turn < models.size(); ++turn) {
    std::size_t place = turn;
    const Amount own = divide_rounding_up(count - static_cast<Amount>(turn), std::ssize(models));
    for (Node& copy : nodes_like(graph, models[turn], own)) {
      nodes[std::exchange(place, place + models.size())] = std::move(copy);
    }
  }
  return nodes;
}

VertexId node_of_job(const Graph& graph, const Snapshot::Job& job) {
  return graph.parent(kContainment, job.claims.front().vertex);
}

/// The model's or, without one, a pod of each DaemonSet whose selector and tolerations admit the
/// node. Their affinity names their own nodes, and so says nothing of this one.
std::vector<PodPtr> daemons_for(const Snapshot& cluster, VertexId model, VertexId node) {
  std::vector<PodPtr> pods;
  std::set<std::pair<std::string, std::string>> sets;
  for (const Snapshot::Job& job : cluster.jobs) {
    if (!is_daemon(job)) continue;
    const PodPtr& pod = pod_tag(job.tag).pod;
    const VertexId own = node_of_job(cluster.graph, job);
    if (model != kNoVertex) {
      if (own == model) pods.push_back(pod);
    } else if (pod->daemon_set != cluster.graph.name(own) &&
               sets.emplace(pod->name_space, pod->daemon_set).second) {
      const NodeRules rules{.selector = pod->rules.selector, .tolerations = pod->rules.tolerations};
      if (rules.filter()->admits(cluster.graph, node)) pods.push_back(pod);
    }
  }
  return pods;
}

std::string blocker_of(const Pod& pod, Budgets& budgets) {
  const auto& accounts = budgets.covering(pod);
  if (pod.is_safe_to_evict == false) return "a pod that is not safe-to-evict";
  if (std::ranges::any_of(accounts, [](auto* account) { return account->spare <= 0; })) {
    return "a disruption budget";
  }
  if (pod.is_safe_to_evict == true) return "";
  if (!pod.has_controller) return "a pod without a controller";
  if (pod.name_space == "kube-system" && accounts.empty()) return "a kube-system pod";
  return pod.has_local_storage ? "a pod with local storage" : "";
}

}  // namespace

ByName<std::vector<VertexId>> node_pools(const Graph& graph) {
  ByName<std::vector<VertexId>> pools;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode) continue;
    for (const std::string_view label : kPoolLabels) {
      const std::string* const name = find_named(graph.properties(v), label);
      if (name == nullptr || name->empty()) continue;
      pools[*name].push_back(v);
      break;
    }
  }
  return pools;
}

std::vector<VertexId> one_in_each_zone(const Graph& graph, std::span<const VertexId> nodes) {
  std::set<std::string_view> zones;
  std::vector<VertexId> models;
  for (const VertexId node : nodes) {
    const std::string* const zone =
        find_named(graph.properties(node), "topology.kubernetes.io/zone");
    if (zones.insert(zone == nullptr ? std::string_view() : *zone).second) models.push_back(node);
  }
  return models;
}

std::vector<VertexId> add_pool_nodes(Snapshot& cluster, const NodeGroupSpec& group,
                                     std::span<const VertexId> models, Amount count,
                                     const LoadOptions& options) {
  Graph& graph = cluster.graph;
  const std::vector<Node> nodes =
      models.empty() ? described_nodes(graph, group, count) : copies_in_turn(graph, models, count);
  if (nodes.empty()) return {};
  const VertexId first = graph.size();
  graph = with_nodes(std::move(graph), nodes, options);
  std::unordered_map<std::string, VertexId> by_name;
  for (VertexId v = first; v < graph.size(); ++v) {
    if (graph.type(v) == kNode) by_name[graph.name(v)] = v;
  }
  std::vector<VertexId> added;
  added.reserve(nodes.size());
  for (const Node& node : nodes) added.push_back(by_name.at(node.name));

  const NodeIndex index(graph);
  const std::size_t turns = std::max<std::size_t>(models.size(), 1);
  for (std::size_t turn = 0; turn < std::min(turns, added.size()); ++turn) {
    const VertexId model = models.empty() ? kNoVertex : models[turn];
    for (const PodPtr& pod : daemons_for(cluster, model, added[turn])) {
      const auto tag = std::make_shared<PodTag>();
      tag->pod = pod;
      const std::vector<Units> request = to_units(pod->request);
      for (std::size_t i = turn; i < nodes.size(); i += turns) {
        cluster.last_job_id = std::max(cluster.last_job_id, cluster.jobs.back().id) + 1;
        cluster.jobs.push_back({cluster.last_job_id,
                                Window::from(cluster.now, 0),
                                index.claims_of(nodes[i].name, request),
                                {},
                                tag});
      }
    }
  }
  return added;
}

const Pod* found_pod_of(const Snapshot::Job& job) {
  return job.tag && pod_tag(job.tag).pod->exists ? pod_tag(job.tag).pod.get() : nullptr;
}

bool is_daemon(const Snapshot::Job& job) { return is_daemon(job.tag); }

void refit(Request& request, const Graph& graph) {
  if (request.resources.empty()) return;
  for (Entry& slot : slots_among(request.resources)) {
    if (!slot.tag) continue;
    const Pod& pod = *pod_tag(slot.tag).pod;
    std::vector<std::string> absent;
    Entry fitted = slot_for(pod.request, pod.rules, graph, absent);
    slot.with = std::move(fitted.with);
    slot.constraint = std::move(fitted.constraint);
  }
  if (request.resources.front().number != 0) request = itemized(std::move(request));
}

TenantJudge judge_of_pods(Engine& engine, const CatalogPtr& catalog) {
  const auto budgets = std::make_shared<Budgets>(*catalog, PodReferee::of(engine).index());
  return [&engine, catalog, budgets](const Booking& booking) -> Tenant {
    if (!booking.placement.tag) return {.blocker = "a gang's pod"};
    const PodTag& tag = pod_tag(booking.placement.tag);
    if (!tag.pod->daemon_set.empty() || tag.pod->is_terminating) return {.is_daemon = true};
    Tenant tenant{.blocker = blocker_of(*tag.pod, *budgets)};
    if (tenant.blocker.empty() && tag.pod->exists) {
      tenant.request = request_like(tag, catalog, engine.graph());
    }
    return tenant;
  };
}

}  // namespace rq::kube
