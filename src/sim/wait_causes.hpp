// Each job's wait, split by cause.
#pragma once

#include <span>
#include <vector>

namespace rq {

struct WaitCauses {
  /// kShortage + i is a shortage of the i-th type of the machine's capacity.
  enum Cause : std::size_t {
    kHeld,
    kBehindHead,
    kReservation,
    kQuota,
    kLimit,
    kEvicted,
    kFragmentation,
    kShortage,
  };

  /// The number of causes; 0 if they were not asked for.
  std::size_t width = 0;
  std::vector<double> seconds = {};

  void resize(std::size_t jobs, std::size_t types) {
    width = kShortage + types;
    seconds.resize(jobs * width);
  }
  bool empty() const { return width == 0; }
  std::span<double> of(std::size_t job) { return std::span(seconds).subspan(job * width, width); }
  std::span<const double> of(std::size_t job) const {
    return std::span(seconds).subspan(job * width, width);
  }
};

}  // namespace rq
