// Whether one node could take its part of a request, and if not, the first reason.
#pragma once

#include "match/explain/diagnosis.hpp"

namespace rq {

struct NodeVerdict {
  enum class Kind {
    kFits,
    kDown,
    /// By a filter; see `reason`.
    kRefused,
    /// It, or something above it, is held exclusively.
    kHeld,
    /// It is wanted exclusively, and another job has some of it.
    kInUse,
    kWrongId,
    /// See `shortfall`.
    kLacks,
    /// The vertex above it that `shortfall.step` would match cannot take the rest of the request.
    kLacksAbove,
  };

  Place place;
  Kind kind;
  Shortfall shortfall = {};
  std::string reason = {};
};

/// Every node in graph order, or none if the request asks nothing of nodes.
std::vector<NodeVerdict> take_census(Search& s);
/// The same for just one of its slots that lie on one node each, whatever lies above it.
std::vector<NodeVerdict> take_census(Search& s, const Step& slot);

}  // namespace rq
