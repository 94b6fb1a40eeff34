// Joins items that mostly come together, where one that is missed only costs time.
#pragma once

#include <algorithm>
#include <vector>

namespace rq {

/// Among the last few, or null.
template <typename Item, typename Test>
Item* find_recent(std::vector<Item>& items, Test test) {
  constexpr std::size_t kRecent = 4;
  for (std::size_t back = 1; back <= std::min(items.size(), kRecent); ++back) {
    if (Item& item = items[items.size() - back]; test(item)) return &item;
  }
  return nullptr;
}

}  // namespace rq
