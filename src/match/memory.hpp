#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ledger/ledger.hpp"
#include "match/frontier.hpp"

namespace rq {

/// The sources of one top entry's offers. Each frontier is made when it is first needed.
struct Sources {
  std::vector<SourceFamily> families;
  /// For the window that the memory is about; its bounds are tighter where a search has been.
  std::optional<Frontier> now = {};
  /// For any other search, from which it learns nothing.
  std::optional<Frontier> at_any_time = {};
};

/// What searches for one plan have learnt. All of it is about failure, so it stays true under
/// further bookings if the plan is monotone, and is forgotten where something is released.
class Memory {
 public:
  /// Brings the memory up to date for a search that starts now.
  void prepare(const Ledger& ledger, const Policy& policy, Window window);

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
  void reopen(std::span<const Release> releases, const Policy& policy);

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
