#include "match/score/ranking.hpp"

#include <algorithm>

namespace rq {

std::span<const Place> Ranking::best_first(const Group& group) {
  std::vector<Place>& order = orders_[&group];
  if (!order.empty()) return order;

  std::vector<std::pair<Merit, Place>> ranked;
  for (const Part& part : tree_.parts(group)) {
    for (const unsigned bit : Bits{part.mask}) {
      ranked.emplace_back(-merit({part.word, bit}, 0), Place{part.word, bit});
    }
  }
  std::ranges::sort(ranked);
  order.reserve(ranked.size());
  for (const auto& child : ranked) order.push_back(child.second);
  return order;
}

Place Ranking::best_of(const Group& group) {
  if (!in_bit_order(group)) return best_first(group).front();
  const std::span<const Part> parts = tree_.parts(group);
  if (policy_.highest_first) return {parts.back().word, highest_bit(parts.back().mask)};
  return {parts.front().word, lowest_bit(parts.front().mask)};
}

Merit Ranking::performance_score(Place place) const {
  constexpr std::int64_t kWorstClass = 9999;
  const Properties& properties = tree_.graph().properties(tree_.vertex_at(place));
  const auto property = properties.find("perf_class");
  const auto value = property == properties.end() ? std::nullopt : parse_integer(property->second);
  return 1 + (value && *value >= 0 && *value <= kWorstClass ? *value : kWorstClass);
}

}  // namespace rq
