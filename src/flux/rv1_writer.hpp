#pragma once

#include <memory>

#include "flux/result_writer.hpp"

namespace rq {

/// R (RFC 20) names the cores and gpus of each node, and we add the portions of divisible pools.
/// A result with none of those prints nothing. These writers throw, before they append anything,
/// if a node has no rank or that of another, or a core or gpu has no id.
std::unique_ptr<ResultWriter> make_rlite_writer();
std::unique_ptr<ResultWriter> make_rv1_writer();
std::unique_ptr<ResultWriter> make_rv1_nosched_writer();
std::unique_ptr<ResultWriter> make_rv1_shorthand_writer();

}  // namespace rq
