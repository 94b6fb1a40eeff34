#include "match/search/node_opening.hpp"

#include <algorithm>
#include <bit>

namespace rq {

namespace {

/// Keeps those in the stretch of time in which the units come free, and takes the earlier ones off
/// `units`. A histogram has no branch to mispredict, as a quickselect has.
std::span<Blocker> narrow(std::span<Blocker> blockers, Time first, Time last, Amount& units) {
  constexpr int kBits = 6;
  const int shift =
      std::max<int>(std::bit_width(static_cast<std::uint64_t>(last - first)) - kBits, 0);
  const auto bin_of = [&](const Blocker& blocker) { return (blocker.until - first) >> shift; };
  Amount freed[1 << kBits] = {};
  for (const Blocker& blocker : blockers) {
    freed[bin_of(blocker)] = saturating_add(freed[bin_of(blocker)], blocker.units);
  }
  Time bin = 0;
  while (units > freed[bin]) units -= freed[bin++];
  std::size_t kept = 0;
  for (const Blocker blocker : blockers) {
    blockers[kept] = blocker;
    kept += bin_of(blocker) == bin ? 1 : 0;
  }
  return blockers.first(kept);
}

}  // namespace

Time time_to_free(std::span<Blocker> blockers, Amount units) {
  constexpr std::size_t kFew = 16;
  while (blockers.size() > kFew) {
    Time first = blockers.front().until;
    Time last = first;
    for (const Blocker& blocker : blockers) {
      first = std::min(first, blocker.until);
      last = std::max(last, blocker.until);
    }
    if (first == last) return first;
    blockers = narrow(blockers, first, last, units);
  }
  // Those of one word or pool come latest first already.
  const auto is_later = [](const Blocker& a, const Blocker& b) { return a.until > b.until; };
  if (!std::ranges::is_sorted(blockers, is_later)) std::ranges::sort(blockers, is_later);
  auto blocker = blockers.rbegin();
  while (units > blocker->units) units -= blocker++->units;
  return blocker->until;
}

NodeOpening::Room NodeOpening::room_for_one(BranchId node, Time t) {
  const Step& step = *demand_.step;
  // Plain orders are quick to follow to the end. Anything else is left at its first jump, since
  // most nodes are never needed again.
  const Time from = t;
  do {
    open_until_ = kHorizon;
    is_plain_ = true;
    t = vertex_opening(tree_.branch(node).place, step, t);
  } while (t > open_until_ && t < kHorizon && is_plain_);
  return {0, 1, t, t >= kHorizon ? kHorizon : is_plain_ ? open_until_ : std::max(from, t - 1)};
}

/// There is room for one more when every member that is short of it has enough.
NodeOpening::Room NodeOpening::room_for_many(BranchId node, Time t) {
  const bool are_slots = demand_.kind == NodeDemand::Kind::kSlots;
  const std::span<const Step> members =
      are_slots ? std::span(demand_.step->with) : std::span(demand_.step, 1);
  const auto each = [&](const Step& member) { return are_slots ? units_taken_by(member) : 1; };

  Room room{demand_.units, demand_.units, kHorizon};
  blockers_.clear();
  members_.clear();
  for (const Step& member : members) {
    const Stock stock = take_stock(node, member.type, Window::from(t, duration_));
    room.units = std::min(room.units, stock.free / each(member));
    room.most = std::min(room.most, stock.total / each(member));
    members_.emplace_back(blockers_.size(), stock.free);
    if (room.units == 0) break;
  }
  if (room.units < room.most) {
    room.rises = t;
    for (std::size_t i = 0, first = 0; i < members_.size(); first = members_[i++].first) {
      const auto [end, free] = members_[i];
      const Amount missing = (room.units + 1) * each(members[i]) - free;
      if (missing > 0) {
        room.rises = std::max(
            room.rises, time_to_free(std::span(blockers_).subspan(first, end - first), missing));
      }
    }
  }
  const Place place = tree_.branch(node).place;
  if (const Time released = word_opening(place.word, only(place.bit), 0, t);
      released > t && room.most > 0) {
    room = {0, room.most, released};
  }
  // Room that there is may be gone at the next start.
  room.holds_until = room.units > 0 ? t : room.rises - 1;
  return room;
}

Time NodeOpening::vertex_opening(Place place, const Step& step, Time t) {
  if (has(holds_.down(place.word), place.bit)) return kHorizon;
  t = word_opening(place.word, only(place.bit), 0, t);
  if (!tree_.is_branch(place)) return t;
  const BranchId b = tree_.branch_at(place);
  if (step.exclusive) {
    for (WordId w = tree_.branch(b).first_word; w < tree_.branch(b).end_of_words_below; ++w) {
      t = word_opening(w, kAllBits, 0, t);
    }
  }
  if (const std::optional<Time> opening = orders_opening(b, step, t)) return *opening;
  return entries_opening(b, step, 1, t);
}

std::optional<Time> NodeOpening::orders_opening(BranchId parent, const Step& step, Time t) {
  if (step.leaf_orders.empty() && !step.with.empty()) return std::nullopt;
  for (const LeafOrder& order : step.leaf_orders) {
    const Group* const group = tree_.group(parent, order.type);
    if (group == nullptr || !group->plain || tree_.parts(*group).size() > 1) return std::nullopt;
    const Part& part = tree_.parts(*group).front();
    const Mask up = part.mask & ~holds_.down(part.word);
    const Amount spare = count_bits(up) - order.leaves(group->size);
    if (spare < 0) return kHorizon;
    t = word_opening(part.word, up, spare, t);
  }
  return t;
}

/// Unless all is plain, the first entry that is not to be had at `t` decides.
Time NodeOpening::entries_opening(BranchId parent, const Step& step, Amount times, Time t) {
  for (const Step& below : step.with) {
    const Time opening = entry_opening(parent, below, times, t);
    if (opening > t && !is_plain_) return opening;
    t = opening;
  }
  return t;
}

Time NodeOpening::entry_opening(BranchId parent, const Step& step, Amount times, Time t) {
  if (t >= kHorizon || !step.scales.empty() || step.is_optional) return t;
  const Amount units = saturating_multiply(times, step.count.min());
  if (step.is_slot()) return entries_opening(parent, step, units, t);
  const TypeFacts& facts = tree_.facts(step.type);
  if (facts.are_equal_leaves()) {
    const Amount each = divide_rounding_up(step.count.min(), facts.largest);
    return equal_leaves_opening(parent, step.type, saturating_multiply(times, each), t);
  }
  is_plain_ = false;
  const Group* const group = tree_.group(parent, step.type);
  if (facts.leaves < facts.vertices) {
    return group != nullptr && group->even && !group->is_one_pool
               ? branches_opening(*group, step, units, t)
               : t;
  }
  if (group == nullptr || !group->is_one_pool) {
    return leaves_opening(parent, step.type, saturating_multiply(times, units_taken_by(step)), t);
  }
  const Part& part = tree_.parts(*group).front();
  const Place pool{part.word, lowest_bit(part.mask)};
  if (units > group->size) return kHorizon;
  if (!has(holds_.ever_shared_out(pool.word), pool.bit)) return t;
  return holds_.shares(pool).first_within(group->size - units, t, duration_);
}

Time NodeOpening::branches_opening(const Group& group, const Step& step, Amount units, Time t) {
  const Amount wanted = divide_rounding_up(units, group.size);
  if (wanted > group.count) return kHorizon;
  const std::size_t first = blockers_.size();
  for (const Part& part : tree_.parts(group)) {
    for (const unsigned bit : Bits{part.mask}) {
      const Time opening = vertex_opening({part.word, bit}, step, t);
      blockers_.push_back({opening, 1});
    }
  }
  const Time opening = time_to_free(std::span(blockers_).subspan(first), wanted);
  blockers_.resize(first);
  return opening;
}

Time NodeOpening::leaves_opening(BranchId parent, TypeId type, Amount units, Time t) {
  const std::size_t first = blockers_.size();
  const Stock stock = take_stock(parent, type, Window::from(t, duration_));
  if (stock.total < units) {
    t = kHorizon;
  } else if (stock.free < units) {
    t = time_to_free(std::span(blockers_).subspan(first), units - stock.free);
  }
  blockers_.resize(first);
  return t;
}

/// As `word_opening`, with the steps of several words merged.
Time NodeOpening::equal_leaves_opening(BranchId parent, TypeId type, Amount leaves, Time t) {
  const Branch& branch = tree_.branch(parent);
  Amount spare = -leaves;
  scans_.clear();
  for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
    const Mask up = tree_.of_type(w, type) & ~holds_.down(w);
    if (up == 0) continue;
    spare += count_bits(up);
    const auto steps = holds_.held_over_time(w).from(t);
    if (!steps.empty()) scans_.push_back({steps, up});
  }
  if (spare < 0) return kHorizon;
  for (Time next = first_passing(spare, t); next != t; next = first_passing(spare, t)) t = next;
  for (const Scan& scan : scans_) note_next_step(scan.steps.subspan(scan.end), t);
  return t;
}

