#include "live/live_machine.hpp"

#include <fmt/core.h>

namespace rq::service {
namespace {

/// The same in every graph that has the vertex, wherever its node's labels have put it.
std::string lasting_name(const Graph& graph, VertexId v) {
  if (graph.type(v) == kNode) return graph.name(v);
  const VertexId parent = graph.parent(kContainment, v);
  if (parent == kNoVertex || graph.type(parent) != kNode) return graph.path(kContainment, v);
  return graph.name(parent) + '/' + graph.name(v);
}

std::vector<VertexId> ids_in(const Graph& graph, const Graph& old) {
  std::unordered_map<std::string, VertexId> by_name;
  for (VertexId v = 0; v < graph.size(); ++v) by_name.emplace(lasting_name(graph, v), v);
  std::vector<VertexId> ids(old.size(), kNoVertex);
  for (VertexId v = 0; v < old.size(); ++v) {
    const auto found = by_name.find(lasting_name(old, v));
    if (found != by_name.end()) ids[v] = found->second;
  }
  return ids;
}

/// A label that no node has yet must not stop the pods that do not need it.
void drop_unknown_levels(std::vector<std::string>& topology, std::span<const kube::Node> nodes,
                         Warnings& warnings) {
  if (topology.empty()) return;
  const std::vector<std::string_view> labels = kube::labels_of(nodes);
  std::erase_if(topology, [&](const std::string& word) {
    try {
      kube::resolve_levels({&word, 1}, labels);
      return false;
    } catch (const Error& error) {
      warnings.emplace_back(error.what());
      return true;
    }
  });
}

}  // namespace

void LiveMachine::update(kube::Node node) {
  Known& known = nodes_[node.name];
  known.list = list_;
  if (known.node == node) return;
  known.node = std::move(node);
  is_stale_ = true;
}

void LiveMachine::end_list() {
  is_stale_ |=
      std::erase_if(nodes_, [&](const auto& node) { return node.second.list != list_; }) > 0;
}

Graph LiveMachine::make_graph() const {
  std::vector<kube::Node> nodes;
  nodes.reserve(nodes_.size());
  for (const auto& [name, known] : nodes_) nodes.push_back(known.node);

  LoadOptions options = recipe_.options.load;
  Warnings warnings;
  drop_unknown_levels(options.topology, nodes, warnings);
  Graph graph = kube::make_cluster(nodes, options, warnings);
  log_.warn(warnings);
  return graph;
}

void LiveMachine::rebuild(Graph next) {
  if (site_) {
    const Graph& old = site_->engine().graph();
    // Matching names takes time, and is only for the sake of jobs.
    const bool has_jobs = !site_->engine().ledger().bookings().empty();
    const std::vector<VertexId> ids =
        has_jobs ? ids_in(next, old) : std::vector(old.size(), kNoVertex);
    log_.warn(site_->replace_machine(std::move(next), ids).warnings);
  } else {
    site_ = std::make_unique<Site>(std::move(next), recipe_.options, recipe_.catalog);
  }

  const Graph& graph = site_->engine().graph();
  pools_.emplace(graph);
  vertices_.clear();
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) == kNode) vertices_.emplace(nodes_.find(graph.name(v))->first, v);
  }
  is_stale_ = false;
}

VertexId LiveMachine::vertex_of(std::string_view node) const {
  const auto found = vertices_.find(node);
  return found == vertices_.end() ? kNoVertex : found->second;
}

std::optional<Booking> LiveMachine::booking_for(const std::string& node,
                                                const std::vector<kube::Units>& request,
                                                TagPtr tag) {
  const std::vector<Claim> claims = pools_->claims_of(node, request);
  if (claims.empty()) return std::nullopt;
  Engine& engine = site_->live_engine();
  Placement placement = engine.placement_of(claims);
  placement.tag = std::move(tag);
  return Booking{Window::from(engine.now(), 0), std::move(placement)};
}

JobId LiveMachine::book(const std::string& node, const std::vector<kube::Units>& request,
                        TagPtr tag) {
  std::optional<Booking> booking = booking_for(node, request, std::move(tag));
  if (!booking) return 0;
  const JobId id = site_->live_engine().take_job_id();
  site_->live_engine().hold(id, std::move(*booking));
  return id;
}

}  // namespace rq::service
