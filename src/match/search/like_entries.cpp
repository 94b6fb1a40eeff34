#include "match/search/like_entries.hpp"

namespace rq {

Frontier& Lessons::frontier(const Search& s, const Frontier& kept) {
  if (!frontier_) frontier_.emplace(kept);
  raise_packed_nodes(s, *frontier_, std::exchange(picks_seen_, s.tentative.size()));
  return *frontier_;
}

void raise_packed_nodes(const Search& s, Frontier& frontier, std::size_t first_pick) {
  if (s.policy.load != Policy::Load::kPack) return;
  s.tentative.for_each_node(first_pick, [&](BranchId node) { frontier.invalidate_around(node); });
}

LikeEntries::Turn::Turn(LikeEntries& pass, const Step& step) : s_(pass.s_), outer_(s_.memory) {
  if (step.first_alike == kNone || !s_.plan.entries_are_monotone) return;
  const auto [known, is_first] = pass.lessons_.try_emplace(step.first_alike);
  // The first searches as usual, so that what it learns is kept for later searches.
  if (is_first) return;
  Lessons& lessons = known->second;
  lessons.failed_.resize(s_.tree.upper_word_count() + 1);
  s_.memory = {lessons.failed_.data(), lessons.failed_.data(), s_.tentative.size(), &lessons};
}

LikeEntries::Turn::~Turn() { s_.memory = outer_; }

}  // namespace rq
