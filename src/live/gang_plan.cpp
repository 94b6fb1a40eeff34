#include "live/gang_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/explain.hpp"
#include "kube/pod_groups.hpp"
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
  double bulk;
  /// For messages: the first in the alphabet, so that it is the same whichever of them asks.
  std::string_view name;
  std::vector<std::size_t> pods;
  /// Null unless some pod of the gang has rules on others.
  TagPtr tag = {};
};

bool has_rules_on_others(const Pod* member) {
  const kube::Pod& pod = *kube::pod_tag(member->tag).pod;
  return !pod.ports.empty() || !pod.affinity.empty() || !pod.anti_affinity.empty() ||
         !pod.spread.empty();
}

/// Claims are left to kube-scheduler, since we do not follow them.
TagPtr tag_to_plan(const Pod& member, const kube::CatalogPtr& catalog) {
  kube::Pod pod = *kube::pod_tag(member.tag).pod;
  pod.volumes.clear();
  pod.devices.clear();
  const auto tag = std::make_shared<kube::PodTag>();
  tag->pod = std::make_shared<const kube::Pod>(std::move(pod));
  tag->catalog = catalog;
  return tag;
}

TypeId narrowest_level(const Graph& graph, std::span<const std::string_view> names) {
  if (names.empty()) return kNone;
  const std::vector<kube::Level> levels = kube::levels_of(graph);
  std::size_t narrowest = 0;
  for (const std::string_view name : names) {
    const std::optional<std::size_t> depth = kube::depth_of(name, levels);
    if (!depth) throw Error(fmt::format("--topology makes no level of {}", quote_briefly(name)));
    narrowest = std::max(narrowest, *depth);
  }
  const std::optional<TypeId> type = graph.find_type(levels[narrowest].type);
  if (!type) throw Error("no node lies in a " + levels[narrowest].type);
  return *type;
}

Entry slot_of(const Group& group, const FilterPtr& domain) {
  const FilterPtr offered =
      group.offered == nullptr ? nullptr : std::make_shared<OfferedFilter>(*group.offered);
  Entry slot{.type = "slot",
             .count = Count(std::ssize(group.pods)),
             .label = std::string(group.name),
             .on_one_node = true,
             .constraint = both(group.shape->rules, both(domain, offered)),
             .tag = group.tag};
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

/// The hardest to place go first. Only the first pod is held to `offered`, which may be null.
std::vector<Group> groups_of(const Engine& engine, std::span<Pod* const> pods,
                             const NodeSet* offered, const kube::CatalogPtr& catalog) {
  // For a pod by itself, kube-scheduler has applied those rules already.
  const bool has_rules = pods.size() > 1 && std::ranges::any_of(pods, has_rules_on_others);
  std::vector<Group> groups;
  std::map<std::pair<const PodShape*, const Tag*>, std::size_t> group_of;
  for (std::size_t i = 0; i < pods.size(); ++i, offered = nullptr) {
    const PodShape* const shape = pods[i]->shape.get();
    const auto [group, is_new] = group_of.try_emplace(
        {offered != nullptr ? nullptr : shape, has_rules ? pods[i]->tag.get() : nullptr},
        groups.size());
    if (is_new) groups.push_back({shape, offered, bulk_of(engine, *shape), pods[i]->name, {}});
    Group& own = groups[group->second];
    if (is_new && has_rules) own.tag = tag_to_plan(*pods[i], catalog);
    own.name = std::min<std::string_view>(own.name, pods[i]->name);
    own.pods.push_back(i);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) {
    return std::pair(group.offered != nullptr, group.bulk);
  });
  return groups;
}

/// All within one vertex of `level`, unless that is kNone: the one above `anchor`, if there is one.
Request request_for(const Graph& graph, std::span<const Group> groups, TypeId level,
                    VertexId anchor) {
  const VertexId top = level == kNone ? kNoVertex : domain_of(graph, anchor, level);
  FilterPtr domain;
  if (top != kNoVertex) {
    domain = std::make_shared<SubtreeFilter>(kContainment, graph.path(kContainment, top));
  }
  std::vector<Entry> slots;
  for (const Group& group : groups) slots.push_back(slot_of(group, domain));
  if (level != kNone) slots = {{.type = graph.type_name(level), .with = slots}};
  return itemized({"gang", std::move(slots)});
}

/// A node for each of the groups' pods, in their order. Empty if they do not all fit.
std::vector<GangPlan::Assignment> assign(Engine& engine, const Query& query,
                                         std::span<const Group> groups,
                                         std::span<Pod* const> pods) {
  const std::optional<Placement> placement = engine.place(query, Window::from(engine.now(), 0));
  if (!placement) return {};
  std::map<std::uint16_t, std::span<const std::size_t>> unplaced_by_slot;
  auto group = groups.begin();
  for (const Entry* const entry : entries_of(query.request())) {
    if (entry->on_one_node) unplaced_by_slot[entry->number] = group++->pods;
  }
  std::vector<GangPlan::Assignment> assignments(pods.size());
  for_each_grant(placement->grants, [&](const Grant& grant) {
    const auto slot = unplaced_by_slot.find(grant.entry);
    if (slot == unplaced_by_slot.end()) return;
    const std::size_t pod = slot->second.front();
    assignments[pod] = {pods[pod], node_of(engine.tree(), grant)};
    slot->second = slot->second.subspan(1);
  });
  return assignments;
}

