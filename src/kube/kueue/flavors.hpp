// Chooses a flavor for each set of pods in each resource group.
#pragma once

#include "kube/kueue/victims.hpp"
#include "kube/queueing/demand.hpp"

namespace rq::kube::kueue {

/// All that can be known of a need in a queue without looking at what is used.
struct Menu {
  struct Option {
    const std::string* name;
    const ResourceFlavor* flavor;
    /// Why the pods cannot have it, or "".
    std::string objection;
    /// One for each type of the choice.
    std::vector<BalanceId> balances = {};
  };
  /// Of one flavor for the sets that must share it.
  struct Choice {
    std::vector<std::size_t> sets;
    /// For each type of the group that they ask for: what one pod of each set does.
    std::vector<std::vector<Amount>> each = {};
    std::vector<Option> options = {};

    Amount total(std::size_t type, std::span<const Amount> counts) const;
  };

  std::vector<SetDemand> sets;
  /// By set.
  std::vector<Amount> least = {};
  std::vector<Amount> most = {};
  std::vector<Choice> choices = {};
  /// Why the queue has nothing for it, or "".
  std::string fault = {};

  Menu(const QuotaTree& tree, AccountId queue, const Need& need, Scheduler& scheduler);
  /// For the growth of a job that has these.
  void keep_to(std::span<const std::string> flavors);
};

/// From the worst to the best. To reclaim is to evict only from other queues.
enum class Mode : char { kNoFit, kNoVictims, kPreempt, kReclaim, kFit };

struct Assignment {
  Mode mode = Mode::kNoFit;
  /// How far up it must go for its quota: 0 if it does not borrow.
  int level = 0;
  /// By set.
  std::vector<Amount> counts = {};
  /// By choice: the option taken, and the one with which another search would begin.
  std::vector<std::size_t> picks = {};
  std::vector<std::size_t> next = {};
  std::vector<Use> uses = {};
  std::vector<ResourceId> lacking = {};
};

/// Fills in the assignment for its `counts`. Each choice begins with its option in `from`, if that
/// is not empty. The tree is left as it was.
void assign_flavors(QuotaTree& tree, const Menu& menu, const Preemptor& preemptor,
                    std::span<const std::size_t> from, Assignment& assignment);

/// For a workload that has just failed. Until its queue admits or releases another, it will fail
/// and keep nothing idle for as long as none of these is available. Empty if that cannot be said.
std::vector<Use> awaited_uses(const QuotaTree& tree, const Menu& menu, AccountId queue,
                              Priority priority);

/// Why not even its quorum has quota in the window, which is kAlways or kAfterAllJobs; or "".
std::string quota_objection(const QuotaTree& tree, const Menu& menu, Window window);

}  // namespace rq::kube::kueue
