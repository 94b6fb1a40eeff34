#include "match/plan/detours.hpp"

#include <algorithm>
#include <set>

namespace rq {
namespace {

/// The first entry below the step, slots aside, for which `test` holds.
template <typename Test>
const Step* find_entry(const Step& parent, const Test& test) {
  for (const std::vector<Step>* steps : {&parent.with, &parent.shapes}) {
    for (const Step& step : *steps) {
      const Step* const found = step.is_slot() ? find_entry(step, test)
                                : test(step)   ? &step
                                               : nullptr;
      if (found != nullptr) return found;
    }
  }
  return nullptr;
}

/// The step that the search is at when it reaches the place, or null if it never does.
const Step* step_at(const Step& top, const Tree& tree, Place place) {
  const BranchId parent = tree.parent_of(place);
  const Step* const above =
      parent == Tree::kTop ? &top : step_at(top, tree, tree.branch(parent).place);
  if (above == nullptr) return nullptr;
  const TypeId type = tree.run_at(place).type;
  if (const Step* matched = find_entry(*above, [&](const Step& s) { return s.type == type; })) {
    return matched;
  }
  const auto is_deeper = [&](const Step& s) { return tree.group(parent, s.type) == nullptr; };
  return above == &top || find_entry(*above, is_deeper) != nullptr ? above : nullptr;
}

}  // namespace

std::vector<Place> find_detours(const Step& top, const Tree& tree) {
  std::vector<Place> places;
  for (const auto& repeat : tree.repeats()) {
    places.insert(places.end(), repeat.second.begin(), repeat.second.end());
  }
  std::ranges::sort(places, [&](Place a, Place b) { return tree.precedes(a, b); });

  std::vector<Place> detours;
  std::set<VertexId> met;
  for (const Place place : places) {
    if (!detours.empty() && tree.is_within(place, detours.back())) continue;
    if (step_at(top, tree, place) != nullptr && !met.insert(tree.vertex_at(place)).second) {
      detours.push_back(place);
    }
  }
  return detours;
}

}  // namespace rq
