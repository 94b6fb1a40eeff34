#include "sched/quota/holdings.hpp"

namespace rq {

std::vector<Amount> units_taken(const Tree& tree, const Placement& placement) {
  std::vector<Amount> units(tree.graph().type_count());
  const auto count = [&](WordId word, Mask mask) {
    while (mask != 0) {
      const Run& run = tree.run_at({word, lowest_bit(mask)});
      const Amount taken = saturating_multiply(run.size, count_bits(mask & run.mask));
      units[run.type] = saturating_add(units[run.type], taken);
      mask &= ~run.mask;
    }
  };
  for_each_closed(tree, placement, count);
  for (const Cut& cut : placement.cuts) {
    if (!cut.covered) count(cut.word, cut.shown & ~cut.exclusive & tree.word(cut.word).branches);
  }
  for (const Share& share : placement.shares) {
    if (placement.cut_in(share.place.word)->covered) continue;
    Amount& total = units[tree.run_at(share.place).type];
    total = saturating_add(total, share.amount);
  }
  return units;
}

}  // namespace rq
