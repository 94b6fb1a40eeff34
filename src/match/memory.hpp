#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ledger/ledger.hpp"
#include "match/tournament.hpp"

namespace rq {

/// The vertices at which a top entry's offers arise: the parents of its type, or a slot's holders.
struct Sources {
  /// In graph order.
  std::vector<BranchId> branches;
  /// By branch: its index above, or kNone.
  std::vector<std::uint32_t> index_of;
  /// No offer from a source has more merit, whatever is booked.
  Tournament on_any_machine;
  /// The same for the window that the memory is about; tighter where a search has been.
  std::optional<Tournament> now;
  /// Bounds then also go stale where anything else on the same node changes.
  bool by_load = false;
  /// The sources that the running search has taken out of play, and their bounds from then on.
  std::vector<std::pair<std::uint32_t, Merit>> visited;

  /// These forget what `now` has learnt of some sources.
  void revive(BranchId b) {
    if (index_of[b] != kNone) now->set(index_of[b], on_any_machine.merit(index_of[b]));
  }
  void revive_within(const Tree& tree, BranchId top);
  void reopen(const Tree& tree, std::span<const Release> releases);
};

/// What searches for one plan have learnt. All of it is about failure, so it stays true under
/// further bookings if the plan is monotone, and is forgotten where something is released.
class Memory {
 public:
  /// Brings the memory up to date for a search that starts now.
  void prepare(const Ledger& ledger, Window window);

  /// The branches in an upper word that have nothing to offer.
  Mask& failed(std::uint32_t upper) { return failed_[upper]; }
  /// For the top entry with that index.
  std::optional<Sources>& sources(std::size_t entry) {
    if (sources_.size() <= entry) sources_.resize(entry + 1);
    return sources_[entry];
  }

  /// No start before the result can fit for that duration.
  Time earliest_start(const Ledger& ledger, Time duration);
  void note_earliest_start(Time duration, Time start);

  std::size_t bytes() const;

 private:
  void forget_failures(const Tree& tree);
  void reopen(const Tree& tree, std::span<const Release> releases);

  std::vector<Mask> failed_;
  std::vector<std::optional<Sources>> sources_;
  /// The failures hold for windows from now to this time or later.
  Time end_ = 0;
  std::uint64_t log_position_ = 0;

  /// By duration. Starts rise with it, since a longer job fits no sooner.
  std::map<Time, Time> earliest_starts_;
  std::uint64_t starts_log_position_ = 0;
};

}  // namespace rq
