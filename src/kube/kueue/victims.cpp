#include "kube/kueue/victims.hpp"

#include <list>

namespace rq::kube::kueue {
namespace {

/// The victims so far, whose quota is given back for as long as this lives.
class Eviction {
 public:
  Eviction(QuotaTree& tree, const Preemptor& preemptor, const Shortage& shortage)
      : tree_(tree),
        accounts_(tree.accounts()),
        preemptor_(preemptor),
        shortage_(shortage),
        queue_(*tree.queue(preemptor.queue)) {}
  ~Eviction() { spare_all(); }
  Eviction(const Eviction&) = delete;
  Eviction& operator=(const Eviction&) = delete;

 protected:
  /// Visits those of a queue that hold what is lacking and that the policies give up, in order.
  template <class Visit>
  void for_each_candidate(AccountId queue, Visit visit) const {
    const Evicts policy = queue == preemptor_.queue ? queue_.within_queue : queue_.within_cohort;
    if (policy == Evicts::kNever) return;
    const auto is_lacking = [&](Use use) {
      return std::ranges::count(shortage_.lacking, accounts_.resource(use.balance)) > 0;
    };
    for (const Holder* const holder : tree_.holders(queue)) {
      if (policy != Evicts::kAny && holder->priority >= preemptor_.priority) {
        if (policy == Evicts::kLowerPriority || holder->priority > preemptor_.priority) return;
        if (holder->created < preemptor_.created) continue;
      }
      if (std::ranges::any_of(holder->uses, is_lacking)) visit(holder);
    }
  }

  bool fits(bool may_borrow) const {
    const auto would_borrow = [&](Use use) { return tree_.would_borrow(use); };
    return (may_borrow || std::ranges::none_of(shortage_.uses, would_borrow)) &&
           tree_.is_available(shortage_.uses) &&
           (!shortage_.has_room || shortage_.has_room(taken_));
  }

  void take(const Holder* holder) {
    tree_.charge(holder->uses, -1);
    taken_.push_back(holder);
  }

  void spare_all() {
    for (const Holder* const holder : taken_) tree_.charge(holder->uses, 1);
    taken_.clear();
  }

  /// The last is needed, since it did not fit before.
  Victims minimize(bool may_borrow) {
    for (std::size_t i = taken_.size() - 1; i-- > 0;) {
      const Holder* const holder = taken_[i];
      tree_.charge(holder->uses, 1);
      taken_[i] = taken_.back();
      taken_.pop_back();
      if (!fits(may_borrow)) take(holder);
    }
    return taken_;
  }

  QuotaTree& tree_;
  const AccountTree& accounts_;
  const Preemptor& preemptor_;
  const Shortage& shortage_;
  const ClusterQueue& queue_;

 private:
  Victims taken_;
};

class ClassicalEviction : Eviction {
 public:
  using Eviction::Eviction;

  Victims run() {
    for_each_candidate(preemptor_.queue, [&](const Holder* own) {
      candidates_.push_back({own, kOwn, preemptor_.queue});
    });
    const std::size_t own = candidates_.size();
    if (queue_.within_cohort != Evicts::kNever) {
      gather_borrowers(queue_.evicts_while_borrowing || could_stay_within_nominal());
    }
    if (candidates_.empty()) return {};
    const bool has_others = candidates_.size() > own;
    const bool has_outsiders = std::ranges::count(candidates_, kOutsider, &Candidate::kind) > 0;
    std::ranges::sort(candidates_, [](const Candidate& a, const Candidate& b) {
      return a.kind != b.kind ? a.kind < b.kind : IsEvictedSooner()(a.holder, b.holder);
    });

    const bool evicts_while_borrowing = queue_.evicts_while_borrowing.has_value();
    if (!has_others || (!evicts_while_borrowing && !is_below_nominal())) return attempt(true);
    const bool borrows_first = evicts_while_borrowing || has_outsiders;
    Victims victims = attempt(borrows_first);
    return victims.empty() ? attempt(!borrows_first) : victims;
  }

 private:
  /// An outsider is beyond a subtree whose own quota covers the preemptor.
  enum Kind { kOutsider, kNeighbour, kOwn };
  struct Candidate {
    const Holder* holder;
    Kind kind;
    /// The lowest that has both it and the preemptor.
    AccountId ancestor;
  };

  /// With all the candidates so far gone. If not, an attempt that forbids borrowing must fail.
  bool could_stay_within_nominal() const {
    return std::ranges::none_of(shortage_.uses, [&](Use use) {
      for (const Candidate& own : candidates_) {
        for (const Use& held : own.holder->uses) {
          use.amount -= held.balance == use.balance ? held.amount : 0;
        }
      }
      return tree_.would_borrow(use);
    });
  }

