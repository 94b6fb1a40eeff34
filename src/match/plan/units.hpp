#pragma once

#include <string_view>

#include "match/plan/plan.hpp"

namespace rq {

/// Gives the step the entry's count in the unit of the graph's pools of its type. Throws if the
/// units do not convert.
void set_count_and_unit(Step& step, const Entry& entry, const Graph& graph, std::string_view source,
                        Warnings& warnings);

}  // namespace rq
