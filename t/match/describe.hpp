// Short forms of machines, requests and placements, for the report of a failed run.

#pragma once

#include <string>

#include "request/request.hpp"
#include "t/match/world.hpp"

namespace rq::model {

/// "node3@17": the name and the index.
std::string describe(const Graph& graph, VertexId v);
/// "node0@1{core0@2 memory0@3*4}", with a line for each node.
std::string describe(const World& world);
/// "node[2]{slot[1]{core[1-4] gpu[1]!}} for 10", where ! stands for `exclusive: true`.
std::string describe(const Request& request);
std::string describe(const Graph& graph, const Job& job);

}  // namespace rq::model
