// R version 1 (RFC 20), read as a machine or as a job's resources.
#pragma once

#include "base/hostlist.hpp"
#include "flux/claims.hpp"
#include "graph/load_options.hpp"

namespace rq {

/// What an R (RFC 20) or a bare R_lite array says. Nothing in it is expanded.
struct Rv1Document {
  /// The ids of one type of child, or the ranks that have one property.
  struct NamedSet {
    std::string name;
    Idset ids;
    std::size_t offset;
  };
  struct Entry {
    Idset ranks;
    /// In file order.
    std::vector<NamedSet> children;
    std::size_t offset;
    /// From `node`, which older files have in place of a nodelist.
    Hostlist hosts;
    /// Only a file without a nodelist may give a rank as a number.
    bool rank_is_number;
  };
  /// Our addition to R: what a job holds of a divisible pool.
  struct Portion {
    std::string path;
    std::optional<std::int64_t> serial;
    Amount amount;
    std::size_t offset;
  };

  /// Throws if it is malformed, names a rank twice, or has fewer hosts than ranks.
  explicit Rv1Document(const Input& input);

  std::vector<Entry> entries;
  /// The ranks of all entries. The n-th lowest is that of the n-th host.
  Idset ranks;
  /// Absent unless the file names the host of every rank.
  std::optional<Hostlist> hosts;
  std::vector<NamedSet> properties;
  std::vector<Portion> portions;
  bool expires = false;
  bool has_scheduling_graph = false;
};

/// Builds cluster0, a node for each rank of an R's `execution`, and the nodes' children. Warns if
/// the R also has a graph under `scheduling`, which only read_jgf reads.
Graph read_rv1exec(const Input& input, const LoadOptions& options, Warnings& warnings);

/// The same without that warning.
Graph read_rv1exec_force(const Input& input, const LoadOptions& options, Warnings& warnings);

/// Exclusive claims for the children and portions that an R names, at whatever depth they lie
/// below their nodes, and a claim for each node: exclusive, with all the levels between, if the R
/// names the whole of everything below it.
std::vector<Claim> read_rv1_claims(const Input& input, const Graph& graph, PathIndex& paths);

}  // namespace rq
