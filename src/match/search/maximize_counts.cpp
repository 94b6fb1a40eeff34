#include "match/search/maximize_counts.hpp"

namespace rq {

bool maximize_counts(Search& s, std::span<Count* const> ranges,
                     const std::function<bool()>& place) {
  const Search::Mark start = s.mark();
  const auto fits = [&] {
    const bool placed = place();
    s.rewind(start);
    return placed;
  };

  std::vector<Count> allowed;
  for (Count* range : ranges) {
    allowed.push_back(*range);
    *range = Count(range->min());
  }
  if (!fits()) return false;

  for (std::size_t i = 0; i < ranges.size(); ++i) {
    // Doubling until a count fails, and bisecting after that, copes with a range that has no end.
    Amount good = allowed[i].min();
    Amount limit = allowed[i].max();
    while (allowed[i].largest_within(limit) > allowed[i].largest_within(good)) {
      const Amount next = good + std::min(good, divide_rounding_up(limit - good, 2));
      *ranges[i] = Count(allowed[i].largest_within(next));
      if (ranges[i]->min() <= good || fits()) {
        good = next;
      } else {
        limit = ranges[i]->min() - 1;
      }
    }
    *ranges[i] = Count(allowed[i].largest_within(good));
  }
  return place();
}

void add_ranges_of(std::vector<Step>& steps, std::vector<Count*>& ranges) {
  for (Step& step : steps) {
    if (!step.count.is_fixed()) ranges.push_back(&step.count);
  }
}

}  // namespace rq
