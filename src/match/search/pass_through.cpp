// Depth-first search from the root, through the levels above a request's top entries.
#include <array>

#include "match/plan/analysis.hpp"
#include "match/search/child_order.hpp"
#include "match/search/from_root.hpp"
#include "match/search/loose_leaves.hpp"
#include "match/search/slots.hpp"

namespace rq {
namespace {

/// One top entry on its way to being granted.
struct Lane {
  const Step* step;
  /// The most units that it may take.
  Amount wanted;
  /// A holder above has dealt with this slot.
  bool is_settled = false;
  /// See loose_leaves.hpp.
  bool takes_runs = false;
  /// All that has been gathered so far.
  Amount units = 0;
  std::size_t offers = 0;
};

/// `Lanes` is an array of one, which is nearly every request, or a vector.
template <typename Lanes>
class Walk {
 public:
  /// If there are several lanes, `lane_of_offer` gets each offer's.
  Walk(Search& s, Lanes& lanes, std::vector<std::size_t>& lane_of_offer)
      : s_(s),
        lanes_(lanes),
        lane_of_offer_(lane_of_offer),
        // On the empty machine a monotone plan only asks whether there is any way at all.
        stops_(s.stops_early || (s.vacancy.is_empty_machine() && s.plan.monotone)) {}

  void collect_offers(BranchId b) {
    const Lanes before = lanes_;
    for (Lane& lane : lanes_) {
      if (lane.is_settled || !lane.step->is_slot() || !holds_slot(s_, b, *lane.step)) continue;
      const std::size_t first = s_.offers.size();
      offer_slots(s_, b, *lane.step, lane.wanted);
      count_in(lane, first);
      lane.is_settled = true;
    }
    if (!is_done(before) && !gathers_directly(b)) try_children(b, before);
    for (std::size_t i = 0; i < lanes_.size(); ++i) lanes_[i].is_settled = before[i].is_settled;
  }

 private:
  /// Does so if no other children than those of the type that is looked for can offer anything.
  bool gathers_directly(BranchId b) {
    if (!s_.stops_early || lanes_.size() > 1) return false;
    Lane& lane = lanes_[0];
    const Branch& branch = s_.tree.branch(b);
    const bool has_only_leaves = branch.end_of_words_below == branch.end_word;
    if (s_.tree.groups(b).size() > 1 && !(lane.takes_runs && has_only_leaves)) return false;
    const Group* const group = s_.tree.group(b, lane.step->type);
    if (group == nullptr) return false;
    const std::size_t first = s_.offers.size();
    if (lane.takes_runs && group->plain) {
      offer_runs(s_, b, *group, *lane.step, lane.wanted);
    } else {
      gather(s_, b, *group, *lane.step, {lane.wanted});
    }
    count_in(lane, first);
    return true;
  }

  void try_children(BranchId b, const Lanes& before) {
    const Branch& branch = s_.tree.branch(b);
    const Merit node_score = s_.ranking.node_score(b);
    const std::size_t words = branch.end_word - branch.first_word;
    const auto word_at = [&](std::size_t i) {
      const WordId w = branch.first_word + i;
      return Part{s_.tree.word(w).all, w, s_.tree.word(w).upper};
    };
    const auto eligible = [&](const Part& part) { return worth_a_visit(part); };
    const auto visit = [&](Place place) {
      try_child(place, node_score, before);
      return !is_done(before);
    };
    if (s_.stops_early) {
      by_weight(s_, b, words, word_at, eligible, visit);
    } else {
      in_graph_order(words, word_at, eligible, visit);
    }
  }

  Mask worth_a_visit(const Part& part) {
    Mask candidates = s_.not_failed(part);
    if (candidates == 0) return 0;
    for (Mask leaves = candidates & ~s_.tree.word(part.word).branches; leaves != 0;) {
      const Run& run = s_.tree.run_at({part.word, lowest_bit(leaves)});
      if (lane_for(run.type) == nullptr) candidates &= ~run.mask;
      leaves &= ~run.mask;
    }
    const Mask closed = s_.vacancy.closed(part.word);
    s_.note_failed(part.word, candidates & closed);
    return candidates & ~closed;
  }

  void try_child(Place place, Merit node_score, const Lanes& before) {
    const std::size_t first = s_.offers.size();
    if (Lane* const lane = lane_for(s_.tree.run_at(place).type)) {
      if (!has_enough(*lane, before[lane - lanes_.data()]) &&
          !has(s_.vacancy.unmatchable(place.word, *lane->step), place.bit) &&
          make_offer(s_, place, *lane->step, node_score)) {
        count_in(*lane, first);
      }
      return;
    }
    ++s_.effort.preorder_visits;
    const BranchId child = s_.tree.branch_at(place);
    if (may_offer(child) && s_.may_pass(s_.tree.branch(child))) pass_through(child);
    if (s_.offers.size() > first) {
      ++s_.effort.postorder_visits;
    } else {
      s_.note_failed(place.word, only(place.bit));
    }
  }

