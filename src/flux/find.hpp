#pragma once

#include <string>

#include "engine/engine.hpp"
#include "flux/find_expression.hpp"
#include "flux/result_writer.hpp"

namespace rq {

/// Appends the vertices of the dominant subsystem that meet the expression, and the ways to them.
void write_found(const Engine& engine, const FindExpression& expression, ResultWriter& writer,
                 std::string& out);

}  // namespace rq
