// The limits of associations and QOS, and the cluster's licences. What is in use is counted in one
// AccountTree. Where several set the same limit, the partition's QOS comes first, then the job's,
// and then the association.
#pragma once

#include <memory>

#include "sched/quota/account_tree.hpp"
#include "slurm/accounting.hpp"
#include "slurm/config.hpp"
#include "slurm/reason.hpp"

namespace rq::slurm {

struct Bound {
  enum Kind { kPerJob, kMinPerJob, kPerNode, kGroup, kPerUser, kPerAccount, kLicense };

  Kind kind;
  std::string resource;
  Amount amount;
  /// "the QOS high"
  std::string holder;
  bool is_of_qos;
};

/// All that applies to the jobs of one association in one QOS and partition.
struct Standing {
  struct Counter {
    BalanceId balance;
    std::string resource;
    /// A limit that another overrides is still counted.
    bool is_enforced;
  };

  std::vector<Bound> of_each_job = {};
  std::vector<Counter> counters = {};
  bool denies_on_limit = false;
  Doubts doubts = {};
};

class LimitBook {
 public:
  LimitBook(const Config& config, const Accounting& accounting);

  std::shared_ptr<const Standing> standing_of(std::size_t association, std::size_t qos,
                                              std::size_t partition, const Accounting& accounting);

  /// The limit that the job is beyond even if nothing else runs.
  std::optional<Reason> lasting_objection(const Standing& standing, const Tres& tres,
                                          Time limit) const;
  /// Whether there is room for so much more beside what is counted; and if not, why not.
  bool admits(const Standing& standing, const Tres& tres) const {
    return short_of(standing, tres, kAlways) == kNoBalance;
  }
  std::optional<Reason> objection(const Standing& standing, const Tres& tres) const;
  void count(const Standing& standing, const Tres& tres, Amount sign);

 private:
  ResourceId number_of(const std::string& resource);
  BalanceId cap(AccountId account, Bound bound);
  /// A counter apart from the tree of associations, made on first use.
  BalanceId counter_for(const std::string& whose, Bound bound);
  BalanceId short_of(const Standing& standing, const Tres& tres, Window window) const;

  const Config* config_;
  AccountTree tree_;
  /// The associations that were there at the start have the accounts of their own numbers.
  std::size_t associations_;
  std::map<std::string, ResourceId> resources_;
  std::map<BalanceId, Bound> bounds_;
  std::map<std::string, BalanceId> counters_;
  std::map<std::array<std::size_t, 3>, std::shared_ptr<const Standing>> standings_;
};

}  // namespace rq::slurm
