// Who holds what, and when.
#pragma once

#include <unordered_map>

#include "ledger/change_log.hpp"
#include "ledger/gaps.hpp"
#include "ledger/holds.hpp"
#include "ledger/jobs_by_node.hpp"
#include "ledger/timetable.hpp"
#include "ledger/weights.hpp"

namespace rq {

class Ledger {
 public:
  /// Hears of each booking that comes (+1) or goes (-1), also when a transaction is undone.
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void notice(JobId id, const Booking& booking, int sign) = 0;
  };
  /// Only the policies that stop early read the weights.
  Ledger(const Tree& tree, std::span<const FilterRule> rules, bool keeps_weights, Time now = 0);

  Time now() const { return now_; }
  /// Moves the clock forward, and releases the jobs that have ended. Returns them, by their ends.
  /// Not inside a transaction.
  std::vector<JobId> advance_to(Time t);

  /// The id must be free, and the booking must fit and end after now.
  const Booking& book(JobId id, Booking booking);
  /// As in Fluxion, a match sets weights even if it books nothing.
  void weigh_unbooked(const Placement& placement) { weigh(placement, false); }
  /// Sets the weights as booking the job again would.
  void weigh_again(JobId id) { weigh(find(id)->placement, true); }
  /// The job must be booked.
  void release(JobId id);
  /// Gives a booked job other resources or times that fit, leaving the weights alone.
  void amend(JobId id, Booking booking);

  /// Null if the job is not booked.
  const Booking* find(JobId id) const;
  const std::unordered_map<JobId, Booking>& bookings() const { return bookings_; }
  bool has_reservations() const { return !starts_.empty(); }
  std::size_t reservations() const { return starts_.size(); }
  /// With nothing reserved, what is free now stays free, so all windows that start now fare alike.
  /// The empty window then stands for them.
  Window cache_key(Window window) const {
    return !has_reservations() && window.start == now_ ? Window{} : window;
  }
  /// With more of the type in use than this, so many units cannot be had. What overdraws one pool
  /// takes nothing from the others.
  Amount most_in_use_beside(TypeId type, Amount units) const {
    return saturating_add(filters_.total(type), holds_.overdraft(type)) - units;
  }
  bool is_short_of(TypeId type, Amount units) const {
    return filters_.used(type) > most_in_use_beside(type, units);
  }

  void set_observer(Observer* observer) { observer_ = observer; }
  void set_down(VertexId v, bool down);
  /// Takes a node out of use for good. `whole` has it and all below it, and no job holds any of
  /// that.
  void retire(VertexId node, const Placement& whole);
  void set_weight(BranchId b, Amount weight) { weights_.set(b, weight); }
  /// Within a transaction: marks the weights as they are, and goes back to such a mark.
  std::size_t mark_weights() const { return weight_changes_.size(); }
  void restore_weights(std::size_t mark);

  const Tree& tree() const { return tree_; }
  const Holds& holds() const { return holds_; }
  const PruneFilters& filters() const { return filters_; }
  const Weights& weights() const { return weights_; }
  const ChangeLog& releases() const { return releases_; }
  /// These are made on first use, so that plain allocation does not pay for them. The log has
  /// bookings and starts as well as releases.
  const ChangeLog& changes() const { return changes_ ? *changes_ : changes_.emplace(); }
  const Timetable& timetable() const;
  const JobsByNode& jobs_by_node() const;
  /// Valid until the next call. The type must be one that `Gaps::suits`.
  const Gaps& gaps(TypeId type) const;
  bool keeps_gaps(TypeId type) const { return std::ranges::count(gaps_, type, &Gaps::type) > 0; }

  /// Calls `look` with the holds as they would be without these bookings. Nothing else changes, so
  /// it must not search.
  template <typename Look>
  auto without(std::span<const Booking* const> bookings, Look look) {
    for (const Booking* booking : bookings) holds_.remove(booking->placement, booking->window);
    const auto seen = look();
    for (const Booking* booking : bookings) holds_.add(booking->placement, booking->window);
    return seen;
  }

  /// Undoes the bookings, releases and weights of its lifetime unless it is committed. They nest.
  class Transaction {
   public:
    explicit Transaction(Ledger& ledger);
    ~Transaction();
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    void commit() { committed_ = true; }

   private:
    Ledger& ledger_;
    std::size_t undo_size_;
    std::size_t weight_changes_size_;
    std::uint64_t releases_mark_;
    std::optional<std::uint64_t> changes_mark_;
    bool committed_ = false;
  };

 private:
  /// A job as it was before a change.
  struct Undo {
    JobId id;
    std::optional<Booking> booking;
  };

  const Booking& insert(JobId id, Booking booking);
  Booking erase(JobId id);
  void weigh(const Placement& placement, bool is_booked);

  const Tree& tree_;
  Time now_;
  bool keeps_weights_;
  std::unordered_map<JobId, Booking> bookings_;
  /// Of the jobs that start after now.
  std::set<std::pair<Time, JobId>> starts_;
  Holds holds_;
  PruneFilters filters_;
  Weights weights_;
  ChangeLog releases_;
  mutable std::optional<ChangeLog> changes_;
  mutable std::optional<Timetable> timetable_;
  mutable std::optional<JobsByNode> jobs_by_node_;
  mutable std::vector<Gaps> gaps_;
  Observer* observer_ = nullptr;

  int open_transactions_ = 0;
  std::vector<Undo> undo_;
  std::vector<Weights::Change> weight_changes_;
};

}  // namespace rq
