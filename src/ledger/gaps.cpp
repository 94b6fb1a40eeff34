#include "ledger/gaps.hpp"

#include <algorithm>

namespace rq {

bool Gaps::suits(const Tree& tree, TypeId type) {
  return tree.facts(type).are_equal_leaves() && tree.repeats().empty();
}

Gaps::Gaps(const Tree& tree, const Holds& holds, TypeId type, Time now)
    : tree_(&tree), holds_(&holds), type_(type), now_(now) {
  for (WordId w = 0; w < tree.word_count(); ++w) {
    const Mask leaves = leaves_in(w);
    const auto steps = holds.held_over_time(w).from(0);
    if (steps.empty()) add(0, kHorizon, count_bits(leaves));
    for (const unsigned bit : Bits{steps.empty() ? 0 : leaves}) {
      Time start = 0;
      for (std::size_t i = 0; i < steps.size(); ++i) {
        if (!has(steps[i].value, bit)) continue;
        add(start, steps[i].time, 1);
        start = steps[i + 1].time;
      }
      add(start, kHorizon, 1);
    }
  }
}

Mask Gaps::leaves_in(WordId word) const {
  return tree_->is_outside(word) ? 0 : tree_->of_type(word, type_);
}

void Gaps::count(const Booking& booking, int sign) {
  constexpr std::ptrdiff_t kRecent = 4;
  alikes_.clear();
  for (const Cut& cut : booking.placement.cuts) {
    const Mask leaves = cut.covered || cut.exclusive == 0 ? 0 : cut.exclusive & leaves_in(cut.word);
    if (leaves == 0) continue;
    const auto same = std::find_if(
        alikes_.end() - std::min(std::ssize(alikes_), kRecent), alikes_.end(), [&](const Alike& a) {
          return a.leaves == leaves && holds_->timeline_of(a.word) == holds_->timeline_of(cut.word);
        });
    if (same == alikes_.end()) {
      alikes_.push_back({cut.word, leaves, 1});
    } else {
      ++same->words;
    }
  }
  for (const Alike& alike : alikes_) count(alike, booking.window, sign);
}

/// The leaves are free in the window. Each lies in one gap, which a booking cuts in two.
void Gaps::count(const Alike& alike, Window window, int sign) {
  const auto steps = holds_->held_over_time(alike.word).from(0);
  const std::size_t after =
      std::ranges::lower_bound(steps, window.end, {}, &Steps<Mask>::Step::time) - steps.begin();

  starts_.clear();
  Mask rest = alike.leaves;
  for (std::size_t i = after; i-- > 0 && rest != 0; rest &= ~steps[i].value) {
    if ((steps[i].value & rest) != 0) starts_.push_back({steps[i + 1].time, steps[i].value & rest});
  }
  if (rest != 0) starts_.push_back({0, rest});

  rest = alike.leaves;
  for (std::size_t i = after; rest != 0; ++i) {
    const Edge end =
        i < steps.size() ? Edge{steps[i].time, steps[i].value & rest} : Edge{kHorizon, rest};
    rest &= ~end.leaves;
    for (const Edge& start : starts_) {
      const Amount leaves = sign * alike.words * count_bits(start.leaves & end.leaves);
      if (leaves == 0) continue;
      add(start.time, end.time, leaves);
      add(start.time, window.start, -leaves);
      add(window.end, end.time, -leaves);
    }
  }
}

void Gaps::add(Time start, Time end, Amount leaves) {
  if (leaves == 0 || end <= std::max(start, now_)) return;
  const auto times = [](const Gap& gap) { return std::pair(gap.start, gap.end); };
  const auto gap = std::ranges::lower_bound(gaps_, std::pair(start, end), {}, times);
  if (gap == gaps_.end() || gap->start != start || gap->end != end) {
    gaps_.insert(gap, {start, end, leaves});
  } else if ((gap->leaves += leaves) == 0) {
    gaps_.erase(gap);
  }
}

/// Such a gap has no hold before it, and so is among the first.
void Gaps::advance_to(Time t) {
  now_ = t;
  gaps_.erase(gaps_.begin(),
              std::ranges::find_if(gaps_, [t](const Gap& gap) { return gap.end > t; }));
}

/// A sweep over the starts, with a heap of the gaps that are open, the first to end on top.
Time Gaps::first_start(Amount units, Window starts, Time duration, Time until) const {
  Amount missing = divide_rounding_up(units, tree_->facts(type_).largest);
  closing_.clear();
  auto gap = gaps_.begin();
  for (Time t = starts.start; t < starts.end; t = gap == gaps_.end() ? starts.end : gap->start) {
    const Time end = std::min(Window::from(t, duration).end, until);
    for (; !closing_.empty() && closing_.front().first < end; closing_.pop_back()) {
      missing += closing_.front().second;
      std::ranges::pop_heap(closing_, std::greater());
    }
    for (; gap != gaps_.end() && gap->start <= t; ++gap) {
      if (gap->end < end) continue;
      if ((missing -= gap->leaves) <= 0) return t;
      if (gap->end >= until) continue;
      closing_.emplace_back(gap->end, gap->leaves);
      std::ranges::push_heap(closing_, std::greater());
    }
  }
  return starts.end;
}

}  // namespace rq
