#pragma once

#include <functional>
#include <span>
#include <vector>

#include "match/search/search.hpp"

namespace rq {

/// Fixes each range in turn at the largest count with which `place` succeeds, the later ones being
/// at their least, and leaves that placement on the stack. Fails if even the least counts do.
bool maximize_counts(Search& s, std::span<Count* const> ranges, const std::function<bool()>& place);

/// Appends the steps' counts that are ranges.
void add_ranges_of(std::vector<Step>& steps, std::vector<Count*>& ranges);

}  // namespace rq
