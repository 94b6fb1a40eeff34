// Best-first search (branch and bound) over the places where a top entry's offers arise.
#include "match/score/load.hpp"
#include "match/search/drawing.hpp"
#include "match/search/from_root.hpp"
#include "match/search/like_entries.hpp"
#include "match/search/slots.hpp"

namespace rq {
namespace {

/// Ranked by load, nodes have no order among their siblings, so each competes by itself.
bool nodes_are_sources(const Search& s, const Step& step) {
  return s.policy.by_load() && step.type == kNode && s.tree.facts(kNode).leaves == 0;
}

/// As Branch::types_below: what must lie below a branch for the step to arise there.
Mask types_needed(const Step& step) {
  if (!step.is_slot()) return only(step.type % 64);
  Mask types = 0;
  for (const Step& member : step.with) types |= types_needed(member);
  return types;
}

class SourceFinder {
 public:
  SourceFinder(Search& s, const Step& top, const Step& step)
      : s_(s), top_(top), step_(step), types_needed_(types_needed(step)) {}

  /// One member of each family speaks for all.
  std::vector<SourceFamily> find() && {
    const std::span<const EquivalenceClasses::Family> families = s_.classes->families();
    std::vector<char> is_passed_through(families.size());
    for (FamilyId f = 0; f < families.size(); ++f) {
      if (f > 0 && is_passed_through[families[f].parent] == 0) continue;
      const BranchId b = s_.classes->at(families[f].first);
      if (f > 0 && !is_worth_a_visit(s_.tree.branch(b))) continue;
      is_passed_through[f] = visit(f, b) ? 1 : 0;
    }
    return std::move(sources_);
  }

 private:
  /// Returns whether offers may also arise further down.
  bool visit(FamilyId family, BranchId b) {
    if (step_.is_slot()) {
      if (!holds_slot(s_, b, step_)) return true;
      sources_.push_back(bound_for_slots(family, b));
      return false;
    }
    if (nodes_are_sources(s_, step_)) {
      if (s_.tree.branch(b).type != kNode) return true;
      sources_.push_back({family});
      return false;
    }
    if (const Group* const group = s_.tree.group(b, step_.type)) {
      sources_.push_back(s_.policy.by_load() ? SourceFamily{family}
                                             : SourceFamily{family, best_merit_in(*group), 1});
    }
    return true;
  }

  Merit best_merit_in(const Group& group) const {
    return s_.ranking.merit(s_.ranking.best_of(group), 0);
  }

  bool is_worth_a_visit(const Branch& branch) const {
    if (branch.type == kNode && nodes_are_sources(s_, step_)) return true;
    return (branch.types_below & types_needed_) == types_needed_ && !is_matched(branch.type);
  }

  /// A vertex of a top entry's type is not passed through.
  bool is_matched(TypeId type) const {
    if (top_.with_competes) return type == step_.type;
    return std::ranges::any_of(top_.with, [&](const Step& step) { return step.type == type; });
  }

  /// Exact on the empty machine where ids are consecutive.
  SourceFamily bound_for_slots(FamilyId family, BranchId holder) const {
    if (!step_.shapes.empty() || step_.with_competes || s_.policy.by_load()) return {family};
    // There a bound would be taken to mean that a holder's first slot is its best.
    if (!s_.ranking.by_id() && (top_.with_competes || s_.plan.draws)) return {family};
    SourceFamily bound{family, s_.ranking.merit_of_score(1), 0};
    for (const Step& member : step_.with) {
      const Group* const group = s_.tree.group(holder, member.type);
      if (group == nullptr || !member.count.is_fixed() || !member.scales.empty()) return {family};
      if (!group->even && !member.is_divisible) return {family};
      // Of divisible pools, only a bundle's first one scores.
      const Amount offers =
          member.is_divisible
              ? 1
              : std::min<Amount>(divide_rounding_up(member.count.min(), group->size), group->count);
      bound.base += offers * best_merit_in(*group);
      if (s_.ranking.in_bit_order(*group)) bound.base -= offers * (offers - 1) / 2;
      bound.vertices += offers;
    }
    return bound;
  }

