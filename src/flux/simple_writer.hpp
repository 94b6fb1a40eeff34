#pragma once

#include <memory>

#include "flux/result_writer.hpp"

namespace rq {

std::unique_ptr<ResultWriter> make_simple_writer();
std::unique_ptr<ResultWriter> make_pretty_simple_writer();

}  // namespace rq
