// The tree of associations as fair share sees it, and the factors that follow from their usage.
#pragma once

#include "slurm/accounting.hpp"

namespace rq::slurm {

/// An account whose shares are `parent` is passed over, and those below it count as siblings of its
/// own. A factor is worked out only when it is asked for, since few users have jobs that wait.
class ShareTree {
 public:
  /// In the order of `Accounting`, from the root on. `set_usage` must follow.
  void add(const Association& association);
  /// Each one's own, without that of those below it.
  void set_usage(const std::vector<double>& usage);

  /// A user's rank in a walk that goes first to whoever is furthest below their share.
  double fair_tree(std::size_t i);
  /// 2^(-usage / shares), where the usage is drawn towards that of the parent.
  double classic(std::size_t i, double dampening) const;

 private:
  struct Member {
    std::optional<Amount> shares;
    bool is_user;
    /// Its parent, unless that is passed over.
    std::size_t above;
    std::vector<std::size_t> below = {};
    double shares_below = 0;
    /// At or below it.
    double users = 0;
    /// The rank of a user, and the group of an account, once its siblings are ranked.
    double rank = 0;
    std::size_t group = 0;
  };
  struct Level {
    double level_fs;
    bool is_user;
    std::size_t member;
  };
  /// Accounts that tie, whose children are ranked together, and how the walk stands before them.
  struct Group {
    /// In `order_`.
    std::size_t begin;
    std::size_t end;
    double unranked;
    /// That of the user before them.
    double rank;
    bool is_tied_with_user;
    bool is_ranked = false;
  };

  double share_of(std::size_t i) const;
  double level_fs(std::size_t i) const;
  void rank_below(std::size_t account);
  std::pair<double, double> shares_and_effective_usage(std::size_t i) const;

  std::vector<Member> members_;
  std::vector<std::size_t> parents_;
  /// With that of those below.
  std::vector<double> usage_;
  /// Each set of siblings that has been ranked, in its order.
  std::vector<Level> order_;
  std::vector<Group> groups_;
};

}  // namespace rq::slurm