/// Latest first: a start can pass a step only by lying beyond its end.
Time NodeOpening::first_passing(Amount spare, Time t) {
  const Time window_end = Window::from(t, duration_).end;
  for (Scan& scan : scans_) {
    while (scan.end < scan.steps.size() && scan.steps[scan.end].time < window_end) ++scan.end;
    // The last step holds nothing.
    scan.passed = std::min(scan.end, scan.steps.size() - 1);
    scan.free = scan.leaves;
  }
  for (;;) {
    Scan* latest = nullptr;
    Time until = t;
    for (Scan& scan : scans_) {
      if (scan.passed == 0 || scan.steps[scan.passed].time <= until) continue;
      latest = &scan;
      until = scan.steps[scan.passed].time;
    }
    if (latest == nullptr) return t;
    const Mask held = latest->steps[--latest->passed].value & latest->free;
    latest->free ^= held;
    if ((spare -= count_bits(held)) < 0) return until;
  }
}

void NodeOpening::note_next_step(std::span<const Steps<Mask>::Step> later, Time t) {
  if (!later.empty() && Window::from(t, duration_).end < kHorizon) {
    open_until_ = std::min(open_until_, later.front().time - duration_);
  }
}

Amount NodeOpening::units_taken_by(const Step& leaves) const {
  const TypeFacts& facts = tree_.facts(leaves.type);
  const Amount units = leaves.count.min();
  if (facts.any_divisible || facts.smallest != facts.largest || facts.largest <= 1) return units;
  return round_up_to(units, facts.largest);
}

