// Adds nodes for the jobs that wait and removes those that are not needed, as a source of events.
// It scans only when something has changed or is due, and keeps the fleet's history.
#pragma once

#include <deque>

#include "sim/event_loop.hpp"
#include "sim/replay.hpp"
#include "sim/scale_down.hpp"
#include "sim/scale_up.hpp"

namespace rq {

/// It must act after the scheduler's own events.
class Autoscaler final : public EventSource {
 public:
  /// The scheduler has an engine and no job yet, and its clock shows 0 at `origin`. `on_change`
  /// hears of each instant at which a node comes or goes.
  Autoscaler(Scheduler& scheduler, Time origin, const Workload& workload,
             std::span<const Capacity> capacity, std::function<void()> on_change);

  /// `index` is the job's in the trace.
  void on_job(JobEvent event, const QueuedJob& job, std::size_t index);
  double next_event() const override;
  void act(double now) override;
  FleetHistory finish() { return std::move(history_); }

 private:
  struct Group {
    const NodeGroup* group;
    std::vector<VertexId> ready = {};
    /// By the time at which they will be ready.
    std::deque<VertexId> starting = {};
    std::vector<VertexId> spare = {};
  };
  /// What is known of a job by its turn.
  struct Arrival {
    Amount tasks;
    bool is_running = false;
  };

  void begin_spell(std::size_t group, VertexId node, Time ordered, Time ready);
  FleetHistory::Spell& spell_of(VertexId node) { return history_.spells[spells_.at(node)]; }
  void count_in(VertexId node, Amount sign);
  void note_start(const QueuedJob& job, std::size_t index);

  Packing pack_waiting();
  bool order_nodes();
  bool admit_ready_nodes();
  void find_unneeded();
  /// When a node that has been unneeded since then may go; kUnbounded if that is not known yet.
  Time removal_time(Time since) const;
  bool remove_nodes();
  void take_census();

  Scheduler& scheduler_;
  Engine& engine_;
  Time origin_;
  const Trace& trace_;
  const AutoscalerSpec& spec_;
  std::function<void()> on_change_;
  std::mt19937_64 random_;
  FleetHistory history_;
  /// Empty if no node can go.
  std::optional<ScaleDown> scale_down_;
  bool scales_;

  std::vector<TypeId> types_;
  std::vector<Group> groups_;
  /// Each node's latest, as an index into the history's.
  std::unordered_map<VertexId, std::size_t> spells_;
  std::vector<Arrival> arrivals_;
  FleetHistory::Census census_;
  std::vector<Amount> growth_;

  /// Times from here on are on the trace's clock.
  Time now_;
  Time last_scan_;
  Time last_order_ = -kHorizon;
  /// With the time since which each has been so.
  std::vector<std::pair<VertexId, Time>> unneeded_;
  /// Since the last scan.
  bool has_changed_ = true;
};

}  // namespace rq
