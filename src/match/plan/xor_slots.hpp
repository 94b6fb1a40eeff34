#pragma once

#include <vector>

#include "request/request.hpp"

namespace rq {

inline constexpr std::size_t kMaxXorAlternatives = 1000;

/// The request's `resources` once for each way to keep one of every set of sibling `xor_slot`s as
/// an ordinary slot, in the order to try them. Throws if there are too many.
std::vector<std::vector<Entry>> expand_xor_slots(const Request& request);

}  // namespace rq
