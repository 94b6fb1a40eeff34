// Makes the scenarios of `compare --vary KEY=A,B,C`.
#pragma once

#include "sched/queue_config.hpp"

namespace rq {

/// What a scenario is made from.
struct SetUp {
  std::string name;
  QueueConfig config;
  /// In place of the command's; 0 to keep that.
  Amount cores = 0;
  double load = 0;
};

/// Gives the set-up that value of one key, as `policy` or `add-nodes`. Throws if there is no such
/// key or value, or if the key would change nothing there.
void set_key(SetUp& set_up, std::string_view key, std::string_view value);

/// Each of the set-ups with each combination of the values, named after them.
std::vector<SetUp> vary(std::vector<SetUp> set_ups, std::span<const std::string> variations);

/// The value of --load.
double parse_load_factor(std::string_view text);

}  // namespace rq
