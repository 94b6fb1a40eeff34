// Schedules the pods that name us: in order of priority, gang by gang, and with back-off.
#pragma once

#include <deque>

#include "live/backoff.hpp"
#include "live/evictions.hpp"
#include "live/placer.hpp"

namespace rq::service {

/// A pod is booked from when it is planned, as kube-scheduler "assumes" it. All that must outlast
/// this process is on the pods themselves.
class PodScheduler final : public Placer {
 public:
  /// A gang that has been half bound for `booking_timeout` is taken back, and any that waits is
  /// tried at least so often.
  PodScheduler(Cluster& cluster, Clock::duration booking_timeout)
      : cluster_(cluster), booking_timeout_(booking_timeout), evictions_(cluster) {}

  void observe(PodReport report, Clock::time_point now) override;
  void forget(Pod& pod) override;
  void resume(Clock::time_point now) override;
  void review(Clock::time_point now) override;

  bool has_work() const override;
  std::optional<Write> next_write(Clock::time_point now) override;
  bool is_wanted(const Write& write) override;
  void finish(const Write& write, const ApiReply& reply, Clock::time_point now) override;
  void wind_down() override { is_winding_down_ = true; }

  std::map<std::string_view, std::string_view> reasons() const override;

 private:
  /// One of our pods that the watch has yet to show bound.
  struct Pending {
    std::string version;
    /// What its status says, or will once our last patch has landed.
    PodCondition shown;
    /// Its binding has gone out, and has not been found to have failed.
    bool is_sent = false;
  };

  /// A gang, or a pod in none, for as long as it has such pods.
  struct Group {
    /// By UID.
    std::map<std::string, Pending> pending;
    /// Why it waits; a literal and a sentence. Empty unless it does.
    std::string_view reason;
    std::string message;
    /// For kBoundWithAnnotation.
    std::string mark;

    Backoff backoff{std::chrono::milliseconds(250), std::chrono::seconds(8)};
    /// It is tried again from the first if the cluster has changed, and at the second in any case.
    Clock::time_point not_before;
    Clock::time_point not_after = Clock::time_point::max();
    /// The cluster's, when it was last tried and when its plan was last checked.
    std::uint64_t room_version = 0;
    std::uint64_t booking_version = 0;
    std::uint64_t intrusion_version = 0;

    Clock::time_point changed_at;
    Clock::time_point evicted_at;
    std::optional<Clock::time_point> half_bound_since;
    /// A pod that is bound elsewhere may be what it waits for.
    bool needs_peers = false;
    bool is_queued = false;
    bool was_binding_refused = false;
    bool is_taken_back = false;
  };
  using Groups = std::map<std::string, Group, std::less<>>;

  /// The least is tried first: a gang that is half bound, then by priority, then the oldest.
  using Rank = std::tuple<bool, std::int64_t, std::string, std::string>;

  // pod_scheduler.cpp: the queue.
  Group* find_group(std::string_view name);
  std::optional<Pending> take_pending(const Pod& pod);
  void note_change(std::string_view name, Clock::time_point now);
  /// Its bindings that have not gone out do not, and their pods keep their room.
  void hold_back(const Group& group);
  /// The same, and has the group planned again.
  void recall(std::string_view name, Group& group);
  void rank_newcomers();
  /// Those that are neither gated nor steered, the oldest first.
  std::vector<Pod*> waiting_in(const Group& group);

  // pod_scheduler_attempts.cpp: one try for one group.
  void attempt(const std::string& name, Group& group, Clock::time_point now);
  GangPlan plan(Pod& pod);
  void start(const GangPlan& plan, Group& group);
  bool preempt(Pod& pod, Group& group, Clock::time_point now);
  void evict(std::span<Pod* const> pods, std::string_view name, const std::string& why);
  void book(const GangPlan& plan, PodState state);
  void release(std::span<Pod* const> pods);
  /// The running pods whose binding, together with that of `oldest`, was cut short.
  std::vector<Pod*> half_bound_with(const Pod& oldest);
  void refuse(Group& group, std::string_view reason, std::string message, Clock::time_point now);
  void postpone(Group& group, Clock::time_point now);

  // pod_scheduler_writes.cpp: what goes out, and what comes of it.
  /// `pod` may be null.
  bool is_being_bound(const Pod* pod);
  std::optional<Write> next_binding();
  std::optional<Write> next_note();

  void finish_binding(const Write& write, const ApiReply& reply, Clock::time_point now);
  void fail_binding(Pod& pod, const std::string& cause, Clock::time_point now);
  void record(const Write& about, std::string_view reason, std::string text);

  Cluster& cluster_;
  Clock::duration booking_timeout_;
  Evictions evictions_;
  Groups groups_;
  /// The groups that are to be tried: those that have yet to be ranked, and the others.
  std::vector<std::string> newcomers_;
  std::set<Rank> queue_;

  /// The refusals of pods in no gang, which hold for all that are alike until there is more room.
  std::map<std::pair<std::shared_ptr<const PodShape>, TagPtr>, std::string> known_refusals_;
  std::uint64_t known_refusals_version_ = 0;

  /// In the order in which they go out. The second and third are UIDs.
  std::deque<Write> urgent_;
  std::deque<std::string> bindings_;
  std::set<std::string> conditions_;
  std::deque<Write> events_;
  std::uint64_t turn_ = 0;
  bool is_winding_down_ = false;
};

}  // namespace rq::service
