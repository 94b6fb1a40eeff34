// One placement laid out by word, so that comparing another with it costs only that one's size.
#pragma once

#include "ledger/placement.hpp"

namespace rq {

class Footprint {
 public:
  /// Both must outlive it.
  Footprint(const Tree& tree, const Placement& placement);

  /// Whether one closes a vertex of the other, or both draw on one divisible pool.
  bool conflicts_with(const Placement& other) const;

 private:
  struct Marks {
    Mask shown = 0;
    Mask exclusive = 0;
    Mask shared_out = 0;
  };

  const Tree& tree_;
  const Placement& placement_;
  std::vector<Marks> marks_;
};

}  // namespace rq
