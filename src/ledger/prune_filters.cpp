#include "ledger/prune_filters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/split.hpp"

namespace rq {

std::vector<FilterRule> parse_filter_rules(std::string_view text, Graph& graph) {
  std::vector<FilterRule> rules;
  for (const std::string_view rule : split(text, ", ")) {
    const std::vector<std::string_view> sides = split(rule, ":");
    if (sides.size() != 2) {
      throw Error(fmt::format("the prune filter '{}' is not HIGH:LOW, such as ALL:core", rule));
    }
    const auto high = sides[0] == "ALL" ? std::nullopt : std::optional(graph.add_type(sides[0]));
    rules.push_back({high, graph.add_type(sides[1])});
  }
  if (rules.empty()) return {{std::nullopt, kCore}, {std::nullopt, kNode}};
  return rules;
}

PruneFilters::PruneFilters(const Tree& tree, std::span<const FilterRule> rules)
    : tree_(&tree),
      columns_(tree.graph().type_count(), kNone),
      tracked_(columns_.size()),
      total_(columns_.size()),
      used_(columns_.size()) {
  for (const FilterRule& rule : rules) {
    if (columns_[rule.low] == kNone) columns_[rule.low] = width_++;
  }
  is_tracked_.resize(columns_.size() * width_);
  for (TypeId type = 0; type < columns_.size(); ++type) {
    std::vector<TypeId> own;
    std::vector<TypeId> common;
    for (const FilterRule& rule : rules) {
      if (rule.high == type) own.push_back(rule.low);
      if (!rule.high && rule.low != type) common.push_back(rule.low);
    }
    track(type, std::move(own));
    track(type, std::move(common));
  }

  free_.resize(tree.branch_count() * width_);
  for (WordId w = 0; w < tree.word_count(); ++w) {
    for (const Run& run : tree.runs(w)) {
      const Amount units = saturating_multiply(run.size, count_bits(run.mask));
      total_[run.type] = saturating_add(total_[run.type], units);
      if (total_[run.type] == kUnbounded) {
        throw Error(fmt::format("the sizes of all '{}' pools add up to more than 64 bits hold",
                                tree.graph().type_name(run.type)));
      }
      adjust(tree.word(w).parent, run.type, units);
    }
  }
  for (const auto& [vertex, places] : tree.repeats()) {
    const Kind& kind = tree.graph().kind(vertex);
    total_[kind.type] -= kind.size * static_cast<Amount>(places.size() - 1);
  }
}

void PruneFilters::track(TypeId branch_type, std::vector<TypeId> types) {
  std::ranges::sort(types);
  for (const TypeId type : types) {
    char& is_tracked = is_tracked_[branch_type * width_ + columns_[type]];
    if (is_tracked == 0) tracked_[branch_type].push_back(type);
    is_tracked = 1;
  }
}

}  // namespace rq
