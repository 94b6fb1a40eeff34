// On a large machine most nodes are like their neighbours, and hold the same jobs. What one such
// twin offers, the next does too, a few words further on. Of the vertex itself an offer depends
// only on its size, which twins share, and its id, which gives the merit.
#pragma once

#include "match/search/grant.hpp"

namespace rq {

inline bool are_twins(const Search& s, BranchId a, BranchId b) {
  if (s.tree.likeness(a) != s.tree.likeness(b)) return false;
  if (s.vacancy.is_empty_machine()) return true;
  return s.holds.are_alike_below(s.tree.branch(a), s.tree.branch(b)) &&
         (!s.stops_early || s.weights.are_alike_below(s.tree.branch(a), s.tree.branch(b)));
}

/// Makes the offers of some siblings for one step, copying where it can.
class OfferMaker {
 public:
  OfferMaker(Search& s, const Step& step, Merit node_score)
      : s_(s),
        step_(step),
        node_score_(node_score),
        copies_(step.twins_offer_alike && s.tentative.empty()) {}

  /// As make_offer. The offers made before must still be on the stack.
  bool offer(Place place) {
    if (!copies_ || !s_.tree.is_branch(place)) return make_offer(s_, place, step_, node_score_);
    const BranchId b = s_.tree.branch_at(place);
    if (original_.branch != kNone && are_twins(s_, b, original_.branch)) return copy_to(place, b);

    const Effort before = s_.effort;
    const bool offers = make_offer(s_, place, step_, node_score_);
    original_ = {b, offers ? s_.mark().offers - 1 : kNone,
                 s_.effort.preorder_visits - before.preorder_visits,
                 s_.effort.postorder_visits - before.postorder_visits};
    return offers;
  }

 private:
  /// The last sibling whose offer was worked out.
  struct Original {
    BranchId branch = kNone;
    /// kNone if it made none.
    std::uint32_t offer = kNone;
    std::uint64_t preorder_visits = 0;
    std::uint64_t postorder_visits = 0;
  };

  bool copy_to(Place place, BranchId b) {
    s_.effort.preorder_visits += original_.preorder_visits;
    s_.effort.postorder_visits += original_.postorder_visits;
    s_.effort.copied_visits += original_.preorder_visits;
    if (original_.offer == kNone) {
      s_.note_failed(place.word, only(place.bit));
      return false;
    }

    const std::uint32_t first_pick = s_.mark().picks;
    const WordId shift = s_.tree.branch(b).first_word - s_.tree.branch(original_.branch).first_word;
    const Offer& original = s_.offers[original_.offer];
    for (std::uint32_t i = original.first_pick; i + 1 < original.end_pick; ++i) {
      s_.picks.push_back(s_.picks[i]);
      s_.picks.back().word += shift;
    }
    const Run& run = s_.tree.run_at(place);
    s_.push_pick(step_, place.word, only(place.bit), run.size, hold_for(step_));
    s_.offers.push_back({s_.ranking.merit(place, run, node_score_), run.size, 0, first_pick,
                         s_.mark().picks, place});
    return true;
  }

  Search& s_;
  const Step& step_;
  Merit node_score_;
  bool copies_;
  Original original_;
};

}  // namespace rq
