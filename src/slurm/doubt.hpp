// A setting that bears on scheduling and that is not followed.
#pragma once

#include <string>
#include <vector>

namespace rq::slurm {

struct Doubt {
  /// The answers that it makes unknown.
  enum Scope {
    /// It may change or refuse a job as that is submitted: all answers but those for listed jobs.
    kSubmission,
    /// All, a refusal too.
    kEverything,
    /// All but a refusal.
    kStart,
    /// Those for a job that finds no room free now.
    kWait,
    /// Those for a job that has others waiting for the same nodes.
    kOrder,
  };

  Scope scope;
  /// With its file and line.
  std::string text;
};

using Doubts = std::vector<Doubt>;

}  // namespace rq::slurm
