#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "kube/catalog.hpp"
#include "kube/nodes.hpp"
#include "live/log.hpp"
#include "site/kube_pods.hpp"

namespace rq::service {

/// What the command line says of a machine that is yet to be listed.
struct MachineRecipe {
  LoadOptions load = {};
  Settings settings = {};
  std::string match_format = "simple";
  std::shared_ptr<const kube::Catalog> catalog = std::make_shared<kube::Catalog>();
};

/// A cluster's nodes as they come and go, and an instance made of them. Changes gather until
/// `rebuild`, so that many cost no more than one.
class LiveMachine {
 public:
  LiveMachine(MachineRecipe recipe, Log& log) : recipe_(std::move(recipe)), log_(log) {}

  void update(kube::Node node);
  void remove(const std::string& name);
  /// The nodes that are not updated between these two are removed.
  void begin_list() { ++list_; }
  void end_list();
  std::size_t size() const { return nodes_.size(); }

  bool is_stale() const { return is_stale_; }
  /// Keeps the statistics, and the jobs in the instance's history with what is left of their
  /// resources. All other bookings are lost. Throws, changing nothing, if the nodes make no
  /// machine.
  void rebuild();

  const MachineRecipe& recipe() const { return recipe_; }
  /// The rest need a machine that is not stale.
  Instance& instance() { return *instance_; }
  /// kNoVertex if there is no such node.
  VertexId vertex_of(std::string_view node) const;
  /// Books even what is not free: Kubernetes has the last word. 0 if the node is unknown.
  JobId book(const std::string& node, const std::vector<kube::Units>& request);

 private:
  struct Known {
    kube::Node node;
    std::uint32_t list;
  };

  Graph make_graph() const;
  void hand_jobs_to(Instance& next);

  MachineRecipe recipe_;
  Log& log_;
  std::map<std::string, Known, std::less<>> nodes_;
  std::uint32_t list_ = 0;
  bool is_stale_ = true;
  std::unique_ptr<Instance> instance_;
  std::optional<kube::NodeIndex> pools_;
  /// The names are those in `nodes_`.
  std::unordered_map<std::string_view, VertexId> vertices_;
};

}  // namespace rq::service
