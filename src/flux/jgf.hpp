// JGF, the JSON Graph Format, read as a machine, as a part to attach or as a job's resources.
#pragma once

#include "flux/claims.hpp"
#include "graph/load_options.hpp"

namespace rq {

/// Reads the formats `jgf` and `jgf_shorthand`, or the graph under an R's `scheduling` key.
Graph read_jgf(const Input& input, const LoadOptions& options, Warnings& warnings);

/// Adds the file's vertices and edges that `graph` lacks; a vertex is known by its path and rank.
/// Existing vertices and kinds keep their ids. If it throws, `graph` may be half changed.
void attach_jgf(Graph& graph, const Input& input, const LoadOptions& options, Warnings& warnings);

/// One claim for each vertex of the file, in file order. In `shorthand`, an exclusive vertex with
/// no edges from it stands for its whole subtree.
std::vector<Claim> read_jgf_claims(const Input& input, const Graph& graph, PathIndex& paths,
                                   bool shorthand);

}  // namespace rq
