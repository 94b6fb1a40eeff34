#pragma once

#include "match/search/search.hpp"

namespace rq {

/// Ranked by load, nodes have no order among their siblings, so each competes by itself.
inline bool nodes_are_sources(const Search& s, const Step& step) {
  return s.policy.by_load() && step.type == kNode && s.tree.facts(kNode).leaves == 0;
}

/// Where the offers for one of the top's entries arise, and how good they can be.
std::vector<SourceFamily> find_sources(Search& s, const Step& top, const Step& step);

}  // namespace rq
