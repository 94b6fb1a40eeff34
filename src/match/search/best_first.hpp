#pragma once

#include "match/search/grant.hpp"

namespace rq {

/// Grants one entry of `top.with` as ranking every offer on the machine would, but visits its
/// sources in the order of the best that each could offer, and stops when none could do better.
Granted grant_best_first(Search& s, const Step& top, const Step& step, const Count& count);

}  // namespace rq
