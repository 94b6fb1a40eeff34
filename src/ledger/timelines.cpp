#include "ledger/timelines.hpp"

namespace rq {

void Timelines::flip(std::span<const Cut> cuts, Window window) {
  changes_.clear();
  changed_words_.clear();
  for (const Cut& cut : cuts) {
    if (!cut.covered && cut.exclusive != 0) changed_words_.push_back({cut.word, count_in(cut)});
  }
  for (Change& change : changes_) change.timeline = apply(change, window);
  for (const auto [word, change] : changed_words_) ids_[word] = changes_[change].timeline;
}

std::uint32_t Timelines::count_in(const Cut& cut) {
  // The same word of the node before is seldom further back.
  constexpr std::size_t kRecent = 8;
  const Id timeline = ids_[cut.word];
  for (std::size_t i = changes_.size(); i-- > 0 && i + kRecent >= changes_.size();) {
    if (changes_[i].timeline != timeline || changes_[i].mask != cut.exclusive) continue;
    ++changes_[i].words;
    return i;
  }
  changes_.push_back({timeline, 1, cut.exclusive});
  return changes_.size() - 1;
}

Timelines::Id Timelines::apply(const Change& change, Window window) {
  Id id = change.timeline;
  if (id == kIdle || change.words < timelines_[id].words) id = split_off(id, change.words);
  Steps<Mask>& steps = timelines_[id].steps;
  steps.apply(window, [&](Mask held) { return held ^ change.mask; });
  if (!steps.empty()) return id;
  unused_.push_back(id);
  return kIdle;
}

Timelines::Id Timelines::split_off(Id from, std::uint32_t words) {
  if (unused_.empty()) {
    unused_.push_back(timelines_.size());
    timelines_.emplace_back();
  }
  const Id id = unused_.back();
  unused_.pop_back();
  timelines_[id].words = words;
  if (from != kIdle) {
    timelines_[id].steps = timelines_[from].steps;
    timelines_[from].words -= words;
  }
  return id;
}

}  // namespace rq
