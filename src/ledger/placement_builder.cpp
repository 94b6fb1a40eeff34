#include "ledger/placement_builder.hpp"

#include <algorithm>
#include <utility>

#include "base/recent.hpp"
#include "base/sorting.hpp"

namespace rq {

void PlacementBuilder::add_share(Place place, Amount amount) {
  if (amount == 0) return;
  // A gang's pods on one node take from its few pools in turn. Joined here, they need no sorting.
  if (Share* const same = find_recent(shares_, [&](const Share& s) { return s.place == place; })) {
    same->amount += amount;
    return;
  }
  shares_.push_back({place, amount});
  show(place.word, only(place.bit));
}

void PlacementBuilder::add_claims(std::span<const Claim> claims) {
  for (const Claim& claim : claims) {
    if (!claim.exclusive) continue;
    const Place place = tree_.place_of(claim.vertex);
    if (has(tree_.word(place.word).divisible, place.bit)) {
      add_share(place, claim.amount);
    } else if (claim.with_subtree) {
      add_whole(place.word, only(place.bit));
    } else {
      add_exclusive(place.word, only(place.bit));
    }
  }
}

Placement PlacementBuilder::finish(std::span<const TypeId> whole_types) {
  whole_types_ = whole_types;
  cuts_.clear();
  std::ranges::sort(shown_in_wide_);
  collect(tree_.branch(Tree::kTop), false);
  collect(tree_.branch(tree_.outside()), false);
  shown_in_wide_.clear();

  Placement placement{cuts_, {}, {}, {}};
  if (!shares_.empty()) collect_shares(placement);
  if (!cuts_.empty() && tree_.is_outside(cuts_.back().word)) collect_touched(placement);
  if (!tree_.repeats().empty()) collect_echoes(placement);
  return placement;
}

void PlacementBuilder::collect(const Branch& branch, bool covered) {
  const std::size_t first = cuts_.size();
  const auto add_cut = [&](WordId w) {
    if (marks_[w].shown != 0) cuts_.push_back({w, covered, marks_[w].shown, marks_[w].exclusive});
  };
  if (is_wide(branch)) {
    std::for_each(std::ranges::lower_bound(shown_in_wide_, branch.first_word),
                  std::ranges::lower_bound(shown_in_wide_, branch.end_word), add_cut);
  } else {
    for (WordId w = branch.first_word; w < branch.end_word; ++w) add_cut(w);
  }
  for (std::size_t i = first, end = cuts_.size(); i < end; ++i) {
    const WordId w = cuts_[i].word;
    const Marks marks = std::exchange(marks_[w], {});
    for (const unsigned bit : Bits{marks.shown & tree_.word(w).branches}) {
      const Branch& child = tree_.branch(tree_.branch_at({w, bit}));
      if (has(marks.whole, bit) ||
          std::ranges::find(whole_types_, child.type) != whole_types_.end()) {
        cuts_[i].exclusive |= only(bit);
        collect_whole(child);
      } else {
        collect(child, covered || has(marks.exclusive, bit));
      }
    }
  }
}

void PlacementBuilder::collect_whole(const Branch& branch) {
  for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
    marks_[w] = {};
    cuts_.push_back({w, true, tree_.word(w).all, tree_.word(w).all});
  }
}

void PlacementBuilder::collect_shares(Placement& placement) {
  std::ranges::sort(shares_, {}, &Share::place);
  placement.shares.reserve(shares_.size());
  auto cut = placement.cuts.begin();
  for (const Share& share : shares_) {
    while (cut->word < share.place.word) ++cut;
    if (has(cut->exclusive, share.place.bit)) continue;
    if (!placement.shares.empty() && placement.shares.back().place == share.place) {
      placement.shares.back().amount += share.amount;
    } else {
      placement.shares.push_back(share);
    }
  }
  shares_.clear();
}

void PlacementBuilder::collect_echoes(Placement& placement) const {
  const auto is_closed = [&](Place place) { return placement.closes(tree_, place); };
  for (const auto& [vertex, places] : tree_.repeats()) {
    const bool closed = std::ranges::any_of(places, is_closed);
    Amount amount = 0;
    for (const Place place : places) amount += placement.share_at(place);
    for (const Place place : places) {
      if (closed && !is_closed(place)) placement.echoes.push_back({place, 0});
      if (!closed && amount > placement.share_at(place)) {
        placement.echoes.push_back({place, amount - placement.share_at(place)});
      }
    }
  }
}

void PlacementBuilder::collect_touched(Placement& placement) const {
  const Graph& graph = tree_.graph();
  for (const Cut& cut : placement.cuts) {
    if (!tree_.is_outside(cut.word)) continue;
    for (const unsigned bit : Bits{cut.shown}) {
      for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
        VertexId v = tree_.vertex_at({cut.word, bit});
        while (v != kNoVertex && tree_.is_outside(tree_.place_of(v).word)) v = graph.parent(s, v);
        if (v != kNoVertex) placement.touched.push_back(tree_.place_of(v));
      }
    }
  }
  sort_without_repeats(placement.touched);
}

}  // namespace rq
