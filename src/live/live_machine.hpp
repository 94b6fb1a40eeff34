// The nodes of a running cluster, as a site.
#pragma once

#include <map>
#include <memory>

#include "kube/nodes.hpp"
#include "kube/pods.hpp"
#include "live/log.hpp"
#include "site/site.hpp"

namespace rq::service {

/// What the command line says of a machine that is yet to be listed.
struct MachineRecipe {
  SiteOptions options = {};
  std::shared_ptr<const kube::Catalog> catalog = std::make_shared<kube::Catalog>();
  /// That of the pods which we bind ourselves; "" for an extender.
  std::string scheduler_name = {};
};

/// A cluster's nodes as they come and go, and a site made of them. Changes gather until
/// `rebuild`, so that many cost no more than one.
class LiveMachine {
 public:
  LiveMachine(MachineRecipe recipe, Log& log) : recipe_(std::move(recipe)), log_(log) {}

  void update(kube::Node node);
  void remove(const std::string& name) { is_stale_ |= nodes_.erase(name) > 0; }
  /// The nodes that are not updated between these two are removed.
  void begin_list() { ++list_; }
  void end_list();
  std::size_t size() const { return nodes_.size(); }

  bool is_stale() const { return is_stale_; }
  /// Throws if the nodes make no machine.
  Graph make_graph() const;
  /// Jobs keep what is left of their resources.
  void rebuild(Graph next);

  const MachineRecipe& recipe() const { return recipe_; }
  /// The rest need a machine that is not stale.
  Site& site() { return *site_; }
  /// kNoVertex if there is no such node.
  VertexId vertex_of(std::string_view node) const;
  /// What a pod would hold there. Nothing if the node is unknown.
  std::optional<Booking> booking_for(const std::string& node,
                                     const std::vector<kube::Units>& request, TagPtr tag);
  /// Books even what is not free: Kubernetes has the last word. 0 if the node is unknown.
  JobId book(const std::string& node, const std::vector<kube::Units>& request, TagPtr tag);

 private:
  struct Known {
    kube::Node node;
    std::uint32_t list;
  };

  MachineRecipe recipe_;
  Log& log_;
  std::map<std::string, Known, std::less<>> nodes_;
  std::uint32_t list_ = 0;
  bool is_stale_ = true;
  std::unique_ptr<Site> site_;
  std::optional<kube::NodeIndex> pools_;
  /// The names are those in `nodes_`.
  std::unordered_map<std::string_view, VertexId> vertices_;
};

}  // namespace rq::service
