#pragma once

#include <optional>
#include <vector>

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

}  // namespace rq
