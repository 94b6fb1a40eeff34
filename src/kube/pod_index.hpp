// The booked pods by node, and counts of them by topology domain. A count is made when a rule first
// asks for it and is kept up from then on, so that testing a node is one look into an array.
#pragma once

#include <unordered_map>

#include "engine/engine.hpp"
#include "kube/label_index.hpp"
#include "kube/pod.hpp"

namespace rq::kube {

/// From 0, in graph order.
using NodeId = std::uint32_t;

/// Calls `visit(node, tag)` for each pod of a placement.
void for_each_pod(const Tree& tree, const Placement& placement,
                  const std::function<void(VertexId, const TagPtr&)>& visit);

/// A division of the nodes, such as into zones.
struct Domains {
  static constexpr std::int32_t kOutside = -1;

  std::vector<std::int32_t> of_node;
  std::size_t count = 0;
};

/// How many pods of some kind each domain has.
struct Tally {
  std::function<bool(const Pod&)> counts;
  std::shared_ptr<const Domains> domains;
  /// What the labels of each pod that it counts meet, so that others need not be tried.
  Term required = {};
  std::vector<std::int32_t> in_domain = {};
  Amount total = 0;
  /// If it counts the pods that have a term of anti-affinity: that term, in place of `counts`.
  std::optional<AffinityTerm> repulsion = {};

  bool is_outside(NodeId node) const { return domains->of_node[node] == Domains::kOutside; }
  /// In the node's domain.
  std::int32_t at(NodeId node) const {
    return is_outside(node) ? 0 : in_domain[domains->of_node[node]];
  }
  void add(NodeId node, std::int32_t pods);
};

class PodIndex {
 public:
  struct Resident {
    JobId job;
    /// It lasts as long as the job's booking does.
    const PodTag* tag;
  };
  /// Pods that are alike.
  struct Group {
    PodPtr pod;
    Amount count = 0;
    /// What each node has gained or lost of them. Now and then it is summed up.
    std::vector<std::pair<NodeId, std::int32_t>> changes = {};
    std::vector<Tally*> tallies = {};
  };
  using Groups = std::unordered_map<const Pod*, Group>;
  using DomainsPtr = std::shared_ptr<const Domains>;

  /// Takes in the engine's bookings. Good until its graph or a node's labels change.
  explicit PodIndex(const Engine& engine);
  void change(JobId id, const Booking& booking, int sign);

  const Graph& graph() const { return tree_.graph(); }
  NodeId size() const { return nodes_.size(); }
  VertexId vertex(NodeId node) const { return nodes_[node].vertex; }
  Place place(NodeId node) const { return places_[node]; }
  NodeId node_at(VertexId vertex) const { return ids_[vertex]; }
  const std::string& name(NodeId node) const { return nodes_[node].name; }
  /// Its own, or that of the node which it is like.
  const std::string& model_name(NodeId node) const { return nodes_[node].model_name; }
  const Properties& labels(NodeId node) const { return *nodes_[node].labels; }
  std::span<const Resident> residents(NodeId node) const { return nodes_[node].residents; }
  std::span<const Resident> residents_with_volumes(NodeId n) const { return nodes_[n].mounting; }
  const Groups& groups_in(const std::string& name_space) { return spaces_[name_space].groups; }
  /// Visits at least those of them whose labels meet the term.
  template <class Visit>
  void for_each_group(const std::string& name_space, const Term& required, Visit visit) {
    Space& space = spaces_[name_space];
    const auto add_all = [&] {
      for (auto& [pod, group] : space.groups) space.by_labels.add(pod->labels, &group);
    };
    if (const auto candidates = space.by_labels.candidates(required, add_all)) {
      for (Group* const group : *candidates) visit(*group);
    } else {
      for (auto& keyed : space.groups) visit(keyed.second);
    }
  }
  /// What some pod holds under that key; null if none does.
  const std::string* taken(std::string_view key) const;
  /// The jobs that end, or that were booked before their start.
  const std::set<JobId>& timed_jobs() const { return timed_; }

  /// By the value of a label.
  DomainsPtr domains(const std::string& label);
  /// The same among the nodes that are `eligible`, for which `key` stands.
  DomainsPtr domains(const std::string& label, const std::string& key,
                     const std::function<bool(NodeId)>& eligible);
  const DomainsPtr& each_node() const { return each_node_; }
  /// `key` stands for all the rest. `make` gives the domains and the test, and is called only if
  /// the key is new. Only the pods of that namespace are tried or, if it is "", all.
  const Tally& tally(const std::string& key, const std::string& name_space,
                     const std::function<Tally()>& make);
  /// Visits at least the tallies of anti-affinity that select the pod: first those that name its
  /// namespace, and then those that may search any, each from the oldest on.
  template <class Visit>
  void for_each_repulsion(const Pod& pod, Visit visit) const {
    for (const auto& space : {spaces_.find(pod.name_space), spaces_.find("")}) {
      if (space != spaces_.end()) space->second.repulsions.for_each_candidate(pod.labels, visit);
    }
  }

  /// Whatever a rule works out from the nodes and a catalog alone. Its key tells its type.
  template <class Make>
  const auto& memo(const CatalogPtr& catalog, const std::string& key, Make make) {
    using Made = decltype(make());
    std::shared_ptr<const void>& kept = memos_[{catalog, key}];
    if (!kept) kept = std::make_shared<const Made>(make());
    return *static_cast<const Made*>(kept.get());
  }
  /// Drops the tallies and memos if there are very many. No rule may be alive.
  void trim();

 private:
  struct Node {
    VertexId vertex;
    std::string name;
    std::string model_name;
    const Properties* labels;
    std::vector<Resident> residents = {};
    std::vector<Resident> mounting = {};
  };
  struct Space {
    Groups groups;
    ByLabels<Group*> by_labels;
    /// Without those of anti-affinity, which a group finds by its terms.
    BySelector<Tally*> tallies;
    BySelector<const Tally*> repulsions;
  };

  void change(JobId id, NodeId node, const PodTag& tag, int sign);
  Group& group_of(const PodPtr& pod, Space& space);
  Tally& repulsion_of(const Pod& pod, const AffinityTerm& term);

  const Tree& tree_;
  const Ledger& ledger_;
  std::vector<Node> nodes_;
  std::vector<Place> places_;
  /// By vertex.
  std::vector<NodeId> ids_;
  DomainsPtr each_node_;
  /// "" has what concerns every namespace.
  std::unordered_map<std::string, Space> spaces_;
  std::unordered_map<std::string, DomainsPtr> domains_;
  std::unordered_map<std::string, Tally> tallies_;
  std::size_t repulsion_count_ = 0;
  std::map<std::pair<CatalogPtr, std::string>, std::shared_ptr<const void>> memos_;
  /// With the number of pods that hold each.
  ByName<std::pair<std::string, int>> taken_;
  std::set<JobId> timed_;
};

}  // namespace rq::kube
