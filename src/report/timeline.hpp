// The mean of a quantity in each of a fixed number of steps through a time.
#pragma once

#include <algorithm>
#include <cmath>

#include "report/chart.hpp"

namespace rq {

class Timeline {
 public:
  static constexpr std::size_t kSteps = 440;

  explicit Timeline(Period period) : period_(period) {}

  void add(double start, double end, double amount) {
    change(start, amount);
    change(end, -amount);
  }

  std::vector<double> means() const {
    std::vector<double> means;
    double level = 0;
    for (std::size_t step = 0; step < kSteps; ++step) {
      means.push_back(std::max(level += rises_[step], 0.0));
    }
    return means;
  }

 private:
  /// A change within a step counts in part for that one, and in full from the next.
  void change(double time, double amount) {
    const double place = std::clamp((time - period_.origin) / period_.seconds, 0.0, 1.0) * kSteps;
    const auto step = static_cast<std::size_t>(place);
    const double passed = place - std::floor(place);
    rises_[step] += amount * (1 - passed);
    rises_[step + 1] += amount * passed;
  }

  Period period_;
  std::vector<double> rises_ = std::vector<double>(kSteps + 2);
};

}  // namespace rq
