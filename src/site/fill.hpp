#pragma once

#include <atomic>
#include <span>
#include <string>

#include "site/instance.hpp"

namespace rq {

struct FillOrder {
  std::span<const std::string> jobspecs;
  /// Stop once the load is this high; above 1, only when nothing fits.
  double load = 2;
  /// Stop after the match under way when this becomes true.
  const std::atomic<bool>* interrupted = nullptr;
};

/// Allocates the jobspecs in turn until none fits, and returns how many jobs were placed. Throws,
/// before it books anything, if a jobspec is bad or would fit for ever.
std::size_t fill(Instance& instance, const FillOrder& order);

/// The same in each of the instance's children, on threads. Returns each one's count.
std::vector<std::size_t> fill_children(Instance& instance, const FillOrder& order);

}  // namespace rq
