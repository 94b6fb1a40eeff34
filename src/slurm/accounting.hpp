// What Slurm's database holds: the tree of associations with their shares and usage, and the QOS.
#pragma once

#include "slurm/doubt.hpp"
#include "slurm/values.hpp"

namespace rq::slurm {

/// Counts of jobs are limited as resources are, under these names.
inline constexpr std::string_view kRunningJobs = "jobs";
inline constexpr std::string_view kSubmittedJobs = "submitted";
/// The wall time of one job, in seconds, among the limits per job.
inline constexpr std::string_view kWallTime = "wall";

struct Limits {
  Tres per_job = {};
  Tres min_per_job = {};
  Tres per_node = {};
  /// On all its jobs together.
  Tres group = {};
  /// Of an association, these are for each user's association at or below it.
  Tres per_user = {};
  Tres per_account = {};
  Doubts doubts = {};
};

struct Qos {
  std::string name;
  Amount priority = 0;
  double usage_factor = 1;
  Limits limits = {};
  std::vector<std::string> preempts = {};
  /// As PreemptMode is written, in lower case; "" for that of the cluster.
  std::string preempt_mode = {};
  bool denies_on_limit = false;
  bool overrides_partition_qos = false;
  bool overrides_max_time = false;
  bool overrides_min_nodes = false;
  bool overrides_max_nodes = false;
  bool needs_reservation = false;
};

/// An account, or a user in an account.
struct Association {
  std::string account;
  /// "" for the account itself.
  std::string user = {};
  /// "" for all.
  std::string partition = {};
  /// It comes earlier in the list. The root is its own.
  std::size_t parent = 0;
  /// Empty for `parent`.
  std::optional<Amount> shares = 1;
  Amount priority = 0;
  /// In billing-seconds, without that of those below it.
  double usage = 0;
  Limits limits = {};
  std::vector<std::string> qos_names = {};
  std::string default_qos = {};
};

class Accounting {
 public:
  static constexpr std::size_t kRoot = 0;

  /// Each inherits its parent's QOS and priority. Both return the one that is there, if one is.
  std::size_t add_account(const std::string& name, std::size_t parent);
  std::size_t add_user(const std::string& user, std::size_t account,
                       const std::string& partition = "");
  std::size_t add_qos(const std::string& name);

  std::optional<std::size_t> find_account(const std::string& name) const {
    return find("", name, "");
  }
  /// The one for the partition, or else that for all.
  std::optional<std::size_t> find(const std::string& user, const std::string& account,
                                  const std::string& partition) const;
  std::optional<std::size_t> find_qos(std::string_view name) const;
  std::size_t inherited_qos_names() const { return inherited_qos_names_; }

  /// Calls `visit(index)` from the association up to the root.
  template <typename Visit>
  void walk_up(std::size_t index, Visit visit) const {
    for (; index != kRoot; index = associations[index].parent) visit(index);
    visit(kRoot);
  }

  std::vector<Association> associations = {{"root"}};
  std::vector<Qos> qos = {{"normal"}};
  /// By user.
  std::map<std::string, std::string> default_accounts;
  /// Of the QOS, if jobs are preempted at all.
  Doubts preemption_doubts;
  /// What was given. What was not cannot refuse a job.
  bool lists_associations = false;
  bool has_dump = false;
  bool lists_qos = false;
  bool lists_usage = false;

 private:
  std::size_t add(Association association);

  /// By user, account and partition.
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> index_ = {
      {{"", "root", ""}, kRoot}};
  std::size_t inherited_qos_names_ = 0;
};

}  // namespace rq::slurm
