// A vector as a set.
#pragma once

#include <algorithm>
#include <vector>

namespace rq {

template <class Item>
void sort_without_repeats(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace rq
