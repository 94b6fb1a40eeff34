#pragma once

#include <span>
#include <string_view>

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// The values of `--load-format`.
std::span<const std::string_view> load_format_names();

/// Reads a machine description. An empty `format` is told from the content.
Graph load_graph(const Input& input, std::string_view format, const LoadOptions& options,
                 Warnings& warnings);

/// The small machine that serves when no file is given.
Graph built_in_machine();

}  // namespace rq
