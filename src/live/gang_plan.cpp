#include "live/gang_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/explain.hpp"
#include "kube/pod_groups.hpp"
#include "kube/referee.hpp"
#include "kube/verdicts.hpp"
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
  const kube::Pod& pod = member->facts();
  return !pod.ports.empty() || !pod.affinity.empty() || !pod.anti_affinity.empty() ||
         !pod.spread.empty();
}

/// Whether it has such rules, or the anti-affinity of a booked pod bears on it.
bool heeds_others(Cluster& cluster, const Pod* member) {
  // For a pod by itself, kube-scheduler has applied those rules already.
  if (member->gang.empty() && !cluster.decides_alone()) return false;
  if (has_rules_on_others(member)) return true;
  kube::PodTag tag;
  tag.pod = kube::pod_tag(member->tag).pod;
  tag.catalog = cluster.objects().catalog();
  return kube::is_repelled(tag, kube::PodReferee::of(cluster.site().live_engine()).index());
}

/// Claims are left to kube-scheduler, since we do not follow them.
TagPtr tag_to_plan(const Pod& member, const kube::CatalogPtr& catalog) {
  kube::Pod pod = member.facts();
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
std::vector<Group> groups_of(Cluster& cluster, std::span<Pod* const> pods, const NodeSet* offered) {
  const Engine& engine = cluster.site().engine();
  const bool has_rules =
      std::ranges::any_of(pods, [&](const Pod* pod) { return heeds_others(cluster, pod); });
  std::vector<Group> groups;
  std::map<const PodShape*, std::string> needs;
  std::map<std::pair<std::string_view, const Tag*>, std::size_t> group_of;
  for (std::size_t i = 0; i < pods.size(); ++i, offered = nullptr) {
    const PodShape* const shape = pods[i]->shape.get();
    std::string& need = needs[shape];
    if (need.empty()) need = shape->key_of_needs();
    const auto [group, is_new] = group_of.try_emplace(
        {offered != nullptr ? std::string_view() : need, has_rules ? pods[i]->tag.get() : nullptr},
        groups.size());
    if (is_new) groups.push_back({shape, offered, bulk_of(engine, *shape), pods[i]->name, {}});
    Group& own = groups[group->second];
    if (is_new && has_rules) own.tag = tag_to_plan(*pods[i], cluster.objects().catalog());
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

  Members(Cluster& cluster, const Pod& asking) {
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
    if (!asking.gang.empty()) ask_for(cluster.machine().recipe().catalog->gang_level);
    if (settled + std::ssize(held) + std::ssize(waiting) >= size) {
      std::ranges::sort(waiting, &Pod::is_older_than);
    }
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

/// For the first of them that has one, or "".
std::string doubt_among(std::span<Pod* const> pods) {
  for (const Pod* const pod : pods) {
    const std::string& doubt = pod->shape->doubt;
    if (!doubt.empty()) {
      return pod->gang.empty() ? doubt : fmt::format("for {}, {}", pod->name, doubt);
    }
  }
  return "";
}

GangPlan in_doubt(const Pod& pod, std::string_view doubt) {
  return {.refusal = fmt::format("the {} is left pending, and not bound on a guess: {}",
                                 pod.gang.empty() ? "pod" : "gang " + pod.gang, doubt),
          .is_in_doubt = true};
}

/// With the count of nodes for each cause, as users know it from kube-scheduler.
std::string surveyed_cause(Engine& engine, const Query& query, const Pod& pod) {
  const Explanation nodes = survey(engine, query);
  const std::string census =
      fmt::format("{}/{} nodes are available{}{}", nodes.fitting_nodes, nodes.nodes,
                  nodes.causes.empty() ? "" : ": ", kube::causes_text(nodes.causes));
  return pod.gang.empty() ? census : fmt::format("{} ({})", nodes.reason, census);
}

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

  Engine& engine = machine.site().live_engine();
  const Engine::Trial trial(engine);
  const std::vector<Pod*> members = gang.to_place_with(pod);
  if (const std::string doubt = cluster.decides_alone() ? doubt_among(members) : "";
      !doubt.empty()) {
    return in_doubt(pod, doubt);
  }
  for (const Pod* const member : members) vacate(engine, *member);

  plan.has_searched = true;
  std::string cause;
  try {
    const TypeId level = narrowest_level(engine.graph(), gang.levels);
    const VertexId anchor =
        gang.anchor == nullptr ? kNoVertex : machine.vertex_of(gang.anchor->node);
    const std::vector<Group> groups = groups_of(cluster, members, offered);
    const Query query(request_for(engine.graph(), groups, level, anchor));
    plan.assignments = assign(engine, query, groups, members);
    if (plan.assignments.empty()) {
      // Room that is only held counts for nothing against a pod of higher priority.
      const std::vector<Pod*> lower = cluster.held_below(lowest_priority_of(members));
      for (const Pod* const held : lower) vacate(engine, *held);
      plan.displaces = !lower.empty();
      if (plan.displaces) plan.assignments = assign(engine, query, groups, members);
    }
    if (!plan.assignments.empty() && cluster.decides_alone()) {
      const Warnings doubts = engine.doubts_about(query);
      if (!doubts.empty()) return in_doubt(pod, doubts.front());
    }
    if (!plan.assignments.empty() || reason == Reason::kUnwanted) return plan;
    cause = offered != nullptr ? "there is room only on nodes that were not offered for this pod"
            : engine.gave_up() ? "the search among its pods' shapes gave up"
            : cluster.decides_alone() ? surveyed_cause(engine, query, pod)
                                      : reason_for_refusal(engine, query);
  } catch (const Error& error) {
    cause = error.what();
  }
  plan.fails_for_all =
      offered == nullptr && gang.held.empty() && members.size() > gang.waiting.size();
  plan.refusal =
      !pod.gang.empty() ? fmt::format("the gang {} does not fit as a whole: {}", pod.gang, cause)
      : cluster.decides_alone() ? cause
                                : "the pod does not fit beside those that are booked: " + cause;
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

std::set<std::string> book_plan(Cluster& cluster, const GangPlan& plan, PodState state) {
  std::set<std::string> displaced;
  if (plan.displaces) {
    NodeSet nodes;
    std::vector<Pod*> members;
    for (const auto& [member, node] : plan.assignments) {
      nodes.insert(node);
      members.push_back(member);
    }
    for (Pod* const held : cluster.held_below(lowest_priority_of(members))) {
      if (!nodes.contains(cluster.machine().vertex_of(held->node))) continue;
      displaced.emplace(held->group());
      cluster.move(*held, PodState::kWaiting, "");
    }
  }
  const Graph& graph = cluster.site().engine().graph();
  for (const auto& [member, node] : plan.assignments) {
    cluster.move(*member, state, graph.name(node));
  }
  return displaced;
}

std::optional<GangDemand> demand_of(Cluster& cluster, Pod& pod) {
  const Members gang(cluster, pod);
  if (!gang.shortfall(pod).empty()) return std::nullopt;
  const std::vector<Pod*> members = gang.to_place_with(pod);
  GangDemand demand{members, lowest_priority_of(members)};
  const Graph& graph = cluster.site().engine().graph();
  TypeId level = kNone;
  try {
    level = narrowest_level(graph, gang.levels);
    for (const Group& group : groups_of(cluster, members, nullptr)) {
      demand.kinds.push_back({members[group.pods.front()], group.pods.size(),
                              kube::one_pod_of({}, slot_of(group, nullptr))});
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  const VertexId anchor =
      gang.anchor == nullptr ? kNoVertex : cluster.machine().vertex_of(gang.anchor->node);
  const VertexId home = level == kNone ? kNoVertex : domain_of(graph, anchor, level);
  std::map<VertexId, std::vector<VertexId>> domains;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode) continue;
    const VertexId top = level == kNone ? 0 : domain_of(graph, v, level);
    if (top != kNoVertex && (home == kNoVertex || top == home)) domains[top].push_back(v);
  }
  for (auto& [top, nodes] : domains) demand.domains.push_back(std::move(nodes));
  return demand;
}

Request request_of_one(Cluster& cluster, const Pod& pod) {
  Group alone{pod.shape.get(), nullptr, 0, pod.name, {0}};
  if (heeds_others(cluster, &pod)) alone.tag = tag_to_plan(pod, cluster.objects().catalog());
  return {pod.name, {slot_of(alone, nullptr)}};
}

bool fits_on(Engine& engine, const Request& one, VertexId node) {
  const Entry& slot = one.resources.front();
  const auto exists = [&](const Entry& pool) {
    return engine.graph().find_type(pool.type).has_value();
  };
  if (!std::ranges::all_of(slot.with, exists) ||
      !kube::has_room(engine, one, node, Window::from(engine.now(), 0))) {
    return false;
  }
  if (!slot.tag) return true;
  kube::PodReferee& referee = kube::PodReferee::of(engine);
  return referee.scene_of(slot)->refuser_of(referee.index().node_at(node)) == nullptr;
}

bool still_fits(Cluster& cluster, const Pod& pod) {
  Engine& engine = cluster.site().live_engine();
  const VertexId node = cluster.machine().vertex_of(pod.node);
  const Engine::Trial trial(engine);
  vacate(engine, pod);
  return node != kNoVertex && fits_on(engine, request_of_one(cluster, pod), node);
}

void vacate(Engine& engine, const Pod& pod) {
  if (pod.job != 0 && engine.ledger().find(pod.job) != nullptr) engine.cancel(pod.job);
}

}  // namespace rq::service
