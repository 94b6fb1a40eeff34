#include <cstdint>
#include <cstdlib>

#include "flux/grug.hpp"

namespace {

constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxVertices = 2000;

/// A recipe that loads is within the limits, and every way up from a vertex ends.
void check(const rq::Graph& graph) {
  if (graph.size() > kMaxVertices) std::abort();
  for (rq::SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (rq::VertexId v = 0; v < graph.size(); ++v) {
      int levels = 0;
      for (rq::VertexId up = v; up != rq::kNoVertex; up = graph.parent(s, up)) {
        if (++levels > rq::kMaxGraphDepth) std::abort();
      }
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const rq::Input input = rq::decode_input("fuzz", std::string(data, data + size), kMaxBytes);
    rq::LoadOptions options;
    options.max_vertices = kMaxVertices;
    if (size % 2 == 1) options.allowlist = {"node", "core"};
    rq::Warnings warnings;
    check(rq::read_grug(input, options, warnings));
  } catch (const rq::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
