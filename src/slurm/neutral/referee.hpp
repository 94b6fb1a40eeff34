// Where Slurm's counts meet the engine's particular cores: what the ledger holds of each node, and
// the match policy that chooses among the rest.
#pragma once

#include "engine/engine.hpp"
#include "slurm/control/controller.hpp"

namespace rq::slurm {

/// What `match` takes for the job. With `picks_nodes` the referee places it, and otherwise the
/// ordinary matcher does. `origin` is the date at which the engine's clock shows 0.
Request request_on(Controller& controller, const JobOptions& options, const std::string& user,
                   Time origin, bool picks_nodes);

class NodeReferee final : public Referee {
 public:
  explicit NodeReferee(Engine& engine) : engine_(engine) {}
  /// The engine must have one, and is to be asked about one configuration only.
  static NodeReferee& of(Engine& engine, const Config& config);

  /// A node is closed to Slurm if any part of it is down or gone.
  NodeSet nodes_up() const;
  Allocation allocation_of(const Placement& placement) const;
  /// The lowest cores and gpus that are free throughout the window.
  std::vector<Claim> claims_for(const Allocation& allocation, Window window) const;

  bool binds(const Request& request) override;
  Ruling place(const Request& request, Window window, std::span<const Place> avoid) override;
  Time next_opening(const Request& request, Time after) const override;
  void tag(const Request& /*request*/, Placement& /*placement*/) const override {}
  Engine* emptied(const Request& request) override;
  Request frozen(const Request& request) override;
  Stance stance(const Request& /*request*/, const Booking& /*job*/) override {
    return Stance::kNeutral;
  }
  void add_doubts(const Request& /*request*/, Warnings& /*doubts*/) override {}
  void forget() override {}
  void notice(JobId id, const Booking& booking, int sign) override;

 private:
  /// The vertices of one node.
  struct Parts {
    VertexId node = kNoVertex;
    std::vector<VertexId> cores = {};
    std::vector<VertexId> memory = {};
    /// Indexed as Node::gres.
    std::vector<std::vector<VertexId>> gres = {};
  };
  struct Hold {
    JobId job;
    Window window;
    NodeShare share;
  };

  void learn(const Config& config);
  void find_parts();
  Amount held_of(const Placement& placement, VertexId v) const;

  Engine& engine_;
  const Config* config_ = nullptr;
  /// Both by node.
  std::vector<Parts> parts_;
  std::vector<std::vector<Hold>> holds_;
  std::unordered_map<VertexId, std::size_t> nodes_;
  NodeSet whole_;
  std::unique_ptr<Engine> emptied_;
  bool is_emptied_ = false;
};

}  // namespace rq::slurm
