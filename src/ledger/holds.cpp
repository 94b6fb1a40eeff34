#include "ledger/holds.hpp"

namespace rq {

Holds::Holds(const Tree& tree)
    : tree_(&tree),
      timelines_(tree.word_count()),
      words_(tree.word_count()),
      overdrafts_(tree.graph().type_count()) {
  for (const VertexId v : tree.graph().down_vertices()) set_down(v, true);
}

void Holds::change(const Placement& placement, Window window, int sign) {
  for (const Cut& cut : placement.cuts) {
    if (!cut.covered && cut.exclusive != 0) timelines_.note(cut.word, cut.exclusive);
  }
  timelines_.apply(window);
  if (!placement.shares.empty()) change_shares(placement.shares, window, sign);
  if (sign > 0 || !overdrawn_pools_.empty()) {
    for (const Share& share : placement.shares) review_overdraft(share.place, window);
  }
  for (const Place place : placement.touched) change_shares({{{place, 1}}}, window, sign);
  for (const Share& echo : placement.echoes) {
    if (echo.amount == 0) {
      timelines_.note(echo.place.word, only(echo.place.bit));
      timelines_.apply(window);
    } else {
      change_shares({&echo, 1}, window, sign);
    }
  }
}

void Holds::change_shares(std::span<const Share> shares, Window window, int sign) {
  if (shares_.size() == 0) shares_ = Timelines<Profile, Amount>(tree_->place_count());
  for (const Share& share : shares) shares_.note(index_of(share.place), sign * share.amount);
  shares_.apply(window);
  for (const auto& [place, amount] : shares) {
    Mask& shared_out = words_[place.word].shared_out;
    shared_out &= ~only(place.bit);
    if (shares_.id_of(index_of(place)) != kIdleTimeline) shared_out |= only(place.bit);
  }
}

bool Holds::have_same_states(const Branch& a, const Branch& b) const {
  for (WordId i = a.first_word, j = b.first_word; i < a.end_of_words_below; ++i, ++j) {
    if (words_[i] != words_[j]) return false;
    for (const unsigned bit : Bits{words_[i].shared_out}) {
      if (shares_.id_of(index_of({i, bit})) != shares_.id_of(index_of({j, bit}))) return false;
    }
  }
  return true;
}

void Holds::review_overdraft(Place pool, Window changed) {
  const Run& run = tree_->run_at(pool);
  if (!overdrawn_pools_.contains(pool) && peak_share(pool, changed) <= run.size) return;
  const Amount excess = std::max<Amount>(peak_share(pool, {0, kHorizon}) - run.size, 0);
  overdrafts_[run.type] += excess - std::exchange(overdrawn_pools_[pool], excess);
  if (excess == 0) overdrawn_pools_.erase(pool);
}

bool Holds::vertices_are_free(const Placement& placement, Window window) const {
  const auto cut_fits = [&](const Cut& cut) {
    if ((held(cut.word, window) & cut.shown) != 0) return false;
    for (const unsigned bit : Bits{cut.covered ? 0 : cut.exclusive}) {
      const Place place{cut.word, bit};
      if (peak_share(place, window) > 0) return false;
      if (tree_->is_branch(place) && !idle_below(tree_->branch(tree_->branch_at(place)), window)) {
        return false;
      }
    }
    return true;
  };
  const auto way_is_open = [&](Place place) {
    return !tree_->any_on_way_to(place, [&](Place p) { return has(held(p.word, window), p.bit); });
  };
  return std::ranges::all_of(placement.cuts, cut_fits) &&
         std::ranges::all_of(placement.touched, way_is_open);
}

bool Holds::pools_have_room(const Placement& placement, Window window) const {
  return std::ranges::all_of(placement.shares, [&](const Share& share) {
    return share.amount <= tree_->run_at(share.place).size - peak_share(share.place, window);
  });
}

void Holds::set_down(VertexId v, bool down) {
  has_had_down_ |= down;
  const auto set = [&](Place place) {
    words_[place.word].down &= ~only(place.bit);
    if (down) words_[place.word].down |= only(place.bit);
  };
  set(tree_->place_of(v));
  const auto places = tree_->repeats().find(v);
  if (places != tree_->repeats().end()) std::ranges::for_each(places->second, set);
}

bool Holds::operator==(const Holds& other) const {
  bool same = words_.size() == other.words_.size();
  for (WordId w = 0; same && w < words_.size(); ++w) {
    same = held_over_time(w) == other.held_over_time(w) && down(w) == other.down(w) &&
           ever_shared_out(w) == other.ever_shared_out(w);
    for (const unsigned bit : Bits{ever_shared_out(w)}) {
      same = same && shares({w, bit}) == other.shares({w, bit});
    }
  }
  return same;
}

}  // namespace rq
