// The "up" of depth-first-and-up: the pools that are met on a walk up an auxiliary subsystem.
#pragma once

#include <map>

#include "graph/children.hpp"
#include "match/plan/plan.hpp"

namespace rq {

class Draws {
 public:
  /// An amount wanted from the pools of one level.
  struct Draw {
    std::span<const Place> pools;
    /// A copy, since a search may try steps of its own making.
    Step step;
    /// The pools that it was last given.
    std::uint32_t first_pick = 0;
    std::uint32_t end_pick = 0;
  };

  explicit Draws(const Tree& tree) : tree_(tree) {}

  /// The vertex's children of the step's type in the step's subsystem, by rising id.
  std::span<const Place> pools_at(VertexId level, const Step& step);

  /// Those of the running search.
  std::uint32_t add(Draw draw) {
    draws_.push_back(std::move(draw));
    return draws_.size() - 1;
  }
  Draw& operator[](std::uint32_t index) { return draws_[index]; }
  void clear() { draws_.clear(); }

 private:
  const Tree& tree_;
  std::map<SubsystemId, Children> children_;
  std::map<std::pair<VertexId, TypeId>, std::vector<Place>> pools_;
  std::vector<Draw> draws_;
};

}  // namespace rq
