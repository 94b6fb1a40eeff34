#pragma once

#include <span>

#include "graph/listing.hpp"
#include "ledger/placement.hpp"

namespace rq {

/// Replaces `listing` with the placement as writers take it. What it holds outside the tree is
/// listed under the first of the `auxiliary` subsystems that has it, and otherwise left out.
void list_placement(const Tree& tree, const Placement& placement,
                    std::span<const SubsystemId> auxiliary, Listing& listing);

}  // namespace rq
