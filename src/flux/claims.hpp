// Reads back the resources of a job from a file that a writer made.
#pragma once

#include "base/idset.hpp"
#include "graph/listing.hpp"
#include "graph/paths.hpp"
#include "io/input.hpp"

namespace rq {

inline constexpr std::string_view kClaimReaders[] = {"jgf", "jgf_shorthand", "rv1exec"};

/// The resources of `graph` that a placement written earlier names, each once. `reader` is one of
/// those. Throws if the file is bad or names what the graph lacks.
std::vector<Claim> read_claims(const Input& input, std::string_view reader, const Graph& graph,
                               PathIndex& paths);

/// The ranks that an R or a bare R_lite array names. Throws if the file is bad.
Idset read_ranks(const Input& input);

}  // namespace rq
