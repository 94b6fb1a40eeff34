// The expressions of --constraint, as sets of nodes.
#pragma once

#include "slurm/config.hpp"

namespace rq::slurm {

struct Constraint {
  /// So many of the job's nodes must be of these.
  struct Quota {
    NodeSet nodes;
    Amount count;
  };

  /// All of the job's nodes lie in one of these, which are tried in turn.
  std::vector<NodeSet> choices;
  std::vector<Quota> quotas = {};
};

/// '&' and '|' bind alike, from the left. Throws, with the cause alone, if the text is no
/// expression or names a feature that no node has.
Constraint read_constraint(std::string_view text, const Config& config);

}  // namespace rq::slurm
