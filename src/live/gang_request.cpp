#include "live/gang_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/explain.hpp"
#include "kube/topology.hpp"
#include "request/subtree_filter.hpp"

namespace rq::service {
namespace {

/// The vertex of that type at or above `v`, or kNoVertex.
VertexId domain_of(const Graph& graph, VertexId v, TypeId level) {
  while (v != kNoVertex && graph.type(v) != level) v = graph.parent(kContainment, v);
  return v;
}

/// The nodes that kube-scheduler's own filters have left.
class OfferedFilter final : public NodeFilter {
 public:
  explicit OfferedFilter(const NodeSet& nodes)
      : NodeFilter("offered:" + nodes.key()), nodes_(nodes) {}

  bool admits(const Graph&, VertexId node) const override { return nodes_.contains(node); }
  std::string reason(const Graph&, VertexId) const override { return "not offered"; }
  bool depends_on(std::string_view) const override { return false; }

 private:
  NodeSet nodes_;
};

/// Pods that are alike.
struct Group {
  const PodShape* shape;
  const NodeSet* offered;
  /// For messages: the first in the alphabet, so that it is the same whichever of them asks.
  std::string_view name;
  std::vector<std::size_t> pods;
};

TypeId narrowest_level(const Graph& graph, std::span<const std::string_view> names) {
  if (names.empty()) return kNone;
  const std::vector<kube::Level> levels = kube::levels_of(graph);
  auto narrowest = levels.begin();
  for (const std::string_view name : names) {
    const auto found = std::ranges::find_if(
        levels, [&](const kube::Level& level) { return level.is_named(name); });
    if (found == levels.end()) {
      throw Error(fmt::format("--topology makes no level of {}", quote_briefly(name)));
    }
    narrowest = std::max(narrowest, found);
  }
  const std::optional<TypeId> type = graph.find_type(narrowest->type);
  if (!type) throw Error(fmt::format("no node lies in a {}", narrowest->type));
  return *type;
}

Entry slot_of(const Group& group, const FilterPtr& domain) {
  const FilterPtr offered =
      group.offered == nullptr ? nullptr : std::make_shared<OfferedFilter>(*group.offered);
  Entry slot{.type = "slot",
             .count = Count(std::ssize(group.pods)),
             .label = std::string(group.name),
             .on_one_node = true,
             .constraint = both(group.shape->rules, both(domain, offered))};
  for (const kube::Units& units : group.shape->request) {
    slot.with.push_back({units.type, Count(units.amount), std::string(units.unit)});
  }
  return slot;
}

/// The largest share of the cluster that it takes of any resource but `pods`.
double bulk_of(const Engine& engine, const PodShape& shape) {
  double bulk = 0;
  for (const kube::Units& units : shape.request) {
    const std::optional<TypeId> type = engine.graph().find_type(units.type);
    const Amount total = type ? engine.tree().facts(*type).units : 0;
    if (total == 0) throw Error(fmt::format("no node has {}", quote_briefly(units.type)));
    if (units.type == kube::kPodsType) continue;
    bulk = std::max(bulk, static_cast<double>(units.amount) / static_cast<double>(total));
  }
  return bulk;
}

}  // namespace

GangRequest::GangRequest(Engine& engine, const PodsToPlace& together)
    : engine_(engine), pods_(together.pods.size()) {
  const Graph& graph = engine.graph();
  const TypeId level = narrowest_level(graph, together.levels);
  std::vector<Group> groups;
  std::unordered_map<const PodShape*, std::size_t> group_of;
  std::unordered_map<const PodShape*, double> bulk;
  for (std::size_t i = 0; i < together.pods.size(); ++i) {
    const PodShape* const shape = together.pods[i].shape;
    const NodeSet* const offered = i == 0 ? together.offered : nullptr;
    const auto [group, is_new] =
        group_of.try_emplace(offered != nullptr ? nullptr : shape, groups.size());
    if (is_new) {
      groups.push_back({shape, offered, together.pods[i].name, {}});
      bulk[shape] = bulk_of(engine, *shape);
    }
    Group& own = groups[group->second];
    own.name = std::min(own.name, together.pods[i].name);
    own.pods.push_back(i);
  }
  // The hardest to place go first.
  std::ranges::stable_sort(groups, std::greater(), [&](const Group& group) {
    return std::pair(group.offered != nullptr, bulk[group.shape]);
  });

  const VertexId anchor = level == kNone ? kNoVertex : domain_of(graph, together.anchor, level);
  const FilterPtr domain =
      anchor == kNoVertex
          ? nullptr
          : std::make_shared<SubtreeFilter>(kContainment, graph.path(kContainment, anchor));
  std::vector<Entry> slots;
  slots.reserve(groups.size());
  for (const Group& group : groups) slots.push_back(slot_of(group, domain));
  if (level != kNone) slots = {{.type = graph.type_name(level), .with = slots}};
  query_.emplace(itemized({"gang", std::move(slots)}));

  auto group = groups.begin();
  for (const Entry* const entry : entries_of(query_->request())) {
    if (entry->on_one_node) pods_by_entry_[entry->number] = std::move(group++->pods);
  }
}

std::vector<VertexId> GangRequest::find() {
  const std::optional<Placement> placement = engine_.place(*query_, Window::from(engine_.now(), 0));
  if (!placement) return {};
  std::vector<VertexId> nodes(pods_);
  std::map<std::uint16_t, std::size_t> placed;
  for_each_grant(placement->grants, [&](const Grant& grant) {
    const auto pods = pods_by_entry_.find(grant.entry);
    if (pods != pods_by_entry_.end())
      nodes[pods->second[placed[grant.entry]++]] = node_of(engine_.tree(), grant);
  });
  return nodes;
}

std::string GangRequest::reason() {
  if (engine_.gave_up()) return "the search among its pods' shapes gave up";
  return reason_for_refusal(engine_, *query_);
}

}  // namespace rq::service
