// Finds the top entries for which a vertex offers the same.
#include <algorithm>
#include <map>

#include "match/plan/analysis.hpp"

namespace rq {
namespace {

/// Appends all that the step's offers depend on. Returns false if numbers cannot say it.
bool describe(const Step& step, std::vector<Amount>& terms) {
  terms.insert(terms.end(), {static_cast<Amount>(step.role), step.type, step.exclusive, step.whole,
                             step.on_one_node, std::ssize(step.with)});
  return !step.ids && step.scales.empty() && !step.rejections && step.shapes.empty() &&
         std::ranges::all_of(step.with, [&](const Step& below) {
           terms.push_back(below.count.min());
           return below.count.is_fixed() && !below.is_optional && describe(below, terms);
         });
}

}  // namespace

void find_like_entries(Step& top) {
  // Fewer gain more from what each has learnt by itself in earlier searches.
  constexpr std::size_t kLeast = 4;
  if (top.with.size() < kLeast) return;
  std::map<std::vector<Amount>, std::vector<std::uint32_t>> by_terms;
  for (std::uint32_t i = 0; i < top.with.size(); ++i) {
    if (std::vector<Amount> terms; describe(top.with[i], terms)) by_terms[terms].push_back(i);
  }
  for (const auto& [terms, alike] : by_terms) {
    if (alike.size() < kLeast) continue;
    for (const std::uint32_t i : alike) top.with[i].first_alike = alike.front();
  }
}

}  // namespace rq
