// HyperNodes as levels of the machine, one for each tier.
#pragma once

#include "kube/nodes.hpp"
#include "kube/volcano/objects.hpp"

namespace rq::kube::volcano {

/// What every name that the member selects begins with.
std::string_view prefix_of(const HyperNode::Member& member);

/// Gives each node a label for each tier from that of its own HyperNode up. Returns the levels as
/// --topology takes them. Throws if the HyperNodes are no forest.
std::vector<std::string> label_with_tiers(const ByName<HyperNode>& hyper_nodes,
                                          std::span<Node> nodes);

}  // namespace rq::kube::volcano