  /// Whether the quota of an ancestor of the preemptor's queue, or its own, covers all that it
  /// uses.
  bool is_covered_by(AccountId account) const {
    return std::ranges::none_of(shortage_.uses, [&](Use use) {
      while (accounts_.account(use.balance) != account) use = tree_.passed_up(use);
      return tree_.would_borrow(use);
    });
  }

  void gather_borrowers(bool may_take_neighbours) {
    bool is_covered = false;
    for (AccountId from = preemptor_.queue; accounts_.parent(from) != kNoAccount;
         from = accounts_.parent(from)) {
      is_covered = is_covered || is_covered_by(from);
      if (!is_covered && !may_take_neighbours) continue;
      const AccountId ancestor = accounts_.parent(from);
      for (const AccountId other : accounts_.children(ancestor)) {
        if (other != from) gather_within(other, is_covered ? kOutsider : kNeighbour, ancestor);
      }
    }
  }

  void gather_within(AccountId account, Kind kind, AccountId ancestor) {
    if (!tree_.borrows(account, shortage_.lacking)) return;
    for (const AccountId child : accounts_.children(account)) gather_within(child, kind, ancestor);
    for_each_candidate(account, [&](const Holder* one) {
      candidates_.push_back({one, kind, ancestor});
    });
  }

  bool is_below_nominal() const {
    return std::ranges::all_of(shortage_.lacking, [&](ResourceId resource) {
      return !tree_.would_borrow({accounts_.find(preemptor_.queue, resource), 1});
    });
  }

  bool may_take(const Candidate& candidate, bool may_borrow) const {
    const Holder& holder = *candidate.holder;
    if (candidate.kind == kNeighbour && may_borrow) {
      const std::optional<Priority>& highest = queue_.evicts_while_borrowing;
      if (!highest || holder.priority > *highest || holder.priority >= preemptor_.priority) {
        return false;
      }
    }
    for (AccountId at = holder.queue; at != candidate.ancestor; at = accounts_.parent(at)) {
      if (!tree_.borrows(at, shortage_.lacking)) return false;
    }
    return true;
  }

  Victims attempt(bool may_borrow) {
    for (const Candidate& candidate : candidates_) {
      if (!may_take(candidate, may_borrow)) continue;
      take(candidate.holder);
      if (fits(may_borrow)) return minimize(may_borrow);
    }
    spare_all();
    return {};
  }

  std::vector<Candidate> candidates_;
};

/// Shares are those with the preemptor counted in.
class FairEviction : Eviction {
 public:
  using Eviction::Eviction;

  Victims run() {
    for (AccountId at = preemptor_.queue; at != kNoAccount; at = accounts_.parent(at)) {
      way_up_.push_back(at);
    }
    gather(preemptor_.queue);
    const std::vector<Strategy>& strategies = tree_.configuration().strategies;
    tree_.charge(shortage_.uses, 1);
    if (queue_.within_cohort != Evicts::kNever) gather_rivals();
    const bool is_enough = !candidates_.empty() && (first_round(strategies.front()) ||
                                                    (strategies.size() > 1 && second_round()));
    tree_.charge(shortage_.uses, -1);
    return is_enough ? minimize(true) : Victims();
  }

 private:
  using Strategy = Configuration::Strategy;
  using Candidates = std::map<AccountId, std::list<const Holder*>>;

  void gather(AccountId account) {
    for (const AccountId child : accounts_.children(account)) gather(child);
    if (account != preemptor_.queue && !tree_.borrows(account, shortage_.lacking)) return;
    for_each_candidate(account, [&](const Holder* one) { candidates_[account].push_back(one); });
  }

  /// Those with a lower share than its own are safe, unless victims on its own side lower that.
  void gather_rivals() {
    const bool is_within_nominal = !tree_.borrows(preemptor_.queue, shortage_.lacking);
    for (const AccountId own : std::span(way_up_).first(way_up_.size() - 1)) {
      const bool spares_lower = !is_within_nominal && candidates_.empty();
      for (const AccountId other : accounts_.children(accounts_.parent(own))) {
        if (other == own || (spares_lower && tree_.share(other) < tree_.share(own))) continue;
        gather(other);
      }
    }
  }

  bool is_on_way_up(AccountId account) const { return std::ranges::count(way_up_, account) > 0; }