NodeOpening::Stock NodeOpening::take_stock(BranchId parent, TypeId type, Window window) {
  const std::size_t first = blockers_.size();
  const Branch& branch = tree_.branch(parent);
  Stock stock;
  for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
    for (const Run& run : tree_.runs(w)) {
      if (run.type != type) continue;
      const Mask up = run.mask & ~holds_.down(w);
      stock.total += run.size * count_bits(up);
      const Mask pools = up & tree_.word(w).divisible;
      if (pools != up) add_held(w, up, run.size, window);
      for (const unsigned bit : Bits{pools & holds_.ever_shared_out(w)}) {
        add_shares(holds_.shares({w, bit}), run.size, window);
      }
    }
  }
  stock.free = stock.total;
  for (const Blocker& blocker : std::span(blockers_).subspan(first)) stock.free -= blocker.units;
  return stock;
}

/// Latest first: a start can pass a step only by lying beyond its end.
void NodeOpening::add_held(WordId word, Mask leaves, Amount size, Window window) {
  holds_.held_over_time(word).visit_backward(window, [&](Mask held, Time end) {
    if ((held & leaves) != 0) blockers_.push_back({end, size * count_bits(held & leaves)});
    return (leaves &= ~held) != 0;
  });
}

void NodeOpening::add_shares(const Profile& shares, Amount size, Window window) {
  Amount peak = 0;
  shares.visit_backward(window, [&](Amount shared_out, Time end) {
    const Amount used = std::min(shared_out, size);
    if (used > peak) blockers_.push_back({end, used - peak});
    peak = std::max(peak, used);
    return peak < size;
  });
}

Time NodeOpening::word_opening(WordId word, Mask mask, Amount spare, Time t) {
  const auto steps = holds_.held_over_time(word).from(t);
  // The steps from `first` up to `end` lie in the window.
  for (std::size_t first = 0, end = 0;;) {
    const Time window_end = Window::from(t, duration_).end;
    while (end < steps.size() && steps[end].time < window_end) ++end;
    std::size_t passed = end;
    for (Mask busy = 0; passed > first; --passed) {
      busy |= steps[passed - 1].value & mask;
      if (count_bits(busy) > spare) break;
    }
    if (passed == first) {
      note_next_step(steps.subspan(end), t);
      return t;
    }
    first = passed;
    t = steps[first].time;
  }
}

}  // namespace rq
