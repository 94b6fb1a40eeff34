// What-ifs on a Kubernetes cluster: drains nodes, explains pending pods and adds nodes.
#include <fmt/core.h>

#include <functional>

#include "kube/dump.hpp"
#include "kube/referee.hpp"
#include "site/growth.hpp"
#include "site/site.hpp"

namespace rq {
namespace {

/// At or below those vertices, by rising id.
std::vector<VertexId> nodes_within(const Tree& tree, std::span<const VertexId> tops) {
  std::vector<VertexId> nodes;
  for (VertexId v = 0; v < tree.graph().size(); ++v) {
    const auto has_it = [&](VertexId top) {
      return tree.is_within(tree.place_of(v), tree.place_of(top));
    };
    if (tree.graph().type(v) == kNode && std::ranges::any_of(tops, has_it)) nodes.push_back(v);
  }
  return nodes;
}

std::string pods_are_unknown(const kube::Catalog& catalog) {
  return "the pods are not known; " + catalog.remedy("Pod");
}

}  // namespace

std::vector<NodeGroupSpec> Site::node_groups() {
  if (parent_ != nullptr || !queues_.machine.autoscaler.is_on) return {};
  std::vector<NodeGroupSpec> groups = with_pools(engine_.graph(), queues_.machine.groups);
  std::erase_if(groups, std::mem_fn(&NodeGroupSpec::is_bought));
  return groups;
}

DrainResult Site::drain(std::span<const std::string> names) {
  kube::PodReferee::of(engine_);
  kube::Drain drain;
  std::vector<VertexId> tops;
  for (const std::string& name : names) {
    const Resources named = resources(name);
    if (nodes_within(engine_.tree(), named.vertices).empty()) {
      throw Error(fmt::format("{} is no node, and has none", quote_briefly(name)));
    }
    tops.insert(tops.end(), named.vertices.begin(), named.vertices.end());
    drain.name += (drain.name.empty() ? "" : ", ") + name;
  }
  drain.nodes = nodes_within(engine_.tree(), tops);
  return drained({std::move(drain)}, false);
}

DrainResult Site::drain_each(std::string_view level) {
  kube::PodReferee::of(engine_);
  return drained(kube::drains_by(engine_.graph(), level), true);
}

DrainResult Site::drained(std::vector<kube::Drain> drains, bool is_each) {
  const kube::CatalogPtr& catalog = jobspecs_.catalog();
  kube::try_drains(engine_, catalog, drains, !is_each);
  DrainResult result{{}, std::move(drains), is_each, &engine_.graph(), &jobs_};
  if (catalog->forbidden.contains("Pod")) {
    result.warnings.push_back(pods_are_unknown(*catalog));
  } else if (engine_.ledger().bookings().empty()) {
    result.warnings.emplace_back("no pod is booked; load the running ones with --pods");
  }
  return result;
}

PendingList Site::pending() {
  PendingList list{{}, {}, &jobs_};
  const kube::CatalogPtr& catalog = jobspecs_.catalog();
  if (catalog->forbidden.contains("Pod")) {
    throw Error(pods_are_unknown(*catalog));
  }
  list.pods = kube::explain_pending(engine_, catalog, pending_, list.warnings);
  if (catalog->found_pods.empty()) list.warnings.emplace_back("no pod was loaded; see --pods");
  return list;
}

NodeList Site::add_nodes(Amount count, const std::string& model) {
  const kube::PodIndex& index = kube::PodReferee::of(engine_).index();
  const VertexId like = resources(model).vertices.front();
  if (engine_.graph().type(like) != kNode) {
    throw Error(fmt::format("{} is no node", quote_briefly(model)));
  }
  const std::vector<kube::Node> nodes = kube::nodes_like(engine_.graph(), like, count);

  NodeList added;
  std::vector<kube::FoundPod> daemons;
  for (const kube::Node& node : nodes) {
    added.names.push_back(node.name);
    for (const kube::PodIndex::Resident& resident : index.residents(index.node_at(like))) {
      const kube::Pod& pod = *resident.tag->pod;
      if (!pod.exists || pod.daemon_set.empty() || pod.is_terminating) continue;
      kube::FoundPod& copy = daemons.emplace_back();
      copy.pod = resident.tag->pod;
      copy.node = node.name;
      copy.name = fmt::format("{}-on-{}", resident.tag->name, node.name);
    }
  }
  engine_.grow(kube::with_nodes(engine_.graph(), nodes, options_.load));
  const auto add = [this](JobId id, const std::shared_ptr<const kube::FoundPod>& pod) {
    jobs_.add(id, {engine_.now(), pod->name, pod->name});
  };
  kube::book_pods(engine_, std::move(daemons), model, add, added.warnings);
  added.events = on_new_graph({}).events;
  return added;
}

Notes Site::attach_nodes(const Input& input) {
  if (!kube::is_cluster(engine_.graph())) {
    throw Error(input.name, 0, "Kubernetes nodes can be attached only to a cluster of such nodes");
  }
  Warnings warnings;
  kube::Dump dump;
  dump.add(input, warnings, true);
  if (!dump.pods.empty() || !dump.catalog.listed.empty()) {
    warnings.push_back(Error::located(input.name, 0, "only its Nodes are attached"));
  }
  try {
    engine_.grow(kube::with_nodes(engine_.graph(), dump.nodes, options_.load));
  } catch (const Error& error) {
    throw Error(input.name, 0, error.what());
  }
  if (kube::PodReferee::of(engine_).has_daemons()) {
    warnings.push_back(Error::located(
        input.name, 0, "its nodes get no DaemonSet's pods; those of `add-nodes --like` do"));
  }
  return {{}, std::move(warnings), on_new_graph({}).events};
}

}  // namespace rq
