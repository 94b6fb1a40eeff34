// What searches remember from one to the next: where a plan fails, and bounds on its offers.
#pragma once

#include <memory>
#include "ledger/ledger.hpp"
#include "match/cache/frontier.hpp"
#include "match/cache/known_openings.hpp"
#include "match/cache/offer_counts.hpp"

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
  /// By upper word, the branches that have nothing to offer from now until `end` or later.
  struct Failures {
    std::vector<Mask> branches;
    Time end = 0;
    std::uint64_t log_position = 0;
  };
  /// What is known of single vertices, which holds however many of them the top entry asks for.
  struct OfVertices {
    Failures failures;
    std::vector<std::optional<Bounds>> bounds;
    std::uint64_t log_position = 0;
  };

  explicit SearchCache(std::shared_ptr<OfVertices> shared = std::make_shared<OfVertices>())
      : vertices_(std::move(shared)) {}

  /// Brings the failures up to date for a search that starts now, and returns them. For a plan that
  /// `draws`, a release anywhere can help any vertex.
  Mask* prepare(const Ledger& ledger, Window window, bool draws);

  /// The plan as a whole has failed, and nothing has been released since.
  bool& has_failed() { return has_failed_; }
  /// For the top entry with that index.
  std::optional<Bounds>& bounds(std::size_t entry) {
    if (vertices_->bounds.size() <= entry) vertices_->bounds.resize(entry + 1);
    return vertices_->bounds[entry];
  }

  OfferCounts& counts() { return counts_; }
  KnownOpenings& openings() { return openings_; }

  /// No start before the result can fit for that duration.
  Time earliest_start(const Ledger& ledger, Time duration);
  void note_earliest_start(Time duration, Time start);

  std::size_t bytes() const;

 private:
  std::shared_ptr<OfVertices> vertices_;
  /// Among reservations, failures depend on the duration, and others' would only be thrown away.
  Failures own_failures_;
  bool has_failed_ = false;
  /// As in Failures.
  Time end_ = 0;
  std::uint64_t log_position_ = 0;
  OfferCounts counts_;
  KnownOpenings openings_;

  /// By duration. Starts rise with it, since a longer job fits no sooner.
  std::map<Time, Time> earliest_starts_;
  std::uint64_t starts_log_position_ = 0;
};

}  // namespace rq
