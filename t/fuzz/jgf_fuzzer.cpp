// Gives the bytes to everything that reads JGF, and writes out a graph that loads.

#include <cstdint>

#include "flux/claims.hpp"
#include "flux/jgf.hpp"
#include "site/load.hpp"
#include "t/formats/whole_graph.hpp"

namespace {

template <typename Action>
bool accepted(Action action) {
  try {
    action();
  } catch (const rq::Error&) {
    return false;
  }
  return true;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rq;
  const Input input{"fuzz", std::string(reinterpret_cast<const char*>(data), size)};
  LoadOptions options{.allowlist = {}, .max_vertices = 2000};
  if (size % 4 == 0) options.allowlist = {"node", "core"};
  Warnings warnings;

  // If the bytes are no machine, they may still be a placement on this one or a part for it.
  Graph graph = built_in_machine();
  if (accepted([&] { graph = read_jgf(input, options, warnings); })) {
    const WholeGraph whole(graph);
    whole.written("jgf");
    accepted([&] { whole.written("rv1_shorthand", 1); });
  }
  PathIndex paths(graph);
  accepted([&] { read_claims(input, "jgf_shorthand", graph, paths); });
  accepted([&] { attach_jgf(graph, input, options, warnings); });
  return 0;
}
