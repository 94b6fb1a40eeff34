// Mixes the alternative shapes of a slot, for the flexible traverser.
#include "match/search/look_through.hpp"
#include "match/search/slots.hpp"

namespace rq {
namespace {

/// Units by type, in the order of Packer::types_.
using Stock = std::vector<Amount>;

class Packer {
 public:
  Packer(Search& s, BranchId holder, const Step& slot) : effort_(s.effort) {
    for (const Step& shape : slot.shapes) {
      Stock& need = needs_.emplace_back();
      for (const Wanted& member : wanted_by(s, holder, shape)) {
        const std::size_t column = column_of(member.step->type);
        const Amount offered = units_offered(s, holder, *member.step);
        const Amount units = whole_pools(s, holder, member);
        stock_[column] = std::max(stock_[column], offered);
        need.resize(stock_.size());
        need[column] =
            saturating_add(need[column], units == 0 || units > offered ? kUnbounded : units);
      }
    }
    for (Stock& need : needs_) need.resize(stock_.size());
  }

  /// A policy that stops early gathers only what the hungriest shape needs for so many slots.
  void gather_only_for(Amount slots) {
    for (std::size_t i = 0; i < stock_.size(); ++i) {
      Amount most = 0;
      for (const Stock& need : needs_) most = std::max(most, need[i]);
      stock_[i] = std::min(stock_[i], saturating_multiply(most, slots));
    }
  }

  /// How many slots of each shape.
  std::vector<Amount> pack() {
    Stock left = stock_;
    std::vector<Amount> mix;
    for (std::size_t shape = 0; shape < needs_.size(); ++shape) {
      mix.push_back(best_from(shape, left).of_this_shape);
      left = after(left, shape, mix.back());
    }
    return mix;
  }

 private:
  struct Best {
    Amount slots = -1;
    Amount of_this_shape = 0;
  };

  std::size_t column_of(TypeId type) {
    const std::size_t column = std::ranges::find(types_, type) - types_.begin();
    if (column == types_.size()) types_.push_back(type);
    stock_.resize(types_.size());
    return column;
  }

  static Amount whole_pools(const Search& s, BranchId holder, const Wanted& member) {
    const Group* const group = s.tree.group(holder, member.step->type);
    if (group == nullptr || !group->even || s.tree.facts(group->type).any_divisible) {
      return member.units;
    }
    return round_up_to(member.units, group->size);
  }

  Amount most_of(std::size_t shape, const Stock& left) const {
    Amount most = kMaxSlotsFromOnePool;
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (needs_[shape][i] > 0) most = std::min(most, left[i] / needs_[shape][i]);
    }
    return most;
  }

  Stock after(Stock left, std::size_t shape, Amount slots) const {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] -= slots * needs_[shape][i];
    return left;
  }

  Best best_from(std::size_t shape, const Stock& left) {
    constexpr std::size_t kMaxTries = 100'000;
    const Amount most = most_of(shape, left);
    if (shape + 1 == needs_.size()) return {most, most};
    Best& best = known_[{shape, left}];
    if (best.slots >= 0) return best;
    for (Amount slots = most; slots >= 0; --slots) {
      const Amount total = slots + best_from(shape + 1, after(left, shape, slots)).slots;
      if (total > best.slots) best = {total, slots};
      if (slots > 0 && ++tries_ > kMaxTries) {
        effort_.gave_up = true;
        break;
      }
    }
    return best;
  }

  Effort& effort_;
  std::vector<TypeId> types_;
  Stock stock_;
  std::vector<Stock> needs_;
  std::map<std::pair<std::size_t, Stock>, Best> known_;
  std::size_t tries_ = 0;
};

}  // namespace

void offer_mixed_slots(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  Packer packer(s, holder, slot);
  if (s.stops_early) packer.gather_only_for(wanted);
  const std::vector<Amount> mix = packer.pack();
  const Tentative::Scope scope(s.tentative);
  for (std::size_t shape = 0; shape < mix.size(); ++shape) {
    if (mix[shape] == 0) continue;
    const Search::Mark start = s.mark();
    offer_slots(s, holder, slot.shapes[shape], mix[shape]);
    if (s.offers.size() - start.offers > static_cast<std::size_t>(mix[shape])) {
      s.offers.resize(start.offers + mix[shape]);
      s.picks.resize(s.offers.back().end_pick);
    }
    s.tentative.take(s.picks_since(start));
  }
}

}  // namespace rq
