// The workloads that have quota. Admission is one step and placement another, so some of them wait
// for room on the nodes, and hold their quota meanwhile.
#pragma once

#include <list>

#include "kube/kueue/running.hpp"
#include "kube/kueue/topology.hpp"

namespace rq::kube::kueue {

class Admissions {
 public:
  /// `on_release` hears of each queue that gets quota back.
  Admissions(QuotaTree& tree, Scheduler& scheduler, std::vector<Running> running,
             std::function<void(AccountId)> on_release);

  /// Starts it if it has room.
  void admit(QueuedJob& job, AccountId queue, const Menu& menu, const Assignment& assignment);
  void adopt(QueuedJob& job, AccountId queue);
  static AwardRecord record_of(const QueuedJob& job);
  void restore(QueuedJob& job, const Menu& menu, const AwardRecord& record);
  void release(QueuedJob& job);
  void recount(QueuedJob& job);
  void evict(const Holder& victim, const QueuedJob& by);
  /// Starts those that now have room.
  void place_waiting();
  /// Releases the workloads that were found running, and whose pods are all gone.
  void drop_ended();

  /// Whether the nodes have room for the job once the victims are gone. If not, `why` may say why.
  bool has_room(const Need& need, const Menu& menu, const Assignment& assignment,
                const Victims& victims, std::string* why = nullptr);
  /// The flavors that a running job has for the entry with that number.
  static std::span<const std::string> flavors_of(const QueuedJob& job, const Entry* slot);

 private:
  struct Grant : Award {
    /// With the number that were admitted as `most`.
    std::vector<SetDemand> sets;
    std::vector<std::vector<std::string>> flavors_by_set;
    const Need* admitted = nullptr;
    /// What the request was admitted with, which a resize does not change.
    std::vector<Amount> counts;
    SeatNames seats;
    bool is_resized = false;
  };
  struct Known {
    std::vector<std::size_t> picks;
    std::vector<Amount> counts;
    std::shared_ptr<const Grant> grant;
  };

  std::shared_ptr<const Grant> grant_for(const QueuedJob& job, const Menu& menu,
                                         const Assignment& assignment);
  std::shared_ptr<Grant> new_grant(const QueuedJob& job, const Menu& menu,
                                   const Assignment& assignment);
  void give(QueuedJob& job, std::shared_ptr<const Grant> grant, SeatNames seats);
  std::vector<Use> uses_of(AccountId queue, const Grant& grant,
                           std::span<const SetDemand> sets) const;
  void hold(QueuedJob& job, AccountId queue, std::vector<Use> uses);
  bool start(QueuedJob& job);
  void drop(std::list<Running>::iterator running);

  QuotaTree& tree_;
  Scheduler& scheduler_;
  Dispatcher& dispatcher_;
  std::function<void(AccountId)> on_release_;
  std::unordered_map<JobId, Holder> holders_;
  std::list<Running> running_;
  std::unordered_map<const Menu*, std::vector<Known>> grants_;
  WaitingLine unplaced_;
};

}  // namespace rq::kube::kueue
