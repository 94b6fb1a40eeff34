// Which entry and slot of a request got what.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// From the picks of a search that has succeeded.
std::vector<Grant> grants_of(Search& s);

/// Keeps of the grants below a step just those that its counts, which may have fallen, still call
/// for. The first to have been granted stay. False if there are too few.
bool trim_grants(const Graph& graph, const Step& parent, std::vector<Grant>& grants);

}  // namespace rq
