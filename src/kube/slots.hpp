#pragma once

#include <span>
#include <vector>

#include "kube/workloads.hpp"

namespace rq::kube {

/// One slot for each set of pods, side by side, below the level that they must share, if any.
/// `gang_level` is that of the Catalog. Throws if the graph lacks a level that is asked for.
std::vector<Entry> slots_for(std::span<const Workload> workloads, std::string_view gang_level,
                             const Graph& graph, Warnings& warnings);

/// The entries for these resources. A machine that is no cluster has no `pods`.
std::vector<Entry> entries_for(const ResourceList& resources, const Graph& graph, int line);

/// The filter of these rules. But if an entry is of a type unknown to the graph, the entry is
/// removed, with a warning, and the filter admits no node.
FilterPtr filter_for(std::vector<Entry>& entries, NodeRules rules, const Field& place,
                     const Graph& graph, Warnings& warnings);

}  // namespace rq::kube
