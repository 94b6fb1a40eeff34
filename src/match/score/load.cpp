#include "match/score/load.hpp"

namespace rq {

NodeLoad::NodeLoad(const Search& s, BranchId node)
    : packs_(s.policy.load == Policy::Load::kPack), gauges_{{kCore}, {s.ranking.memory_type()}} {
  measure(s, s.tree.branch(node), false);
}

void NodeLoad::measure(const Search& s, const Branch& branch, bool closed) {
  for (WordId w = branch.first_word; w < branch.end_word; ++w) {
    const Word& word = s.tree.word(w);
    const Mask taken = closed ? kAllBits : s.vacancy.taken_at_start(w);
    for (const Run& run : s.tree.runs(w)) {
      for (Gauge& gauge : gauges_) {
        if (gauge.type != run.type) continue;
        gauge.total += run.size * count_bits(run.mask);
        gauge.used += run.size * count_bits(run.mask & taken);
        for (const unsigned bit : Bits{run.mask & word.divisible & ~taken}) {
          gauge.used += std::min(s.vacancy.shared_out_at_start({w, bit}), run.size);
        }
      }
    }
    for (const unsigned bit : Bits{word.branches}) {
      measure(s, s.tree.branch(s.tree.branch_at({w, bit})), has(taken, bit));
    }
  }
}

Merit NodeLoad::merit(std::span<const Demand> demands, Amount times) const {
  constexpr int kFractionBits = 30;
  constexpr int kIdBits = 66;
  Merit sum = 0;
  int gauges = 0;
  for (const Gauge& gauge : gauges_) {
    if (gauge.total == 0) continue;
    const auto demand = std::ranges::find(demands, gauge.type, &Demand::type);
    const Amount more = demand == demands.end() ? 0 : saturating_multiply(demand->units, times);
    const Amount used = std::min(saturating_add(gauge.used, more), gauge.total);
    sum += (Merit{used} << kFractionBits) / gauge.total;
    ++gauges;
  }
  const Merit load = (gauges == 1 ? 2 * sum : sum) << kIdBits;
  return packs_ ? load : -load;
}

}  // namespace rq
