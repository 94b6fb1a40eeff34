#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "flux/claims.hpp"
#include "flux/jgf.hpp"
#include "io/input.hpp"

namespace rq::json_helpers {

/// Tests write ' for ", to spare the escapes.
inline std::string json(std::string text) {
  for (char& c : text) c = c == '\'' ? '"' : c;
  return text;
}

inline Input file(std::string text) { return {"f.json", json(std::move(text))}; }

inline Graph small_machine() {
  Warnings warnings;
  return read_jgf(read_input("data/small.jgf.json", 1 << 20), {}, warnings);
}

/// Each claim as "name[amount:x]", with a "+" if its subtree goes with it.
inline std::vector<std::string> claims_in(const Input& input, std::string_view reader,
                                          const Graph& graph) {
  PathIndex paths(graph);
  std::vector<std::string> texts;
  for (const Claim& claim : read_claims(input, reader, graph, paths)) {
    texts.push_back(graph.name(claim.vertex) + "[" + std::to_string(claim.amount) +
                    (claim.exclusive ? ":x]" : ":s]") + (claim.with_subtree ? "+" : ""));
  }
  return texts;
}

}  // namespace rq::json_helpers
