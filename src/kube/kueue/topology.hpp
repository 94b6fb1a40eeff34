// Topology-aware admission: the nodes for each set of pods whose flavor has a Topology.
#pragma once

#include "kube/kueue/flavors.hpp"

namespace rq::kube::kueue {

/// By set, and empty for one that may go anywhere.
using Seats = std::vector<std::vector<VertexId>>;

/// Whether admission needs room on the nodes too.
bool has_topology(const Menu& menu, const Assignment& assignment);

/// The request with the assignment's counts and flavors.
Request with_flavors(const Request& request, const Menu& menu, const Assignment& assignment,
                     const Graph& graph);

/// `request` is such a one, of pods. Empty if some set has too little room, and `why` then says so.
std::optional<Seats> find_seats(const Request& request, const Menu& menu,
                                const Assignment& assignment, const Objects& objects,
                                const Engine& engine, std::string* why = nullptr);

using SeatNames = std::vector<std::vector<std::string>>;
SeatNames names_of(const Seats& seats, const Graph& graph);
/// Keeps each set to its nodes.
Request seated(Request request, const SeatNames& seats, const Graph& graph);

}  // namespace rq::kube::kueue
