// For `pack` and `spread`: what lying on a node is worth, by the mean of the fractions of its cores
// and of its memory that would be in use at the window's start. It outweighs any ids.
#pragma once

#include "match/search/search.hpp"

namespace rq {

class NodeLoad {
 public:
  NodeLoad(const Search& s, BranchId node);

  /// With `times` the demands added to what is in use.
  Merit merit(std::span<const Demand> demands = {}, Amount times = 1) const;

 private:
  struct Gauge {
    TypeId type;
    Amount used = 0;
    Amount total = 0;
  };

  void measure(const Search& s, const Branch& branch, bool closed);

  bool packs_;
  Gauge gauges_[2];
};

}  // namespace rq
