// Nodes that are kept for a time for certain users, or for maintenance.
#pragma once

#include "slurm/config.hpp"

namespace rq::slurm {

struct Reservation {
  std::string name;
  Time start = 0;
  Time end = 0;
  NodeSet nodes = {};
  Access users = {};
  Access accounts = {};
  bool is_maintenance = false;
  /// Of the jobs that ask for it.
  Doubts doubts = {};
};

/// Cuts `nodes` down to those that a job may use from that start. `own` is the one that it asks
/// for.
inline void keep_unreserved(NodeSet& nodes, std::span<const Reservation> all,
                            std::optional<std::size_t> own, Time start, Time limit) {
  for (std::size_t r = 0; r < all.size(); ++r) {
    const Reservation& one = all[r];
    if (r == own) {
      if (start < one.start || start >= one.end) nodes.reset();
      if (one.nodes.any()) nodes &= one.nodes;
    } else if (one.start < start + limit && start < one.end && !(own && all[*own].is_maintenance)) {
      nodes -= one.nodes;
    }
  }
}

/// When one next begins or ends after that; or kForever.
inline Time next_change(std::span<const Reservation> all, Time after) {
  Time next = kForever;
  for (const Reservation& one : all) {
    if (one.end > after) next = std::min(next, one.start > after ? one.start : one.end);
  }
  return next;
}

}  // namespace rq::slurm
