// The Slurm side of a site. The controller decides which jobs run; this keeps the engine's ledger
// and the table of jobs in step with it, and tells it what else is booked or down.
#pragma once

#include "site/site.hpp"
#include "slurm/control/controller.hpp"
#include "state/saved.hpp"

namespace rq {

class SlurmSite final : public EventSource {
 public:
  /// Reads the files of --state too, and notes all in `files`.
  static slurm::Cluster read(const Input& machine, const SiteOptions& options, saved::Slurm& files,
                             Warnings& warnings);

  /// Books the jobs that the cluster lists. The site must outlive it.
  SlurmSite(slurm::Cluster cluster, saved::Slurm files, Site& site, Warnings& warnings);
  /// Goes on from `state()`, for a site whose engine has the bookings again.
  SlurmSite(saved::Slurm state, Site& site);
  saved::Slurm state();
  bool has_rows_for_its_jobs() const;

  const slurm::Cluster& cluster() const { return *controller_.cluster(); }
  /// For replays. It is made when it is first needed.
  const Scenario& scenario();
  /// Whether its own rules choose the nodes, and not one of our match policies.
  bool picks_nodes() const { return site_.options_.picks_as_slurm.value_or(true); }
  bool has_job(JobId id) const { return controller_.find(id) != nullptr; }
  /// How many run, and how many wait.
  std::pair<std::size_t, std::size_t> count_jobs() const;

  Request request_for(const slurm::JobOptions& options);
  ExplainResult explain(const slurm::JobOptions& options, const QueueChoice& choice);
  QueueResult submit(const Jobspec& jobspec, const QueueChoice& choice, Time runtime);
  QueueList queue(std::span<const JobId> ids, bool is_forecast);
  void cancel(JobId id);
  /// Tells the controller of what was done to the engine behind its back.
  void catch_up();
  /// The same, and then lets it act.
  void settle();

  /// On the engine's clock, which another source must move.
  double next_event() const override {
    return controller_.next_event() - static_cast<double>(origin_);
  }
  void set_clock(double now) override { controller_.set_clock(now + static_cast<double>(origin_)); }
  void act(double now) override { controller_.act(now + static_cast<double>(origin_)); }

 private:
  void take_again(const saved::Script& script);
  void mirror(JobEvent event, const slurm::Job& job);
  void evict_jobs_that_lost_resources();
  const std::string& user_of(const QueueChoice& choice) const {
    return choice.user.empty() ? site_.options_.user : choice.user;
  }

  Site& site_;
  Engine& engine_;
  /// The date at which the engine's clock shows 0.
  Time origin_;
  slurm::Controller controller_;
  /// It has no jobs. Admitting a stranger adds an association, which a question must not do.
  slurm::Controller for_requests_ = controller_;
  /// The bookings that are not Slurm's, as the controller last heard of them.
  std::map<JobId, Booking> foreign_;
  /// Of the engine, when the running jobs were last checked against it.
  VertexId graph_size_;
  /// All that it has been given.
  saved::Slurm given_;
  std::optional<Scenario> scenario_;
};

}  // namespace rq
