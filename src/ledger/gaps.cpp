// Keeps the gaps in step with the bookings.
#include "ledger/gaps.hpp"

#include <algorithm>

#include "base/recent.hpp"

namespace rq {

bool Gaps::suits(const Tree& tree, TypeId type) {
  return tree.facts(type).are_equal_leaves() && tree.repeats().empty();
}

Gaps::Gaps(const Tree& tree, TypeId type, Time now)
    : tree_(&tree),
      type_(type),
      now_(now),
      leaves_(tree.word_count()),
      nodes_(tree.upper_word_count()) {
  for (WordId w = 0; w < tree.word_count() && !tree.is_outside(w); ++w) {
    auto& [leaves, region] = leaves_[w];
    leaves = tree.of_type(w, type);
    const BranchId node = tree.branch(tree.word(w).parent).node;
    if (leaves != 0 && node != kNone) {
      const auto [word, bit] = tree.branch(node).place;
      if (const std::uint32_t upper = tree.word(word).upper; upper != kNone) {
        region = {only(upper % 64), only(bit)};
        nodes_[upper] |= only(bit);
      }
    }
    add({0, kHorizon, count_bits(leaves), region});
  }
}

Window Gaps::open_around(const Holds& holds, WordId word, Window window) const {
  Window open{0, kHorizon};
  tree_->any_on_way_to(tree_->branch(tree_->word(word).parent).place, [&](Place above) {
    const Steps<Mask>& timeline = holds.held_over_time(above.word);
    timeline.visit_backward({open.start, window.start}, [&](Mask held, Time end) {
      if (has(held, above.bit)) open.start = end;
      return !has(held, above.bit);
    });
    for (const auto& step : timeline.from(window.end)) {
      if (has(step.value, above.bit)) open.end = std::min(open.end, step.time);
      if (step.time >= open.end) break;
    }
    return false;
  });
  return open;
}

std::span<const Gaps::Alike> Gaps::alikes_of(const Holds& holds, const Booking& booking) const {
  alikes_.clear();
  for_each_closed(*tree_, booking.placement, [&](WordId word, Mask closed) {
    const Mask leaves = closed & leaves_[word].mask;
    if (leaves == 0) return;
    const Window open =
        has_closed_branches_ ? open_around(holds, word, booking.window) : Window{0, kHorizon};
    const auto is_same = [&](const Alike& alike) {
      return alike.leaves == leaves && alike.open == open &&
             holds.timeline_of(alike.word) == holds.timeline_of(word);
    };
    Alike* const same = find_recent(alikes_, is_same);
    if (same == nullptr) {
      alikes_.push_back({word, leaves, open, 1, leaves_[word].region});
    } else {
      ++same->words;
      same->region.add(leaves_[word].region);
    }
  });
  return alikes_;
}

std::span<const Gaps::Edge> Gaps::starts_before(const Holds& holds, const Alike& alike,
                                                Time t) const {
  starts_.clear();
  Mask rest = alike.leaves;
  holds.held_over_time(alike.word).visit_backward({alike.open.start, t}, [&](Mask held, Time end) {
    if ((held & rest) != 0) starts_.push_back({end, held & rest});
    return (rest &= ~held) != 0;
  });
  if (rest != 0) starts_.push_back({alike.open.start, rest});
  return starts_;
}

void Gaps::count(const Holds& holds, const Booking& booking, int sign) {
  for (const Cut& cut : booking.placement.cuts) {
    has_closed_branches_ |= (cut.exclusive & tree_->word(cut.word).branches) != 0;
  }
  const Window window = booking.window;
  own_.clear();
  for (const Alike& alike : alikes_of(holds, booking)) gather_around(holds, alike, window);
  // Its leaves are free in the window. Each lies in one gap, which the booking cuts in two.
  for (const auto& [start, end, leaves, region] : own_) {
    add({start, end, sign * leaves, region});
    add({start, window.start, -sign * leaves, region});
    add({window.end, end, -sign * leaves, region});
  }
}

void Gaps::gather_around(const Holds& holds, const Alike& alike, Window window) {
  const std::span<const Edge> starts = starts_before(holds, alike, window.start);
  const auto later = holds.held_over_time(alike.word).from(window.end);
  Mask rest = alike.leaves;
  for (std::size_t i = 0; rest != 0; ++i) {
    const Edge end = i < later.size() && later[i].time < alike.open.end
                         ? Edge{later[i].time, later[i].value & rest}
                         : Edge{alike.open.end, rest};
    rest &= ~end.leaves;
    for (const Edge& start : starts) {
      const Amount leaves = alike.words * count_bits(start.leaves & end.leaves);
      if (leaves == 0) continue;
      Gap* const same = find_recent(
          own_, [&](const Gap& gap) { return gap.start == start.time && gap.end == end.time; });
      if (same == nullptr) {
        own_.push_back({start.time, end.time, leaves, alike.region});
      } else {
        same->leaves += leaves;
        same->region.add(alike.region);
      }
    }
  }
}

void Gaps::add(const Gap& gap) {
  if (gap.leaves == 0 || gap.end <= std::max(gap.start, now_)) return;
  if (gap.end < kHorizon && gap.end - gap.start >= lasting_for_) lasting_for_.reset();
  std::vector<Gap>& gaps = gap.end < kHorizon ? closed_ : endless_;
  const auto times = [](const Gap& one) { return std::pair(one.start, one.end); };
  const auto same = std::ranges::lower_bound(gaps, times(gap), {}, times);
  if (same == gaps.end() || times(*same) != times(gap)) {
    gaps.insert(same, gap);
  } else if ((same->leaves += gap.leaves) == 0) {
    gaps.erase(same);
  } else {
    same->region.add(gap.region);
  }
}

/// Such a gap has no hold before it, and so is among the first.
void Gaps::advance_to(Time t) {
  now_ = t;
  lasting_for_.reset();
  closed_.erase(closed_.begin(),
                std::ranges::find_if(closed_, [t](const Gap& gap) { return gap.end > t; }));
}

}  // namespace rq
