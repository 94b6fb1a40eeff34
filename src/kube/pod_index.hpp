// The booked pods by node, and counts of them by topology domain. A count is made when a rule first
// asks for it and is kept up from then on, so that testing a node is one look into an array.
#pragma once

#include <unordered_map>

#include "engine/engine.hpp"
#include "kube/pod.hpp"

namespace rq::kube {

/// From 0, in graph order.
using NodeId = std::uint32_t;

/// Calls `visit(node, tag)` for each pod of a placement.
void for_each_pod(const Tree& tree, const Placement& placement,
                  const std::function<void(VertexId, const TagPtr&)>& visit);

/// A node that was added like another has that one's name as this property, and its CSINode and
/// its devices.
inline constexpr std::string_view kLikeProperty = "like:";

/// A node that an autoscaler may add or remove has this property. While it is down, it is not
/// there.
inline constexpr std::string_view kScaledProperty = "scaled:";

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
  std::vector<std::int32_t> in_domain;
  Amount total = 0;
  /// If it counts the pods that have a term of anti-affinity: that term.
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
  /// The tallies of anti-affinity that may search a namespace; those of "" may search any.
  std::span<const Tally* const> repulsions(const std::string& name_space) const;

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
    std::vector<Tally*> tallies;
    std::vector<const Tally*> repulsions;
  };

  void change(JobId id, NodeId node, const PodTag& tag, int sign);
  Group& group_of(const PodPtr& pod, Space& space);
  void add_repulsion(const Pod& pod, const AffinityTerm& term);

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
