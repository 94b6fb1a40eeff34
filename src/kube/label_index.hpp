// Narrows which selectors may match which labels, so that not every pair need be tried. What is
// found is a superset: the caller still makes the test.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/sorting.hpp"
#include "kube/filter/node_affinity.hpp"

namespace rq::kube {

/// Up to so many selectors, trying each costs less than filing does.
inline constexpr std::size_t kFewSelectors = 32;

inline std::size_t hash_of_label(std::string_view label, std::string_view value) {
  const std::hash<std::string_view> hash;
  return 31 * hash(label) + hash(value);
}

/// Of the requirements that list a label's values, the one with the least filed under those. Null
/// if there is none.
template <class Filed>
const Requirement* narrowest_of(const Term& term, const Filed& filed) {
  const Requirement* narrowest = nullptr;
  std::size_t least = 0;
  for (const Requirement& requirement : term) {
    if (requirement.test != Requirement::Test::kIn) continue;
    std::size_t count = 0;
    for (const std::string& value : requirement.values) {
      const auto found = filed.find(hash_of_label(requirement.label, value));
      if (found != filed.end()) count += found->second.size();
    }
    if (narrowest != nullptr && count >= least) continue;
    narrowest = &requirement;
    least = count;
  }
  return narrowest;
}

/// Things that have a selector, each filed under one label that it requires.
template <class Item>
class BySelector {
 public:
  void add(const Term& required, Item item) {
    const std::size_t number = items_.size();
    items_.push_back(item);
    const Requirement* const one =
        number < kFewSelectors ? nullptr : narrowest_of(required, filed_);
    if (one == nullptr) return unfiled_.push_back(number);
    for (const std::string& value : one->values) {
      filed_[hash_of_label(one->label, value)].push_back(number);
    }
  }

  /// Visits those that may match the labels, in the order in which they were added.
  template <class Visit>
  void for_each_candidate(const Properties& labels, Visit visit) const {
    if (filed_.empty()) {
      for (const Item& item : items_) visit(item);
      return;
    }
    std::vector<std::size_t> numbers;
    for (const auto& [label, value] : labels) {
      const auto found = filed_.find(hash_of_label(label, value));
      if (found == filed_.end()) continue;
      numbers.insert(numbers.end(), found->second.begin(), found->second.end());
    }
    sort_without_repeats(numbers);
    auto next = numbers.begin();
    for (const std::size_t unfiled : unfiled_) {
      for (; next != numbers.end() && *next < unfiled; ++next) visit(items_[*next]);
      visit(items_[unfiled]);
    }
    for (; next != numbers.end(); ++next) visit(items_[*next]);
  }

 private:
  std::vector<Item> items_;
  /// These two have indices into those.
  std::vector<std::size_t> unfiled_;
  std::unordered_map<std::size_t, std::vector<std::size_t>> filed_;
};

/// Things that have labels, filed under each. Filing begins only after many searches.
template <class Item>
class ByLabels {
 public:
  void add(const Properties& labels, Item item) {
    if (!is_filing()) return;
    for (const auto& [label, value] : labels) filed_[hash_of_label(label, value)].insert(item);
  }
  void remove(const Properties& labels, Item item) {
    if (!is_filing()) return;
    for (const auto& [label, value] : labels) {
      const std::size_t hash = hash_of_label(label, value);
      filed_[hash].erase(item);
      if (filed_[hash].empty()) filed_.erase(hash);
    }
  }

  /// Those that may meet the term, sorted; or nothing, if all must be tried. When filing begins, it
  /// calls `add_all`, which must add everything anew.
  template <class AddAll>
  std::optional<std::vector<Item>> candidates(const Term& required, AddAll add_all) {
    if (required.empty()) return std::nullopt;
    if (!is_filing()) {
      ++searches_;
      if (!is_filing()) return std::nullopt;
      add_all();
    }
    const Requirement* const one = narrowest_of(required, filed_);
    if (one == nullptr) return std::nullopt;
    std::vector<Item> items;
    for (const std::string& value : one->values) {
      const auto found = filed_.find(hash_of_label(one->label, value));
      if (found == filed_.end()) continue;
      items.insert(items.end(), found->second.begin(), found->second.end());
    }
    sort_without_repeats(items);
    return items;
  }

 private:
  bool is_filing() const { return searches_ > kFewSelectors; }

  std::size_t searches_ = 0;
  std::unordered_map<std::size_t, std::unordered_set<Item>> filed_;
};

}  // namespace rq::kube
