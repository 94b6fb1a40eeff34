#pragma once

#include <cstdint>
#include <string>

#include "t/match/scenario.hpp"

namespace rq::model {

struct Tally {
  /// The seed, the machine and the commands of each run that went wrong; "" if none did.
  std::string failures;
  int placed = 0;
  int reserved = 0;
  int refused = 0;
};

/// Drives an engine and the model with the same random commands, on one machine for each of the
/// seeds 1 to `rounds`. In the environment, RQ_SEED picks one seed and RQ_ROUNDS sets their number.
Tally run_trials(const Theme& theme, int rounds);
/// One run. Returns its log if it went wrong, and otherwise "".
std::string run_trial(const Theme& theme, std::int64_t seed);

}  // namespace rq::model