  Search& s_;
  const Step& top_;
  const Step& step_;
  Mask types_needed_;
  std::vector<SourceFamily> sources_;
};

/// Where the offers for one of the top's entries arise, and how good they can be.
std::vector<SourceFamily> find_sources(Search& s, const Step& top, const Step& step) {
  return SourceFinder(s, top, step).find();
}

/// The best offers so far that cover the count, on top of the stack: in rank order for as long as
/// they come so, and after that as a heap with the worst first.
class Shortlist {
 public:
  /// Offers of less than the `least` merit are left out.
  Shortlist(Search& s, Amount wanted, Amount most_granted, Merit least)
      : s_(s), start_(s.mark()), wanted_(wanted), most_granted_(most_granted), least_(least) {}

  Amount wanted() const { return wanted_; }
  bool is_full() const { return units_ >= wanted_; }
  bool takes_all() const { return !is_full() && least_ == kNoOffer; }
  /// Less than that if some offers may fail to draw.
  Amount most_granted() const { return most_granted_; }

  /// Whether an offer of that merit, arising no sooner than `from`, would get in.
  bool could_admit(Merit merit, Place from) const {
    if (units_ < wanted_) return merit >= least_;
    return merit > worst().merit || (merit == worst().merit &&
                                     (from.word == kNone || s_.tree.precedes(from, worst().place)));
  }

  /// Considers the offers that were pushed since the last call.
  void admit_new() {
    const auto first = s_.offers.begin() + start_.offers;
    for (auto next = first + size_; next != s_.offers.end(); ++next) {
      if (is_full() ? !better(*next, worst()) : next->merit < least_) continue;
      is_ranked_ = is_ranked_ && (size_ == 0 || !better(*next, worst()));
      units_ = saturating_add(units_, next->units);
      first[size_++] = *next;
      if (units_ >= wanted_ && !is_ranked_) drop_surplus();
    }
    s_.offers.erase(first + size_, s_.offers.end());
  }

  /// Drops the offers whose draws do not fit beside better ones'. Returns whether those that are
  /// left settle the matter: they are enough for `count`, or there are no more to be had.
  bool keep_drawable(const Count& count) {
    std::ranges::sort(s_.offers_since(start_), by_rank());
    const std::span<Offer> kept =
        keep_those_that_can_draw(s_, s_.offers_since(start_), count.max());
    s_.offers.resize(start_.offers + kept.size());
    is_ranked_ = true;
    return units_ < wanted_ || total_units(kept) >= count.max();
  }

  Granted grant(const Count& count) {
    const std::span<Offer> offers = s_.offers_since(start_);
    if (!is_ranked_ && count.largest_within(units_) != units_) std::ranges::sort(offers, by_rank());
    return choose(s_, start_, count, true);
  }

 private:
  /// For when there is enough, or the offers are in order.
  const Offer& worst() const { return s_.offers[start_.offers + (is_ranked_ ? size_ - 1 : 0)]; }

  void drop_surplus() {
    const auto first = s_.offers.begin() + start_.offers;
    if (std::exchange(is_heap_, true)) {
      std::push_heap(first, first + size_, by_rank());
    } else {
      std::make_heap(first, first + size_, by_rank());
    }
    while (units_ - first->units >= wanted_) {
      units_ -= first->units;
      std::pop_heap(first, first + size_--, by_rank());
    }
  }

  /// Ties go to the offer that a walk in graph order meets first; one holder's slots are in the
  /// order of their picks.
  bool better(const Offer& a, const Offer& b) const {
    if (a.merit != b.merit) return a.merit > b.merit;
    return a.place == b.place ? a.first_pick < b.first_pick : s_.tree.precedes(a.place, b.place);
  }
  struct ByRank {
    const Shortlist* list;
    bool operator()(const Offer& a, const Offer& b) const { return list->better(a, b); }
  };
  ByRank by_rank() const { return {this}; }

