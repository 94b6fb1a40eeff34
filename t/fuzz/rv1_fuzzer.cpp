// Gives the bytes to everything that reads R, and writes out a graph that loads.

#include <cstdint>

#include "flux/claims.hpp"
#include "flux/rv1.hpp"
#include "site/load.hpp"
#include "t/formats/whole_graph.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rq;
  const Input input{"fuzz", std::string(reinterpret_cast<const char*>(data), size)};
  LoadOptions options{.allowlist = {}, .max_vertices = 2000};
  if (size % 4 == 0) options.allowlist = {"core"};
  Warnings warnings;

  // If the bytes are no machine, they may still be a placement on this one.
  Graph graph = built_in_machine();
  try {
    graph = read_rv1exec(input, options, warnings);
    WholeGraph(graph).written("rv1");
  } catch (const Error&) {
  }
  try {
    PathIndex paths(graph);
    read_claims(input, "rv1exec", graph, paths);
  } catch (const Error&) {
  }
  return 0;
}
