// What is held of each word or pool over time. Those that the same jobs hold alike share one
// timeline, so that a job on many nodes is booked once, and what is true of one node need not be
// worked out for the next.
#pragma once

#include <cstdint>
#include <vector>

#include "ledger/steps.hpp"

namespace rq {

using TimelineId = std::uint32_t;
/// The timeline of everything of which nothing is held.
inline constexpr TimelineId kIdleTimeline = 0;

/// `Line` is a function of time with `add(window, value)`, which a second change can undo.
template <typename Line, typename Value>
class Timelines {
 public:
  explicit Timelines(std::size_t things = 0) : ids_(things, kIdleTimeline), timelines_(1) {}

  std::size_t size() const { return ids_.size(); }
  /// Things with equal ids have equal lines, but not the other way round.
  TimelineId id_of(std::size_t thing) const { return ids_[thing]; }
  const Line& of(std::size_t thing) const { return timelines_[ids_[thing]].line; }

  /// Changes are noted, no thing twice, and then all made for one window.
  void note(std::uint32_t thing, Value value) {
    changed_.push_back({thing, count_in(ids_[thing], value)});
  }
  void apply(Window window) {
    for (Change& change : changes_) change.timeline = apply(change, window);
    for (const auto [thing, change] : changed_) ids_[thing] = changes_[change].timeline;
    changes_.clear();
    changed_.clear();
  }

 private:
  static constexpr std::uint32_t kNoChange = ~std::uint32_t{0};

  struct Timeline {
    Line line;
    std::uint32_t things = 0;
    /// The last that was noted for it.
    std::uint32_t change = kNoChange;
  };
  /// The same change to some of the things of one timeline.
  struct Change {
    TimelineId timeline;
    std::uint32_t things;
    Value value;
    /// The one before it for that timeline.
    std::uint32_t previous;
  };
  struct Changed {
    std::uint32_t thing;
    std::uint32_t change;
  };

  std::uint32_t count_in(TimelineId id, Value value) {
    constexpr int kMostCompared = 16;
    std::uint32_t& last = timelines_[id].change;
    std::uint32_t i = last;
    for (int compared = 0; i != kNoChange && compared < kMostCompared;
         i = changes_[i].previous, ++compared) {
      if (changes_[i].value != value) continue;
      ++changes_[i].things;
      return i;
    }
    changes_.push_back({id, 1, value, last});
    return last = changes_.size() - 1;
  }

  /// Returns the timeline that those things have afterwards.
  TimelineId apply(const Change& change, Window window) {
    TimelineId id = change.timeline;
    timelines_[id].change = kNoChange;
    if (id == kIdleTimeline || change.things < timelines_[id].things) {
      id = split_off(id, change.things);
    }
    timelines_[id].line.add(window, change.value);
    if (!timelines_[id].line.empty()) return id;
    unused_.push_back(id);
    return kIdleTimeline;
  }

  TimelineId split_off(TimelineId from, std::uint32_t things) {
    if (unused_.empty()) {
      unused_.push_back(timelines_.size());
      timelines_.emplace_back();
    }
    const TimelineId id = unused_.back();
    unused_.pop_back();
    timelines_[id].things = things;
    if (from != kIdleTimeline) {
      timelines_[id].line = timelines_[from].line;
      timelines_[from].things -= things;
    }
    return id;
  }

  std::vector<TimelineId> ids_;
  std::vector<Timeline> timelines_;
  std::vector<TimelineId> unused_;
  std::vector<Change> changes_;
  std::vector<Changed> changed_;
};

}  // namespace rq
