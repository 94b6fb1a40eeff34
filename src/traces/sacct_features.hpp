// Reads the features that a Slurm job asked for, such as "(intel|amd)&ib".
#pragma once

#include <string>
#include <string_view>

namespace rq {

struct Features {
  /// As JobDemand has them.
  std::string text = {};
  /// What of the expression that leaves out, or "".
  std::string_view caveat = {};
};

Features read_features(std::string_view constraints);

}  // namespace rq
