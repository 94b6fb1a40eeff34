#include "match/search/counting.hpp"

#include "match/search/from_root.hpp"
#include "match/search/slots.hpp"
#include "match/search/twins.hpp"

namespace rq {
namespace {

/// So that the counts of a whole machine add up within 64 bits.
constexpr Amount kMostCounted = Amount{1} << 30;

/// Whether a branch that is passed through must be searched as a whole.
bool has_own_offers(const Search& s, BranchId b, const Step& step) {
  if (s.tree.branch(b).type == kNode) return true;
  return step.is_slot()
             ? holds_slot(s, b, step)
             : s.tree.facts(step.type).leaves > 0 && s.tree.group(b, step.type) != nullptr;
}

Amount count_below(Search& s, BranchId b, const Step& step);

void count_anew(Search& s, WordId w, const Step& step, OfferCounts::OfWord& counts) {
  const Search::Mark start = s.mark();
  const Mask closed = s.vacancy.closed(w);
  const Mask unmatchable = s.vacancy.unmatchable(w, step);
  OfferMaker maker(s, step, 0);
  for (const unsigned bit : Bits{s.tree.word(w).branches & ~counts.known}) {
    const BranchId b = s.tree.branch_at({w, bit});
    Amount units = 0;
    if (s.tree.branch(b).type == step.type) {
      if (!has(unmatchable, bit) && maker.offer({w, bit})) units = s.offers.back().units;
    } else if (!has(closed, bit) && may_arise_below(s.tree, b, step) &&
               s.may_pass(s.tree.branch(b))) {
      ++s.effort.preorder_visits;
      units = count_below(s, b, step);
    }
    counts.set(bit, std::min(units, kMostCounted));
  }
  s.rewind(start);
}

Amount count_below(Search& s, BranchId b, const Step& step) {
  Amount total = 0;
  if (has_own_offers(s, b, step)) {
    const Search::Mark start = s.mark();
    gather_passing_through(s, b, step, step.count.min());
    total = total_units(s.offers_since(start));
    s.rewind(start);
    return total;
  }
  for (WordId w = s.tree.branch(b).first_word; w < s.tree.branch(b).end_word; ++w) {
    const Word& word = s.tree.word(w);
    if (word.upper == kNone) continue;
    OfferCounts::OfWord& counts = s.cache.counts().in(word.upper);
    if ((word.branches & ~counts.known) != 0) count_anew(s, w, step, counts);
    total += counts.total;
  }
  return total;
}

}  // namespace

Amount count_lack_beside(Search& s, std::span<const BranchId> nodes) {
  const Step& step = s.plan.top.with.front();
  gather_passing_through(s, Tree::kTop, step, step.count.min());
  Amount lack = step.count.min();
  if (total_units(s.offers) >= lack) return 0;
  for (const Offer& offer : s.offers) {
    const BranchId within = s.tree.is_branch(offer.place) ? s.tree.branch_at(offer.place)
                                                          : s.tree.parent_of(offer.place);
    if (!std::ranges::binary_search(nodes, s.tree.branch(within).node)) lack -= offer.units;
  }
  return lack;
}

bool is_countable(const Plan& plan, const Tree& tree) {
  if (!plan.monotone || plan.top.with.size() != 1 || !tree.repeats().empty()) return false;
  const Step& step = plan.top.with.front();
  return !step.is_optional && step.count.min() <= kMostCounted;
}

Amount count_offers(Search& s) {
  s.cache.counts().prepare(s.ledger, s.vacancy.window());
  return count_below(s, Tree::kTop, s.plan.top.with.front());
}

}  // namespace rq
