// The writer of each `--match-format`.
#pragma once

#include "flux/result_writer.hpp"

namespace rq {

std::unique_ptr<ResultWriter> make_simple_writer();
std::unique_ptr<ResultWriter> make_pretty_simple_writer();

/// Shorthand leaves out what a placement holds below its exclusive vertices.
std::unique_ptr<ResultWriter> make_jgf_writer(bool shorthand);

/// R (RFC 20) names the cores and gpus of each node, and we add the portions of divisible pools.
/// A result with none of those prints nothing. These writers throw, before they append anything,
/// if a node has no rank or that of another, or a core or gpu has no id.
std::unique_ptr<ResultWriter> make_rlite_writer();
/// `scheduling` writes the key of that name; null for none.
std::unique_ptr<ResultWriter> make_rv1_writer(std::unique_ptr<ResultWriter> scheduling);

}  // namespace rq
