#include "live/seating.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/explain.hpp"
#include "kube/topology.hpp"
#include "match/matcher.hpp"

namespace rq::service {
namespace {

/// The vertex of that type at or above `v`, or kNoVertex.
VertexId domain_of(const Graph& graph, VertexId v, TypeId level) {
  while (v != kNoVertex && graph.type(v) != level) v = graph.parent(kContainment, v);
  return v;
}

/// A pod's own rules, within a domain and among the nodes offered. Either may be absent.
class NarrowedRules final : public NodeFilter {
 public:
  NarrowedRules(std::shared_ptr<const NodeFilter> rules, VertexId domain, const NodeSet* offered)
      : rules_(std::move(rules)),
        domain_(domain),
        key_(fmt::format("within {} {}:{}", domain, rules_->key().size(), rules_->key())) {
    if (offered != nullptr) key_ += '+' + offered_.emplace(*offered).key();
  }

  bool admits(const Graph& graph, VertexId node) const override {
    return (!offered_ || offered_->contains(node)) &&
           (domain_ == kNoVertex || domain_of(graph, node, graph.type(domain_)) == domain_) &&
           rules_->admits(graph, node);
  }
  const std::string& key() const override { return key_; }

 private:
  std::shared_ptr<const NodeFilter> rules_;
  VertexId domain_;
  std::optional<NodeSet> offered_;
  std::string key_;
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

Entry slot_of(const Seating::Group& group) {
  Entry slot{.type = "slot",
             .count = Count(std::ssize(group.pods)),
             .label = std::string(group.name),
             .on_one_node = true,
             .constraint = group.rules};
  for (const kube::Units& units : group.shape->request) {
    slot.with.push_back({units.type, Count(units.amount), std::string(units.unit)});
  }
  return slot;
}

/// A node for each pod of the placement.
std::vector<VertexId> nodes_of_pods(const Tree& tree, const Placement& placement) {
  const TypeId pods = *tree.graph().find_type(kube::kPodsType);
  std::vector<VertexId> nodes;
  for_each_amount(tree, placement, [&](BranchId node, TypeId type, Amount units) {
    if (type == pods) nodes.insert(nodes.end(), units, tree.branch(node).vertex);
  });
  return nodes;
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

Seating::Seating(Engine& engine, const Party& party)
    : engine_(engine), level_(narrowest_level(engine.graph(), party.levels)) {
  std::unordered_map<const PodShape*, std::size_t> group_of;
  std::unordered_map<const PodShape*, double> bulk;
  for (std::size_t i = 0; i < party.pods.size(); ++i) {
    const PodShape* const shape = party.pods[i].shape;
    const NodeSet* const offered = i == 0 ? party.offered : nullptr;
    const auto [group, is_new] =
        group_of.try_emplace(offered != nullptr ? nullptr : shape, groups_.size());
    if (is_new) {
      groups_.push_back({shape, offered, party.pods[i].name, {}});
      bulk[shape] = bulk_of(engine, *shape);
    }
    Group& own = groups_[group->second];
    own.name = std::min(own.name, party.pods[i].name);
    own.pods.push_back(i);
  }
  // The hardest to place go first.
  std::ranges::stable_sort(groups_, std::greater(), [&](const Group& group) {
    return std::pair(group.offered != nullptr, bulk[group.shape]);
  });

  confine_to(level_ == kNone ? kNoVertex : domain_of(engine.graph(), party.anchor, level_));
  std::vector<Entry> slots;
  std::ranges::transform(groups_, std::back_inserter(slots), slot_of);
  if (level_ != kNone) slots = {{.type = engine.graph().type_name(level_), .with = slots}};
  query_.emplace(Request{"gang", std::move(slots)});
}

void Seating::confine_to(VertexId domain) {
  for (Group& group : groups_) {
    group.rules = group.shape->rules;
    if (domain == kNoVertex && group.offered == nullptr) continue;
    group.rules = std::make_shared<NarrowedRules>(group.rules, domain, group.offered);
  }
}

std::vector<VertexId> Seating::find() {
  const std::optional<Placement> placement = engine_.place(*query_, Window::from(engine_.now(), 0));
  gave_up_ = engine_.matcher().effort().gave_up;
  if (!placement) return {};
  std::vector<VertexId> nodes = nodes_of_pods(engine_.tree(), *placement);
  if (groups_.size() == 1) return nodes;

  if (level_ != kNone) confine_to(domain_of(engine_.graph(), nodes.front(), level_));
  std::optional<Seats> seats = seat_in_turn();
  if (!seats) seats = unpick(engine_.tree(), *placement, groups_);
  gave_up_ = !seats;
  if (!seats) return {};
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    for (std::size_t i = 0; i < groups_[g].pods.size(); ++i) {
      nodes[groups_[g].pods[i]] = (*seats)[g][i];
    }
  }
  return nodes;
}

/// This does unless the fit is so tight that the matcher had to revise its choices.
std::optional<Seating::Seats> Seating::seat_in_turn() {
  const Window always = Window::from(engine_.now(), 0);
  const Ledger::Transaction trial(engine_.ledger());
  Seats seats;
  for (const Group& group : groups_) {
    std::optional<Placement> placement = engine_.place(Query({"gang", {slot_of(group)}}), always);
    if (!placement) return std::nullopt;
    seats.push_back(nodes_of_pods(engine_.tree(), *placement));
    engine_.ledger().book(engine_.take_job_id(), {always, std::move(*placement)});
  }
  return seats;
}

std::string Seating::reason() {
  if (gave_up_) return "the search among its pods' shapes gave up";
  return reason_for_refusal(engine_, *query_);
}

}  // namespace rq::service
