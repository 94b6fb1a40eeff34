// What the grants of an itemized placement must say.
#pragma once

#include "t/match/model.hpp"

namespace rq::model {

/// Throws unless each entry has an allowed count of its type, nested as the request is, each slot
/// of `on_one_node` lies on one node that its filter admits, and all together are the holding.
void check_grants(const Model& model, const Request& request, const Tree& tree,
                  std::span<const Grant> grants, const Holding& holding);

/// Shrunk to the least count of every range, the booking must keep a part of what it has, and a
/// true account of that.
void check_shrinking(Engine& engine, const Model& model, const Request& request,
                     const Booking& booking);

}  // namespace rq::model
