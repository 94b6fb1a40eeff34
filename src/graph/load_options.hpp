// The options and limits that every reader of machines obeys.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

/// How many levels a machine may have. Walks down it are recursive.
inline constexpr int kMaxGraphDepth = 200;
/// The most that `max_vertices` may be raised to.
inline constexpr std::size_t kHighestVertexLimit = 2'000'000'000;
inline constexpr std::size_t kDefaultMaxFileBytes = std::size_t{4} << 30;

struct LoadOptions {
  /// Load only these types and `cluster`; the children of a dropped vertex move up. Empty: all.
  std::vector<std::string> allowlist;
  /// A description that expands to more vertices, or more edges, is refused before it is built.
  std::size_t max_vertices = 20'000'000;
  /// The graph's likely size, or 0.
  std::size_t expected_vertices = 0;
  /// The labels of nodes that make levels above them, widest first.
  std::vector<std::string> topology = {};

  bool allows(std::string_view type) const {
    return allowlist.empty() || type == "cluster" ||
           std::ranges::find(allowlist, type) != allowlist.end();
  }
};

}  // namespace rq