/// A gang as one of its pods finds it.
struct Members {
  /// The largest that a member gives, since a gang may have grown.
  std::int64_t size = 0;
  /// Those that need no place any more.
  std::int64_t settled = 0;
  std::vector<Pod*> held;
  std::vector<Pod*> waiting;
  const Pod* anchor = nullptr;
  std::vector<std::string_view> levels;

  Members(const Cluster& cluster, const Pod& asking) {
    std::int64_t succeeded = 0;
    for (Pod* const member : cluster.members_of(asking.group())) {
      if (member != &asking && !member->is_present) continue;
      if (member->state == PodState::kSucceeded) {
        ++succeeded;
        continue;
      }
      size = std::max<std::int64_t>(size, member->gang_size);
      ask_for(member->shape->level);
      if (member == &asking) continue;
      if (member->state == PodState::kBound || member->state == PodState::kSteered) {
        ++settled;
        if (anchor == nullptr) anchor = member;
      } else {
        (member->state == PodState::kHeld ? held : waiting).push_back(member);
      }
    }
    // With none running, those that succeeded are left from an earlier gang of the name.
    if (settled > 0) settled += succeeded;
  }

  void ask_for(std::string_view level) {
    if (!level.empty() && std::ranges::find(levels, level) == levels.end()) levels.push_back(level);
  }

  /// "" if the gang is complete.
  std::string shortfall(const Pod& asking) const {
    if (asking.gang.empty()) return "";
    if (size == 0) {
      return fmt::format("the gang {} needs its size, a whole number above 0, in the annotation {}",
                         asking.gang, kube::kGangSizeAnnotation);
    }
    const std::int64_t seen = settled + std::ssize(held) + std::ssize(waiting) + 1;
    return seen >= size ? ""
                        : fmt::format("the gang {} has {} of its {} pods", asking.gang, seen, size);
  }

  /// Pods beyond the gang's size are left to ask for themselves.
  std::vector<Pod*> to_place_with(Pod& asking) const {
    std::vector<Pod*> together = {&asking};
    together.insert(together.end(), held.begin(), held.end());
    for (Pod* const member : waiting) {
      if (settled + std::ssize(together) >= size) break;
      together.push_back(member);
    }
    return together;
  }
};

}  // namespace

bool GangPlan::fit_to(const NodeSet& offered) {
  const auto partner = std::ranges::find_if(assignments, [&](const Assignment& assignment) {
    const Pod* const first = assignments.front().pod;
    const bool has_rules = has_rules_on_others(first) || has_rules_on_others(assignment.pod);
    return assignment.pod->shape == first->shape &&
           (!has_rules || assignment.pod->tag == first->tag) && offered.contains(assignment.node);
  });
  if (partner == assignments.end()) return false;
  std::swap(assignments.front().node, partner->node);
  return true;
}

GangPlan plan_gang(Cluster& cluster, Pod& pod, const NodeSet* offered, Reason reason) {
  LiveMachine& machine = cluster.machine();
  Members gang(cluster, pod);
  GangPlan plan{.refusal = gang.shortfall(pod)};
  plan.fails_for_all = !plan.refusal.empty();
  if (plan.fails_for_all) return plan;
  if (!pod.gang.empty()) gang.ask_for(machine.recipe().catalog->gang_level);

  Engine& engine = machine.site().live_engine();
  const Engine::Trial trial(engine);
  const std::vector<Pod*> members = gang.to_place_with(pod);
  for (const Pod* const member : members) {
    if (member->job != 0) engine.cancel(member->job);
  }

  plan.has_searched = true;
  std::string cause;
  try {
    const TypeId level = narrowest_level(engine.graph(), gang.levels);
    const VertexId anchor =
        gang.anchor == nullptr ? kNoVertex : machine.vertex_of(gang.anchor->node);
    const std::vector<Group> groups = groups_of(engine, members, offered, machine.recipe().catalog);
    const Query query(request_for(engine.graph(), groups, level, anchor));
    plan.assignments = assign(engine, query, groups, members);
    if (!plan.assignments.empty() || reason == Reason::kUnwanted) return plan;
    cause = offered != nullptr ? "there is room only on nodes that were not offered for this pod"
            : engine.gave_up() ? "the search among its pods' shapes gave up"
                               : reason_for_refusal(engine, query);
  } catch (const Error& error) {
    cause = error.what();
  }
  plan.fails_for_all =
      offered == nullptr && gang.held.empty() && members.size() > gang.waiting.size();
  plan.refusal = pod.gang.empty()
                     ? "the pod does not fit beside those that are booked: " + cause
                     : fmt::format("the gang {} does not fit as a whole: {}", pod.gang, cause);
  return plan;
}

GangPlan booked_plan(Cluster& cluster, Pod& pod) {
  GangPlan plan;
  const auto add = [&](Pod* member) {
    plan.assignments.push_back({member, cluster.machine().vertex_of(member->node)});
  };
  add(&pod);
  std::ranges::for_each(Members(cluster, pod).held, add);
  const auto gone = std::ranges::find(plan.assignments, kNoVertex, &GangPlan::Assignment::node);
  return gone == plan.assignments.end() ? plan : GangPlan();
}

}  // namespace rq::service
