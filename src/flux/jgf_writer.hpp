#pragma once

#include <memory>

#include "flux/result_writer.hpp"

namespace rq {

std::unique_ptr<ResultWriter> make_jgf_writer();
/// Leaves out what a placement holds below its exclusive vertices.
std::unique_ptr<ResultWriter> make_jgf_shorthand_writer();

}  // namespace rq
