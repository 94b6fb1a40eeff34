#include "kube/queueing/node_room.hpp"

namespace rq::kube {

std::optional<Place> pool_of(const Tree& tree, VertexId node, std::string_view type) {
  const Place place = tree.place_of(node);
  const std::optional<TypeId> id = tree.graph().find_type(type);
  const Group* const pools =
      id && tree.is_branch(place) ? tree.group(tree.branch_at(place), *id) : nullptr;
  if (pools == nullptr) return std::nullopt;
  return first_of(tree, *pools);
}

std::vector<VertexId> NodeRoom::nodes(const FilterPtr& filter) const {
  const Graph& graph = engine_->graph();
  const Tree& tree = engine_->tree();
  const Holds& holds = engine_->ledger().holds();
  const Window always = Window::from(engine_->now(), 0);
  std::vector<VertexId> nodes;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode || (filter && !filter->admits(graph, v))) continue;
    if (is_open_node(tree, holds, tree.place_of(v), always)) nodes.push_back(v);
  }
  return nodes;
}

Amount NodeRoom::pods_that_fit(VertexId node, std::span<const Units> pod) const {
  Amount pods = kUnbounded;
  for (const Units& units : pod) {
    const std::optional<Place> pool = pool_of(engine_->tree(), node, units.type);
    if (!pool) return 0;
    Amount free = engine_->tree().run_at(*pool).size -
                  engine_->ledger().holds().peak_share(*pool, Window::from(engine_->now(), 0));
    if (const auto taken = taken_.find(*pool); taken != taken_.end()) free -= taken->second;
    pods = std::min(pods, std::max<Amount>(free, 0) / units.amount);
  }
  return pods;
}

void NodeRoom::take(VertexId node, std::span<const Units> pod, Amount pods) {
  for (const Units& units : pod) {
    if (const std::optional<Place> pool = pool_of(engine_->tree(), node, units.type)) {
      taken_[*pool] += pods * std::min(units.amount, engine_->tree().run_at(*pool).size);
    }
  }
}

}  // namespace rq::kube
