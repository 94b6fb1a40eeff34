// Each word's exclusive holds over time. Words that the same jobs hold alike share one timeline, so
// that a job on many nodes is booked once, and what is true of one node need not be worked out for
// the next.
#pragma once

#include "ledger/placement.hpp"
#include "ledger/steps.hpp"

namespace rq {

class Timelines {
 public:
  using Id = std::uint32_t;
  /// The timeline of every word in which nothing is held.
  static constexpr Id kIdle = 0;

  explicit Timelines(std::size_t words) : ids_(words, kIdle), timelines_(1) {}

  /// Words with equal ids have equal steps, but not the other way round.
  Id id_of(WordId word) const { return ids_[word]; }
  const Steps<Mask>& of(WordId word) const { return timelines_[ids_[word]].steps; }

  /// Books or cancels the exclusive bits of the cuts that are not covered: since exclusive holds
  /// never overlap, that is the same. No word may come twice.
  void flip(std::span<const Cut> cuts, Window window);

 private:
  struct Timeline {
    Steps<Mask> steps;
    std::uint32_t words = 0;
  };
  /// The same flip, in some of the words of one timeline.
  struct Change {
    Id timeline;
    std::uint32_t words;
    Mask mask;
  };
  struct ChangedWord {
    WordId word;
    std::uint32_t change;
  };

  std::uint32_t count_in(const Cut& cut);
  /// Returns the timeline that those words have afterwards.
  Id apply(const Change& change, Window window);
  Id split_off(Id from, std::uint32_t words);

  std::vector<Id> ids_;
  std::vector<Timeline> timelines_;
  std::vector<Id> unused_;
  std::vector<Change> changes_;
  std::vector<ChangedWord> changed_words_;
};

}  // namespace rq
