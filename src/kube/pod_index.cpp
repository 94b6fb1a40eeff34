#include "kube/pod_index.hpp"

#include <algorithm>
#include <numeric>

#include "kube/nodes.hpp"

namespace rq::kube {
namespace {

void sum_up(std::vector<std::pair<NodeId, std::int32_t>>& changes) {
  std::ranges::sort(changes);
  for (std::size_t i = 1; i < changes.size(); ++i) {
    if (changes[i].first == changes[i - 1].first) {
      changes[i].second += std::exchange(changes[i - 1].second, 0);
    }
  }
  std::erase_if(changes, [](const auto& change) { return change.second == 0; });
}

}  // namespace

void for_each_pod(const Tree& tree, const Placement& placement,
                  const std::function<void(VertexId, const TagPtr&)>& visit) {
  for_each_grant(placement.grants, [&](const Grant& grant) {
    const VertexId node = grant.tag ? node_of(tree, grant) : kNoVertex;
    // A job that has given up some of its nodes keeps all its grants.
    if (node != kNoVertex && placement.reaches(tree, tree.place_of(node))) visit(node, grant.tag);
  });
  if (!placement.tag || !placement.grants.empty()) return;
  bool has_any = false;
  for (const Share& share : placement.shares) {
    if (tree.graph().type_name(tree.run_at(share.place).type) != kPodsType) continue;
    has_any = true;
    for (Amount i = 0; i < share.amount; ++i) {
      visit(tree.branch(tree.parent_of(share.place)).vertex, placement.tag);
    }
  }
  if (has_any) return;
  for (const VertexId node : nodes_of(tree, placement)) visit(node, placement.tag);
}

void Tally::add(NodeId node, std::int32_t pods) {
  if (is_outside(node)) return;
  in_domain[domains->of_node[node]] += pods;
  total += pods;
}

PodIndex::PodIndex(const Engine& engine)
    : tree_(engine.tree()), ledger_(engine.ledger()), ids_(graph().size(), kNone) {
  for (VertexId v = 0; v < graph().size(); ++v) {
    if (graph().type(v) != kNode) continue;
    ids_[v] = size();
    places_.push_back(tree_.place_of(v));
    const std::string* const model = find_named(graph().properties(v), kLikeProperty);
    nodes_.push_back(
        {v, graph().name(v), model ? *model : graph().name(v), &graph().properties(v)});
  }
  Domains each{std::vector<std::int32_t>(size()), size()};
  std::iota(each.of_node.begin(), each.of_node.end(), 0);
  each_node_ = std::make_shared<const Domains>(std::move(each));
  // In the order of their ids they lie side by side in memory.
  std::vector<std::pair<JobId, const Booking*>> jobs;
  jobs.reserve(ledger_.bookings().size());
  for (const auto& [id, booking] : ledger_.bookings()) jobs.emplace_back(id, &booking);
  std::ranges::sort(jobs);
  for (const auto& [id, booking] : jobs) change(id, *booking, 1);
}

void PodIndex::change(JobId id, const Booking& booking, int sign) {
  if (sign < 0) {
    timed_.erase(id);
  } else if (booking.window.end < kHorizon || booking.window.start > ledger_.now()) {
    timed_.insert(id);
  }
  const auto pod_at = [&](VertexId node, const TagPtr& tag) {
    change(id, ids_[node], pod_tag(tag), sign);
  };
  for_each_pod(tree_, booking.placement, std::ref(pod_at));
}

void PodIndex::change(JobId id, NodeId node, const PodTag& tag, int sign) {
  const auto update = [&](std::vector<Resident>& list) {
    if (sign > 0) return list.push_back({id, &tag});
    *std::find_if(list.rbegin(), list.rend(),
                  [&](const Resident& r) { return r.job == id && r.tag == &tag; }) = list.back();
    list.pop_back();
  };
  update(nodes_[node].residents);
  if (!tag.pod->volumes.empty()) update(nodes_[node].mounting);
  for (const auto& [key, value] : tag.takings) {
    const auto held = taken_.try_emplace(key, value, 0).first;
    if ((held->second.second += sign) == 0) taken_.erase(held);
  }

  Space& space = spaces_[tag.pod->name_space];
  Group& group = group_of(tag.pod, space);
  for (Tally* const tally : group.tallies) tally->add(node, sign);
  group.changes.emplace_back(node, sign);
  if (std::ssize(group.changes) > 2 * group.count + 64) sum_up(group.changes);
  if ((group.count += sign) != 0) return;
  space.by_labels.remove(tag.pod->labels, &group);
  space.groups.erase(tag.pod.get());
}

PodIndex::Group& PodIndex::group_of(const PodPtr& pod, Space& space) {
  if (const auto known = space.groups.find(pod.get()); known != space.groups.end()) {
    return known->second;
  }
  Group& group = space.groups[pod.get()] = {pod};
  space.by_labels.add(pod->labels, &group);
  for (const AffinityTerm& term : pod->anti_affinity) {
    group.tallies.push_back(&repulsion_of(*pod, term));
  }
  sort_without_repeats(group.tallies);
  for (const Space* const scope : {&space, &spaces_[""]}) {
    scope->tallies.for_each_candidate(pod->labels, [&](Tally* tally) {
      if (tally->counts(*pod)) group.tallies.push_back(tally);
    });
  }
  return group;
}

/// It is made for the first pod that has the term and is never dropped, so it begins at none.
Tally& PodIndex::repulsion_of(const Pod& pod, const AffinityTerm& term) {
  const auto [keyed, is_new] = tallies_.try_emplace("having " + pod.name_space + ' ' + term.key);
  Tally& having = keyed->second;
  if (!is_new) return having;
  having.domains = domains(term.topology_key);
  having.in_domain.resize(having.domains->count);
  having.repulsion = term;
  ++repulsion_count_;
  if (term.more_namespaces.term) {
    spaces_[""].repulsions.add(term.pods.required(), &having);
  } else {
    for (const std::string& searched : term.namespaces) {
      spaces_[searched].repulsions.add(term.pods.required(), &having);
    }
  }
  return having;
}

const std::string* PodIndex::taken(std::string_view key) const {
  const auto* const held = find_named(taken_, key);
  return held == nullptr ? nullptr : &held->first;
}

PodIndex::DomainsPtr PodIndex::domains(const std::string& label) {
  return domains(label, "", [](NodeId) { return true; });
}

PodIndex::DomainsPtr PodIndex::domains(const std::string& label, const std::string& key,
                                       const std::function<bool(NodeId)>& eligible) {
  DomainsPtr& known = domains_[label + ' ' + key];
  if (known) return known;
  Domains made{std::vector<std::int32_t>(size(), Domains::kOutside)};
  std::unordered_map<std::string_view, std::int32_t> numbers;
  for (NodeId node = 0; node < size(); ++node) {
    const std::string* const value = find_named(labels(node), label);
    if (value == nullptr || !eligible(node)) continue;
    made.of_node[node] = numbers.try_emplace(*value, numbers.size()).first->second;
  }
  made.count = numbers.size();
  return known = std::make_shared<const Domains>(std::move(made));
}

const Tally& PodIndex::tally(const std::string& key, const std::string& name_space,
                             const std::function<Tally()>& make) {
  if (const auto known = tallies_.find(key); known != tallies_.end()) return known->second;
  Tally& tally = tallies_.emplace(key, make()).first->second;
  tally.in_domain.resize(tally.domains->count);
  const auto count = [&](Group& group) {
    if (!tally.counts(*group.pod)) return;
    group.tallies.push_back(&tally);
    for (const auto& [node, pods] : group.changes) tally.add(node, pods);
  };
  spaces_[name_space].tallies.add(tally.required, &tally);
  if (!name_space.empty()) {
    for_each_group(name_space, tally.required, count);
  } else {
    for (const auto& space : spaces_) for_each_group(space.first, tally.required, count);
  }
  return tally;
}

void PodIndex::trim() {
  constexpr std::size_t kMostKept = 4096;
  if (tallies_.size() - repulsion_count_ + memos_.size() < kMostKept) return;
  const auto goes = [](const Tally* tally) { return !tally->repulsion; };
  for (auto& [name, space] : spaces_) {
    space.tallies = {};
    for (auto& group : space.groups) std::erase_if(group.second.tallies, goes);
  }
  std::erase_if(tallies_, [&](const auto& keyed) { return goes(&keyed.second); });
  domains_.clear();
  memos_.clear();
}

}  // namespace rq::kube
