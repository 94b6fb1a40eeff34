#pragma once

#include <iosfwd>
#include <span>
#include <string_view>

#include "graph/graph.hpp"

namespace rq {

/// The values of `--graph-format`, which are also the suffixes of their files.
std::span<const std::string_view> graph_format_names();

/// Writes the vertices and edges of those subsystems. Throws, before it writes anything, if there
/// is no such format; the state of the stream is for the caller to check.
void write_graph(const Graph& graph, std::span<const SubsystemId> subsystems,
                 std::string_view format, std::ostream& out);

}  // namespace rq
