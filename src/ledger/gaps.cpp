#include "ledger/gaps.hpp"

#include <algorithm>
#include <array>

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
  if (!has_closed_branches_) return open;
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
  constexpr std::ptrdiff_t kRecent = 4;
  alikes_.clear();
  for_each_closed(*tree_, booking.placement, [&](WordId word, Mask closed) {
    const Mask leaves = closed & leaves_[word].mask;
    if (leaves == 0) return;
    const Window open = open_around(holds, word, booking.window);
    const auto is_same = [&](const Alike& alike) {
      return alike.leaves == leaves && alike.open == open &&
             holds.timeline_of(alike.word) == holds.timeline_of(word);
    };
    const auto same = std::find_if(alikes_.end() - std::min(std::ssize(alikes_), kRecent),
                                   alikes_.end(), is_same);
    if (same == alikes_.end()) {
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
  for (const Alike& alike : alikes_of(holds, booking)) count(holds, alike, booking.window, sign);
}

/// The leaves are free in the window. Each lies in one gap, which a booking cuts in two.
void Gaps::count(const Holds& holds, const Alike& alike, Window window, int sign) {
  const std::span<const Edge> starts = starts_before(holds, alike, window.start);
  const Timeline later = holds.held_over_time(alike.word).from(window.end);
  Mask rest = alike.leaves;
  for (std::size_t i = 0; rest != 0; ++i) {
    const Edge end = i < later.size() && later[i].time < alike.open.end
                         ? Edge{later[i].time, later[i].value & rest}
                         : Edge{alike.open.end, rest};
    rest &= ~end.leaves;
    for (const Edge& start : starts) {
      const Amount leaves = sign * alike.words * count_bits(start.leaves & end.leaves);
      if (leaves == 0) continue;
      add({start.time, end.time, leaves, alike.region});
      add({start.time, window.start, -leaves, alike.region});
      add({window.end, end.time, -leaves, alike.region});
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
  if (!may_have_enough_before(holds, leaves_for(units), booking)) return false;
  const auto [start, end] = booking.window;
  const Time overlaps_from = start - (end - start) + 1;
  own_.clear();
  for (const Alike& alike : alikes_of(holds, booking)) {
    for (const Edge& edge : starts_before(holds, alike, start)) {
      if (edge.time >= start) continue;
      own_.push_back({std::max(edge.time, overlaps_from), kHorizon,
                      alike.words * count_bits(edge.leaves), alike.region});
    }
  }
  std::ranges::sort(own_, {}, &Gap::start);
  return sweep(leaves_for(units), {now_, start}, end - start, own_) < start;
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
