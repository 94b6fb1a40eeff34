#include "ledger/footprint.hpp"

namespace rq {
namespace {

/// Through another subsystem, or by another way to a vertex that has several.
bool closes_by_detour(const Tree& tree, const Placement& holder, const Placement& other) {
  return std::ranges::any_of(other.touched, [&](Place p) { return holder.closes(tree, p); }) ||
         std::ranges::any_of(other.echoes,
                             [&](const Share& echo) { return holder.reaches(tree, echo.place); });
}

}  // namespace

Footprint::Footprint(const Tree& tree, const Placement& placement)
    : tree_(tree), placement_(placement), marks_(tree.word_count()) {
  for (const Cut& cut : placement.cuts) marks_[cut.word] = {cut.shown, cut.exclusive};
  for (const auto& [place, amount] : placement.shares) {
    marks_[place.word].shared_out |= only(place.bit);
  }
}

bool Footprint::conflicts_with(const Placement& other) const {
  const auto collides = [&](const Cut& cut) {
    const Marks& own = marks_[cut.word];
    return ((own.exclusive & cut.shown) | (own.shown & cut.exclusive)) != 0;
  };
  const auto is_shared_out = [&](const Share& share) {
    return has(marks_[share.place.word].shared_out, share.place.bit);
  };
  return std::ranges::any_of(other.cuts, collides) ||
         std::ranges::any_of(other.shares, is_shared_out) ||
         closes_by_detour(tree_, placement_, other) || closes_by_detour(tree_, other, placement_);
}

}  // namespace rq
