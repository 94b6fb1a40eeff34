// Reads from the gaps when and where there is room.
#include <algorithm>
#include <array>

#include "ledger/gaps.hpp"

namespace rq {

std::span<const Gaps::Gap> Gaps::lasting(Time duration) const {
  const Time length = length_of(duration);
  if (std::exchange(lasting_for_, length) == length) return lasting_;
  lasting_.clear();
  for (const Gap& gap : closed_) {
    if (gap.end - std::max(gap.start, now_) >= length) lasting_.push_back(gap);
  }
  return lasting_;
}

Amount Gaps::leaves_for(Amount units) const {
  return divide_rounding_up(units, tree_->facts(type_).largest);
}

Time Gaps::first_start(Amount units, Window starts, Time duration) const {
  return sweep(leaves_for(units), starts, duration, {});
}

/// It keeps a heap of the gaps that are open, the first to end on top.
Time Gaps::sweep(Amount leaves, Window starts, Time duration, std::span<const Gap> extra) const {
  std::array lists{lasting(duration), std::span(endless_), extra};
  closing_.clear();
  for (Time t = starts.start, next = 0; t < starts.end; t = next) {
    const Time end = Window::from(t, duration).end;
    for (; !closing_.empty() && closing_.front().first < end; closing_.pop_back()) {
      leaves += closing_.front().second;
      std::ranges::pop_heap(closing_, std::greater());
    }
    next = starts.end;
    for (std::span<const Gap>& gaps : lists) {
      for (; !gaps.empty() && gaps.front().start <= t; gaps = gaps.subspan(1)) {
        const Gap& gap = gaps.front();
        if (gap.end < end) continue;
        if ((leaves -= gap.leaves) <= 0) return t;
        if (gap.end == kHorizon) continue;
        closing_.emplace_back(gap.end, gap.leaves);
        std::ranges::push_heap(closing_, std::greater());
      }
      if (!gaps.empty()) next = std::min(next, gaps.front().start);
    }
  }
  return starts.end;
}

bool Gaps::may_have_enough_before(const Holds& holds, Amount leaves, const Booking& booking) const {
  const auto [start, end] = booking.window;
  Amount spare = -leaves;
  for (const std::span<const Gap> gaps : {lasting(end - start), std::span(endless_)}) {
    for (auto gap = gaps.begin(); gap != gaps.end() && gap->start < start; ++gap) {
      if ((spare += gap->leaves) >= 0) return true;
    }
  }
  for_each_closed(*tree_, booking.placement, [&](WordId word, Mask closed) {
    spare += count_bits(closed & leaves_[word].mask);
  });
  const Window before{start - 1, start};
  const auto is_held = [&](Place above) { return has(holds.held(above.word, before), above.bit); };
  for_each_closed(*tree_, booking.placement, [&](WordId word, Mask closed) {
    const Mask own = closed & leaves_[word].mask;
    if (own == 0 || spare < 0) return;
    const bool is_shut =
        has_closed_branches_ &&
        tree_->any_on_way_to(tree_->branch(tree_->word(word).parent).place, is_held);
    spare -= count_bits(is_shut ? own : own & holds.held(word, before));
  });
  return spare >= 0;
}

/// The gaps that end where the booking begins would go on through it. They count as they are for
/// the windows that end by then, and so are added only for the later ones.
bool Gaps::may_start_before(const Holds& holds, Amount units, const Booking& booking) const {
  const Amount leaves = leaves_for(units);
  const Time start = booking.window.start;
  const Time duration = booking.window.end - start;
  const auto add_own = [&](Time from, Amount count) {
    own_.push_back({std::max(from, start - duration + 1), kHorizon, count, {}});
  };
  const auto fits = [&] { return sweep(leaves, {now_, start}, duration, own_) < start; };

  // Before a look at a wide job's words, it pays to suppose that all such gaps are its own.
  constexpr std::size_t kGapsForACut = 8;
  if (kGapsForACut * booking.placement.cuts.size() > closed_.size()) {
    own_.clear();
    for (const Gap& gap : closed_) {
      if (gap.end == start) add_own(gap.start, gap.leaves);
    }
    if (!fits()) return false;
  }
  if (!may_have_enough_before(holds, leaves, booking)) return false;
  own_.clear();
  for (const Alike& alike : alikes_of(holds, booking)) {
    for (const Edge& edge : starts_before(holds, alike, start)) {
      if (edge.time < start) add_own(edge.time, alike.words * count_bits(edge.leaves));
    }
  }
  std::ranges::sort(own_, {}, &Gap::start);
  return fits();
}

Gaps::Room Gaps::room_in(Window window) const {
  Room room;
  std::array<Mask, 64> open = {};
  for (const std::span<const Gap> gaps :
       {lasting(window.end - window.start), std::span(endless_)}) {
    for (auto gap = gaps.begin(); gap != gaps.end() && gap->start <= window.start; ++gap) {
      if (gap->end < window.end) continue;
      room.leaves += gap->leaves;
      for (const unsigned row : Bits{gap->region.rows}) open[row] |= gap->region.bits;
    }
  }
  full_nodes_.resize(nodes_.size());
  for (std::size_t upper = 0; upper < nodes_.size(); ++upper) {
    full_nodes_[upper] = nodes_[upper] & ~open[upper % 64];
    room.other_nodes += count_bits(nodes_[upper] & open[upper % 64]);
  }
  room.full_nodes = full_nodes_;
  return room;
}

}  // namespace rq