  bool has_candidates(AccountId account) const {
    if (!is_on_way_up(account) && !tree_.borrows(account)) return false;
    if (tree_.queue(account) == nullptr) {
      return std::ranges::any_of(accounts_.children(account),
                                 [&](AccountId child) { return has_candidates(child); });
    }
    const auto own = candidates_.find(account);
    return own != candidates_.end() && !own->second.empty();
  }

  /// At equal shares: a cohort, then another's queue, then the queue with the cheaper candidate.
  bool wins_tie(AccountId a, AccountId b) const {
    if (tree_.queue(a) == nullptr || tree_.queue(b) == nullptr) return tree_.queue(a) == nullptr;
    if (a == preemptor_.queue || b == preemptor_.queue) return b == preemptor_.queue;
    return IsEvictedSooner()(candidates_.at(a).front(), candidates_.at(b).front());
  }

  /// Descends to the highest share. kNoAccount if no candidate is left.
  AccountId next_queue() const {
    AccountId at = way_up_.back();
    if (!has_candidates(at)) return kNoAccount;
    while (tree_.queue(at) == nullptr) {
      AccountId best = kNoAccount;
      Share highest;
      for (const AccountId child : accounts_.children(at)) {
        if (!has_candidates(child)) continue;
        const Share share = tree_.share(child);
        if (best != kNoAccount &&
            (share < highest || (share == highest && !wins_tie(child, best)))) {
          continue;
        }
        best = child;
        highest = share;
      }
      at = best;
    }
    return at;
  }

  /// The children of the common ancestor that have the preemptor and the other queue.
  std::pair<AccountId, AccountId> rivals(AccountId other) const {
    while (!is_on_way_up(accounts_.parent(other))) other = accounts_.parent(other);
    return {*std::prev(std::ranges::find(way_up_, accounts_.parent(other))), other};
  }

  bool has_lower_share(AccountId queue) const {
    const auto [own, other] = rivals(queue);
    return tree_.share(other) < tree_.share(own);
  }

  const Holder* pop(AccountId queue) {
    const Holder* const first = candidates_[queue].front();
    candidates_[queue].pop_front();
    return first;
  }

  bool is_enough_with(const Holder* victim) {
    take(victim);
    tree_.charge(shortage_.uses, -1);
    const bool is_enough = fits(true);
    tree_.charge(shortage_.uses, 1);
    return is_enough;
  }

  bool allows(Strategy strategy, const Holder& victim) {
    const auto [own, other] = rivals(victim.queue);
    const Share share = tree_.share(own);
    if (strategy == Strategy::kInitialShare) return share < tree_.share(other);
    tree_.charge(victim.uses, -1);
    const Share final_share = tree_.share(other);
    tree_.charge(victim.uses, 1);
    return !(final_share < share);
  }

  bool first_round(Strategy strategy) {
    const bool is_within_nominal = !tree_.borrows(preemptor_.queue, shortage_.lacking);
    Candidates passed_over;
    for (AccountId queue = next_queue(); queue != kNoAccount; queue = next_queue()) {
      if (queue != preemptor_.queue && !is_within_nominal && has_lower_share(queue)) {
        passed_over[queue].splice(passed_over[queue].end(), candidates_[queue]);
        continue;
      }
      while (!candidates_[queue].empty()) {
        const Holder* const victim = pop(queue);
        if (queue == preemptor_.queue || is_within_nominal || allows(strategy, *victim)) {
          if (is_enough_with(victim)) return true;
          break;
        }
        passed_over[queue].push_back(victim);
      }
    }
    candidates_ = std::move(passed_over);
    return false;
  }

  bool second_round() {
    for (AccountId queue = next_queue(); queue != kNoAccount; queue = next_queue()) {
      const Holder* const victim = pop(queue);
      if (allows(Strategy::kInitialShare, *victim) && is_enough_with(victim)) return true;
      candidates_.erase(queue);
    }
    return false;
  }

  Candidates candidates_;
  /// From the preemptor's queue to the root.
  std::vector<AccountId> way_up_;
};

}  // namespace

Victims find_victims(QuotaTree& tree, const Preemptor& preemptor, const Shortage& shortage) {
  const ClusterQueue& queue = *tree.queue(preemptor.queue);
  if (!preemptor.may_evict || std::max(queue.within_queue, queue.within_cohort) == Evicts::kNever) {
    return {};
  }
  if (tree.is_fair()) return FairEviction(tree, preemptor, shortage).run();
  return ClassicalEviction(tree, preemptor, shortage).run();
}

}  // namespace rq::kube::kueue