  Search& s_;
  Search::Mark start_;
  Amount wanted_;
  Amount most_granted_;
  Merit least_;
  Amount units_ = 0;
  std::size_t size_ = 0;
  bool is_ranked_ = true;
  bool is_heap_ = false;
};

enum class Way { kOpen, kClosed, kBusy };

Way way_to(const Search& s, BranchId b) {
  for (; b != Tree::kTop; b = s.tree.branch(b).parent) {
    const Branch& branch = s.tree.branch(b);
    ++s.effort.preorder_visits;
    if (has(s.vacancy.closed(branch.place.word), branch.place.bit)) return Way::kClosed;
    if (!s.may_pass(branch)) return Way::kBusy;
  }
  return Way::kOpen;
}

/// Whether what the request has taken so far makes no difference to a source's offers.
bool is_as_in_ledger(const Search& s, BranchId source) {
  const BranchId node = s.tree.branch(source).node;
  return s.tentative.empty() || !s.tentative.bears_on(node == kNone ? source : node);
}

/// Above nodes a slot's merit is a sum, which a booking can raise by changing how many it has.
bool may_improve(const Search& s, BranchId source, const Step& step) {
  return step.is_slot() && s.tree.branch(source).node == kNone &&
         !std::ranges::all_of(step.with, [&](const Step& member) {
           return member.count.is_fixed() && s.tree.facts(member.type).all_groups_even;
         });
}

/// For a source whose later offers are no better than its earlier ones. It may have thousands, so
/// they are made in batches that double while the last could still be admitted.
template <typename MakeOffers>
void offer_in_batches(Search& s, const Shortlist& shortlist, Amount most, MakeOffers make_offers) {
  const Search::Mark start = s.mark();
  for (Amount batch = shortlist.takes_all() ? most : 2;; batch = saturating_multiply(batch, 2)) {
    make_offers(std::min(batch, most));
    const std::span<const Offer> offers = s.offers_since(start);
    if (batch >= most || total_units(offers) < batch ||
        !shortlist.could_admit(offers.back().merit, offers.back().place)) {
      return;
    }
    s.rewind(start);
  }
}

/// Pushes a source's best offers, and returns its new bound. With `is_exact` the bound is dropped
/// at any change there, and so need not allow for bookings.
Merit visit_source(Search& s, BranchId source, const Step& step, const Shortlist& shortlist,
                   Merit bound, bool is_exact) {
  if (source != Tree::kTop && s.vacancy.lacks(source, step.demands)) {
    return kNoOffer;
  }
  // A node's load alone says how good its best slot would be, and costs less than the slot.
  if (const Branch& branch = s.tree.branch(source); bound == kMostMerit && shortlist.is_full() &&
                                                    s.policy.by_load() && step.is_slot() &&
                                                    branch.node != kNone) {
    const Merit merit = NodeLoad(s, branch.node).merit(step.demands, 1);
    if (!shortlist.could_admit(merit, branch.place)) return merit;
  }
  const Way way = way_to(s, source);
  // What makes a vertex above busy may be released without a trace at this source.
  if (way != Way::kOpen) return way == Way::kClosed ? kNoOffer : bound;

  const Search::Mark start = s.mark();
  const bool offers_decline =
      s.plan.monotone &&
      (s.policy.by_load() ? s.tree.branch(source).node != kNone : !is_exact && bound != kMostMerit);
  if (step.is_slot() && offers_decline) {
    offer_in_batches(s, shortlist, shortlist.most_granted(),
                     [&](Amount slots) { offer_slots(s, source, step, slots); });
  } else if (step.is_slot()) {
    offer_slots(s, source, step, shortlist.most_granted());
  } else if (nodes_are_sources(s, step)) {
    const Place node = s.tree.branch(source).place;
    if (!has(s.vacancy.unmatchable(node.word, step), node.bit)) make_offer(s, node, step, 0);
  } else {
    offer_in_batches(s, shortlist, shortlist.wanted(), [&](Amount units) {
      gather(s, source, *s.tree.group(source, step.type), step, {units, 1, true});
    });
  }
  const std::span<const Offer> offers = s.offers_since(start);
  if (offers.empty()) return kNoOffer;
  ++s.effort.postorder_visits;
  if (is_exact || (s.policy.by_load() && !may_improve(s, source, step))) {
    return std::ranges::max(offers, {}, &Offer::merit).merit;
  }
  // Where there was no bound to begin with, a booking can leave a better slot behind.
  return bound == kMostMerit ? bound : offers.front().merit;
}

/// Ids below nodes repeat, so that many sources tie and each gives only its best offer. Taking just
/// those first spares making the others, only to drop them again.
bool may_tie_for_best(const Search& s, const Step& step, const Count& count) {
  return count.is_fixed() && count.max() > 2 && step.type != kNode && !s.plan.draws &&
         s.ranking.by_id() && !s.ranking.scores_nodes() && !s.policy.by_load();
}

Bounds make_bounds(Search& s, const Step& top, const Step& step) {
  using enum Bounds::Lasting;
  std::vector<SourceFamily> families = find_sources(s, top, step);
  if (s.plan.draws) {
    return {std::move(families), s.plan.offers_are_monotone ? kUntilRelease : kNotAtAll};
  }
  const bool first_offers_are_best =
      (s.ranking.by_id() || !step.is_slot()) &&
      std::ranges::count(families, kMostMerit, &SourceFamily::base) == 0;
  const bool falls = s.plan.entries_are_monotone &&
                     (top.with_competes || s.policy.by_load() || first_offers_are_best);
  if (falls) {
    return {std::move(families),
            s.policy.load == Policy::Load::kPack ? kUntilChange : kUntilRelease};
  }
  // What one entry takes is a change for the next, and is in no log.
  return {std::move(families), top.with_competes ? kNotAtAll : kUntilChangeInOneWindow};
}

}  // namespace

Granted grant_best_first(Search& s, const Step& top, const Step& step, const Count& count) {
  const std::size_t entry = step.first_alike != kNone ? step.first_alike : &step - top.with.data();
  std::optional<Bounds>& bounds = s.cache.bounds(entry);
  if (!bounds) bounds.emplace(make_bounds(s, top, step));
  const bool learns = s.vacancy.starts_now() && bounds->lasting() != Bounds::Lasting::kNotAtAll;
  const bool is_exact = bounds->lasting() == Bounds::Lasting::kUntilChangeInOneWindow;
  Frontier& kept =
      learns ? bounds->learning(*s.classes, s.ledger, s.vacancy.window(), s.policy.by_load())
             : bounds->on_any_machine(*s.classes);
  Lessons* const lessons = s.memory.lessons;
  Frontier& frontier = lessons != nullptr ? lessons->frontier(s, kept) : kept;
  if (learns && lessons == nullptr) raise_packed_nodes(s, frontier, 0);

  const auto shortlist_of = [&](Amount wanted, Merit least) {
    Shortlist shortlist(s, wanted, count.max(), least);
    while (true) {
      const auto [bound, order, source] = frontier.best();
      if (bound == kNoOffer || !shortlist.could_admit(bound, s.tree.branch(source).place)) break;
      const Merit new_bound = visit_source(s, source, step, shortlist, bound, is_exact);
      shortlist.admit_new();
      const bool is_sure =
          !s.effort.gave_up && (lessons != nullptr || (learns && is_as_in_ledger(s, source)));
      frontier.take_best(is_sure ? new_bound : bound);
    }
    frontier.put_back();
    return shortlist;
  };

  const Search::Mark start = s.mark();
  if (may_tie_for_best(s, step, count) && frontier.best().bound != kMostMerit) {
    Shortlist best = shortlist_of(count.max(), frontier.best().bound);
    if (best.is_full()) return best.grant(count);
    s.rewind(start);
  }
  // Offers that hang from one feed compete for it, so more than the count may have to be tried.
  for (Amount wanted = count.max();; wanted = saturating_multiply(wanted, 2)) {
    Shortlist shortlist = shortlist_of(wanted, kNoOffer);
    if (!s.plan.draws || shortlist.keep_drawable(count)) return shortlist.grant(count);
    s.rewind(start);
  }
}

}  // namespace rq