  void pass_through(BranchId b) {
    if (!copies_runs_ || s_.tree.branch(b).type != kNode) return collect_offers(b);
    const std::uint32_t first = s_.mark().offers;
    if (copy_runs(s_, last_runs_, b)) return count_in(lanes_[0], first);
    collect_offers(b);
    last_runs_ = {b, first, s_.mark().offers};
  }

  bool may_offer(BranchId b) const {
    return std::ranges::any_of(lanes_, [&](const Lane& lane) {
      return !lane.is_settled && !s_.vacancy.lacks(b, lane.step->demands_from_above) &&
             may_arise_below(s_.tree, b, *lane.step) &&
             !s_.vacancy.is_booked_up(b, lane.step->demands_from_above);
    });
  }

  Lane* lane_for(TypeId type) {
    for (Lane& lane : lanes_) {
      if (lane.step->type == type) return &lane;
    }
    return nullptr;
  }

  void count_in(Lane& lane, std::size_t first_offer) {
    const std::span<const Offer> offers = std::span(s_.offers).subspan(first_offer);
    lane.units = saturating_add(lane.units, total_units(offers));
    lane.offers += offers.size();
    if (lanes_.size() > 1) lane_of_offer_.resize(s_.offers.size(), &lane - lanes_.data());
  }

  /// Each vertex gathers up to the full count by itself.
  bool has_enough(const Lane& lane, const Lane& before) const {
    return stops_ && lane.units - before.units >= lane.wanted &&
           lane.offers - before.offers >= s_.policy.sample;
  }

  bool is_done(const Lanes& before) const {
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      if (!lanes_[i].is_settled && !has_enough(lanes_[i], before[i])) return false;
    }
    return true;
  }

  Search& s_;
  Lanes& lanes_;
  std::vector<std::size_t>& lane_of_offer_;
  bool stops_;
  bool copies_runs_ = lanes_[0].takes_runs && s_.tentative.empty() && !holds_nodes(kNode, s_.tree);
  NodeRuns last_runs_;
};

Granted grant_several(Search& s, std::span<const Step> steps, std::span<const Count> counts) {
  const Search::Mark start = s.mark();
  std::vector<Lane> lanes;
  for (std::size_t i = 0; i < steps.size(); ++i) lanes.push_back({&steps[i], counts[i].max()});
  std::vector<std::size_t> lane_of_offer(start.offers);
  Walk(s, lanes, lane_of_offer).collect_offers(Tree::kTop);

  const Search::Mark gathered = s.mark();
  Merit merit = 0;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    const Search::Mark own = s.mark();
    for (std::size_t i = start.offers; i < gathered.offers; ++i) {
      if (lane_of_offer[i] == lane) s.offers.push_back(s.offers[i]);
    }
    const Granted granted = choose(s, own, counts[lane], false);
    if (!granted) {
      s.rewind(start);
      return std::nullopt;
    }
    merit += *granted;
  }
  s.picks.erase(s.picks.begin() + start.picks, s.picks.begin() + gathered.picks);
  s.offers.resize(start.offers);
  return merit;
}

}  // namespace

bool may_arise_below(const Tree& tree, BranchId b, const Step& step) {
  if (!step.is_slot()) return tree.has_below(b, step.type);
  const auto arises = [&](const Step& part) { return may_arise_below(tree, b, part); };
  return step.shapes.empty() ? std::ranges::all_of(step.with, arises)
                             : std::ranges::any_of(step.shapes, arises);
}

void gather_passing_through(Search& s, BranchId from, const Step& step, Amount wanted) {
  std::array<Lane, 1> lane{{{&step, wanted}}};
  std::vector<std::size_t> unused;
  Walk(s, lane, unused).collect_offers(from);
}

bool grant_loose_leaves(Search& s, const Step& step) {
  const Search::Mark start = s.mark();
  std::array<Lane, 1> lane{{{.step = &step, .wanted = step.count.max(), .takes_runs = true}}};
  std::vector<std::size_t> unused;
  Walk(s, lane, unused).collect_offers(Tree::kTop);
  return choose_among_runs(s, start, step);
}

Granted grant_from_root(Search& s, std::span<const Step> steps, std::span<const Count> counts) {
  if (steps.size() > 1) return grant_several(s, steps, counts);
  const Search::Mark start = s.mark();
  gather_passing_through(s, Tree::kTop, steps[0], counts[0].max());
  return choose(s, start, counts[0], false);
}

}  // namespace rq
