// How offers are ranked, and how many are looked at.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace rq {

struct Policy {
  enum class Basis {
    kId,
    /// The property `perf_class`.
    kPerformanceClass,
    /// Runs of consecutive ids.
    kLocality,
  };

  /// Nodes, and what lies below them, rank by load before they rank by id.
  enum class Load { kIgnored, kPack, kSpread };

  Basis basis = Basis::kId;
  Load load = Load::kIgnored;
  bool highest_first = false;
  /// What lies below a node also gets that node's score, ten thousandfold.
  bool node_centric = false;
  bool whole_nodes = false;
  /// Children are tried by weight, and no more than are needed.
  bool stops_early = false;
  /// For `best:N`: how many offers a vertex looks at before it stops, even if fewer would do.
  std::size_t sample = 0;

  bool by_load() const { return load != Load::kIgnored; }
};

/// Reads a name, "best:N", or settings such as "policy=low node_centric=true".
Policy parse_policy(std::string_view text);
std::span<const std::string_view> policy_names();

}  // namespace rq
