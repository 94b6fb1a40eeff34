// Turns a request with alternatives into plain requests.
#pragma once

#include "request/request.hpp"

namespace rq {

/// The entries once for each way to keep one of every set of sibling `xor_slot`s as
/// an ordinary slot, in the order to try them. Throws if there are too many.
std::vector<std::vector<Entry>> expand_xor_slots(const std::vector<Entry>& entries,
                                                 std::string_view source);

}  // namespace rq
