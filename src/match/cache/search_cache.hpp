// What searches remember from one to the next: where a plan fails, and bounds on its offers.
#pragma once

#include "ledger/ledger.hpp"
#include "match/cache/frontier.hpp"

namespace rq {

/// How good the offers for one top entry can be at each of their sources, from search to search.
class Bounds {
 public:
  /// How long what a search has seen at a source stays true.
  enum class Lasting {
    /// Bookings and longer windows only lower it, so it lasts until something is released there.
    kUntilRelease,
    /// A booking can raise it too.
    kUntilChange,
    /// So can a longer window.
    kUntilChangeInOneWindow,
    kNotAtAll,
  };

  Bounds(std::vector<SourceFamily> families, Lasting lasting)
      : families_(std::move(families)), lasting_(lasting) {}

  Lasting lasting() const { return lasting_; }

  /// For a search that starts now, and may tighten it. With `by_load`, whatever changes on a node
  /// bears on all the sources in it.
  Frontier& learning(const EquivalenceClasses& classes, const Ledger& ledger, Window window,
                     bool by_load);
  /// For a search that leaves it as it was.
  Frontier& on_any_machine(const EquivalenceClasses& classes);

  std::size_t bytes() const;

 private:
  bool holds_for(Window window) const;

  std::vector<SourceFamily> families_;
  Lasting lasting_;
  std::optional<Frontier> learning_;
  std::optional<Frontier> on_any_machine_;
  Window learnt_for_ = {};
  std::uint64_t log_position_ = 0;
};

/// What searches for one plan have learnt. A failure stays true under further bookings if the plan
/// is monotone, and is forgotten where something is released.
class SearchCache {
 public:
  /// Brings the failures up to date for a search that starts now.
  void prepare(const Ledger& ledger, Window window);

  /// The plan as a whole has failed, and nothing has been released since.
  bool& has_failed() { return has_failed_; }
  /// The branches in an upper word that have nothing to offer.
  Mask& failed(std::uint32_t upper) { return failed_[upper]; }
  /// For the top entry with that index.
  std::optional<Bounds>& bounds(std::size_t entry) {
    if (bounds_.size() <= entry) bounds_.resize(entry + 1);
    return bounds_[entry];
  }

  /// No start before the result can fit for that duration.
  Time earliest_start(const Ledger& ledger, Time duration);
  void note_earliest_start(Time duration, Time start);

  std::size_t bytes() const;

 private:
  bool has_failed_ = false;
  std::vector<Mask> failed_;
  std::vector<std::optional<Bounds>> bounds_;
  /// The failures hold for windows from now to this time or later.
  Time end_ = 0;
  std::uint64_t log_position_ = 0;

  /// By duration. Starts rise with it, since a longer job fits no sooner.
  std::map<Time, Time> earliest_starts_;
  std::uint64_t starts_log_position_ = 0;
};

}  // namespace rq
