#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hostlist.hpp"
#include "base/idset.hpp"
#include "base/numbers.hpp"
#include "io/input.hpp"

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
    /// Only those files may have this.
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
  /// Of all entries. The n-th lowest is the n-th host.
  Idset ranks;
  /// Absent unless the file names the host of every rank.
  std::optional<Hostlist> hosts;
  std::vector<NamedSet> properties;
  std::vector<Portion> portions;
  bool expires = false;
  bool has_scheduling_graph = false;
};

}  // namespace rq
