#include "live/live_machine.hpp"

#include <fmt/core.h>

#include "kube/topology.hpp"

namespace rq::service {
namespace {

/// The same in every graph that has the vertex, wherever its node's labels have put it.
std::string lasting_name(const Graph& graph, VertexId v) {
  if (graph.type(v) == kNode) return graph.name(v);
  const VertexId parent = graph.parent(kContainment, v);
  if (parent == kNoVertex || graph.type(parent) != kNode) return graph.path(kContainment, v);
  return graph.name(parent) + '/' + graph.name(v);
}

std::unordered_map<std::string, VertexId> by_lasting_name(const Graph& graph) {
  std::unordered_map<std::string, VertexId> vertices;
  for (VertexId v = 0; v < graph.size(); ++v) vertices.emplace(lasting_name(graph, v), v);
  return vertices;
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

void LiveMachine::remove(const std::string& name) { is_stale_ |= nodes_.erase(name) > 0; }

void LiveMachine::end_list() {
  is_stale_ |=
      std::erase_if(nodes_, [&](const auto& node) { return node.second.list != list_; }) > 0;
}

Graph LiveMachine::make_graph() const {
  std::vector<kube::Node> nodes;
  nodes.reserve(nodes_.size());
  for (const auto& [name, known] : nodes_) nodes.push_back(known.node);

  LoadOptions options = recipe_.load;
  Warnings warnings;
  drop_unknown_levels(options.topology, nodes, warnings);
  Graph graph = kube::make_cluster(nodes, options, warnings);
  for (const std::string& warning : warnings) log_.warn(warning);
  return graph;
}

void LiveMachine::rebuild() {
  auto next = std::make_unique<Instance>(make_graph(), recipe_.settings, recipe_.match_format);
  next->jobspecs().use_catalog(recipe_.catalog);
  if (instance_) hand_jobs_to(*next);
  instance_ = std::move(next);

  const Graph& graph = instance_->engine().graph();
  pools_.emplace(graph);
  vertices_.clear();
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) == kNode) vertices_.emplace(nodes_.find(graph.name(v))->first, v);
  }
  is_stale_ = false;
}

void LiveMachine::hand_jobs_to(Instance& next) {
  const Engine& old = instance_->engine();
  Engine& engine = next.engine();
  engine.continue_ids_after(old.next_job_id() - 1);
  next.statistics() = instance_->statistics();
  next.history() = instance_->history();

  std::unordered_map<std::string, VertexId> by_name;
  for (const auto& job : instance_->history().records()) {
    const Booking* const booking = old.ledger().find(job.first);
    if (booking == nullptr) continue;
    if (by_name.empty()) by_name = by_lasting_name(engine.graph());
    std::vector<Claim> claims = claims_of(old.tree(), booking->placement);
    for (Claim& claim : claims) {
      const auto found = by_name.find(lasting_name(old.graph(), claim.vertex));
      claim.vertex = found == by_name.end() ? kNoVertex : found->second;
    }
    if (std::erase_if(claims, [](const Claim& claim) { return claim.vertex == kNoVertex; }) > 0) {
      log_.warn(fmt::format("job {} lost resources that have left the cluster", job.first));
    }
    Placement placement = engine.placement_of(claims);
    if (placement.empty() ||
        !engine.ledger().holds().vertices_are_free(placement, booking->window)) {
      log_.warn(fmt::format("job {} has ended, since the nodes have changed under it", job.first));
      next.history().end(job.first, "CANCELED");
    } else {
      engine.ledger().book(job.first, {booking->window, std::move(placement)});
    }
  }
}

VertexId LiveMachine::vertex_of(std::string_view node) const {
  const auto found = vertices_.find(node);
  return found == vertices_.end() ? kNoVertex : found->second;
}

JobId LiveMachine::book(const std::string& node, const std::vector<kube::Units>& request) {
  const std::vector<Claim> claims = pools_->claims_of(node, request);
  if (claims.empty()) return 0;
  Engine& engine = instance_->engine();
  const JobId id = engine.take_job_id();
  engine.ledger().book(id, {Window::from(engine.now(), 0), engine.placement_of(claims)});
  return id;
}

}  // namespace rq::service
