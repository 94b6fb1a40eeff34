#include "match/plan/units.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"

namespace rq {
namespace {

/// Each allowed count is converted and rounded up by itself.
Count convert(const Count& count, std::string_view from, std::string_view to) {
  const auto converted = [&](Amount n) { return convert_units(n, from, to).value_or(n); };
  if (from == to) return count;
  if (count.is_fixed()) return Count(converted(count.min()));

  // A long series is an additive one. Its counts are listed no further than any pool could go.
  constexpr int kMaxListed = 4096;
  std::vector<Amount> listed;
  for (Amount n = count.max(); n > 0 && listed.size() <= kMaxListed;) {
    listed.push_back(converted(n));
    n = count.largest_within(n - 1);
  }
  if (listed.size() > kMaxListed) {
    const Amount below_max = count.largest_within(count.max() - 1);
    const Amount stride = count.max() - below_max;
    const Amount max = count.max() == kUnbounded ? kUnbounded : converted(count.max());
    return Count::series(converted(count.min()), max, '+', converted(stride));
  }
  Idset counts;
  for (; !listed.empty(); listed.pop_back()) counts.insert(listed.back());
  return Count::one_of(counts);
}

}  // namespace

void set_count_and_unit(Step& step, const Entry& entry, const Graph& graph, std::string_view source,
                        Warnings& warnings) {
  step.count = entry.count;
  const Kind* first = nullptr;
  bool units_differ = false;
  for (const Kind& kind : graph.kinds()) {
    if (kind.type != step.type) continue;
    if (first == nullptr) first = &kind;
    units_differ |= kind.unit != first->unit;
    if (entry.unit.empty()) break;
    if (kind.unit.empty() && kind.size > 1) {
      warnings.push_back(
          Error::located(source, entry.line,
                         fmt::format("the machine's '{}' has no unit, so it is taken to be in {}",
                                     entry.type, entry.unit)));
      return;
    }
    if (!convert_units(1, entry.unit, kind.unit)) {
      throw Error(
          source, entry.line,
          fmt::format("cannot convert {} to the unit of the machine's '{}', which {}", entry.unit,
                      entry.type, kind.unit.empty() ? "has none" : "is " + kind.unit));
    }
  }
  if (first == nullptr) return;

  step.unit = units_differ ? base_unit(entry.unit) : first->unit;
  if (entry.unit.empty()) return;
  step.count = convert(entry.count, entry.unit, step.unit);
  if (!units_differ) return;
  for (const Kind& kind : graph.kinds()) {
    step.scales.push_back(convert_units(1, kind.unit, step.unit).value_or(1));
  }
}

}  // namespace rq
