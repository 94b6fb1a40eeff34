// A subtree of the machine as it is now, with equal siblings folded into one.
#pragma once

#include "engine/engine.hpp"

namespace rq {

struct Outline {
  struct Use {
    TypeId type;
    std::string unit;
    Amount used = 0;
    /// Not used, but down or closed by an exclusive vertex above.
    Amount unavailable = 0;
    Amount total = 0;

    Amount free() const { return std::max<Amount>(total - used - unavailable, 0); }
    bool operator==(const Use&) const = default;
  };

  /// "node[0-28]"
  std::string names;
  std::size_t count = 1;
  bool is_down = false;
  /// For leaves, of all of them together. Otherwise of the leaves below each one.
  std::vector<Use> uses;
  /// Of the first, where several are folded.
  std::vector<Outline> children;
  /// Each is held exclusively. Only for vertices that have children.
  bool is_held = false;
};

/// Of the subtree at `top` in a subsystem.
Outline outline_of(const Engine& engine, SubsystemId subsystem, VertexId top);

}  // namespace rq
