// Decides what kube-scheduler may do for a pod: where to bind it, and where to evict for it.
#pragma once

#include <deque>
#include <set>

#include "live/evictions.hpp"
#include "live/placer.hpp"

namespace rq::service {

/// Either the one node for a pod, or why there is none.
struct Verdict {
  std::string node = {};
  std::string refusal = {};
  /// The scheduler has evicted for this gang without asking us, and would again after a refusal.
  bool evicts_unasked = false;
};

/// A node that the scheduler could free for a pod.
struct Candidate {
  std::string node;
  /// The UIDs of the pods that it would evict.
  std::set<std::string> victims = {};
  /// How many of them a PodDisruptionBudget protects.
  Amount budget_violations = 0;
};

/// Admits gangs whole, keeps their room until they are bound, and knows whom to have tried again.
class Gangs final : public Placer {
 public:
  /// Room is kept until no pod of the gang has been steered or bound for `booking_timeout`.
  Gangs(Cluster& cluster, Clock::duration booking_timeout)
      : cluster_(cluster), booking_timeout_(booking_timeout), evictions_(cluster) {}

  void observe(PodReport report, Clock::time_point now) override;
  void forget(Pod& pod) override;

  /// What the scheduler asks.
  Verdict filter(PodReport report, std::span<const std::string_view> offered,
                 Clock::time_point now);
  /// Where it may evict. For a gang that is the pod's part in a plan for all of it, which is
  /// booked. For any other pod it is the candidates on which `filter` would then take it.
  std::vector<Candidate> preempt(PodReport report, std::span<const Candidate> candidates,
                                 Clock::time_point now);

  /// After a list: books room for the rest of each gang that is partly bound, before others ask.
  void resume(Clock::time_point now) override;
  /// Lets bookings expire, and finds the refused gangs that would now fit.
  void review(Clock::time_point now) override;

  /// The writes make the scheduler try refused pods again.
  bool has_work() const override { return !retries_.empty(); }
  std::optional<Write> next_write(Clock::time_point now) override;
  bool is_wanted(const Write& write) override;
  void wind_down() override { retries_.clear(); }
  std::map<std::string_view, std::string_view> reasons() const override;

 private:
  struct Refusal {
    /// The cluster's room_version at the time, or 0 if the gang has changed since.
    std::uint64_t room_version = 0;
    std::string reason;
    /// The reason would be the same for any member, whatever nodes were offered.
    bool holds_for_all = false;
  };

  /// The watch has shown as many members as the gang's size.
  bool is_all_seen(const Pod& member) const;
  /// Our record of a pod that the scheduler asks about.
  Pod& pod_in_call(PodReport report, Clock::time_point now);
  Verdict steer(Pod& pod, std::span<const std::string_view> offered, Clock::time_point now);
  std::vector<Candidate> preempt_for_gang(Pod& pod, Clock::time_point now);
  /// The gang has room booked that others have yet to leave.
  bool is_evicting(std::string_view group) const { return !evictions_.awaited_by(group).empty(); }
  bool awaits_victims(const Pod& pod, Clock::time_point now) const;
  bool fits_after_eviction(Pod& pod, const Candidate& candidate);
  /// Books a plan that has the pod on one of these nodes. Returns the refusal if there is none.
  std::optional<Verdict> find_node(Pod& pod, std::span<const std::string_view> offered,
                                   Clock::time_point now);
  GangPlan plan_for(Pod& pod, std::span<const std::string_view> offered);
  GangPlan plan_among(Pod& pod, const NodeSet& nodes, Reason reason);
  Verdict refuse(Pod& pod, std::string reason, bool holds_for_all);
  Verdict refuse_until_evicted(Pod& pod);
  void hold(const GangPlan& plan, Clock::time_point now);
  void renew(std::string_view group, Clock::time_point now);
  void abandon(std::string_view group);
  void abandon_unless_begun(std::string_view group);
  void note_change(std::string_view group);
  void expire(Clock::time_point now);
  /// False if none of the gang is refused any more.
  bool reconsider(std::string_view group, Refusal& refusal, Clock::time_point now);
  void retry(Pod& pod);

  Cluster& cluster_;
  Clock::duration booking_timeout_;
  Evictions evictions_;
  /// By Pod::group. Those of gangs that have been bound since are dropped at the next review.
  std::map<std::string, Clock::time_point, std::less<>> deadlines_;
  std::map<std::string, Refusal, std::less<>> refusals_;
  std::deque<std::string> retries_;
  /// The gangs for which the scheduler wanted to evict before the watch had shown all of them.
  std::set<std::string> asked_early_;
  std::size_t plans_among_offered_ = 0;
};

}  // namespace rq::service
