// The most runs that are under way at one moment.
#pragma once

#include <cstddef>
#include <span>

namespace rq {

/// A run that ends at a moment has made way for one that starts then. Each must take some time.
std::size_t peak_overlap(std::span<const double> starts, std::span<const double> ends);

}  // namespace rq
