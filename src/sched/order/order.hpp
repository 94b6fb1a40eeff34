// The order of a queue, and of the heads of several: by priority, and then by submission.
#pragma once

namespace rq {

struct GoesBefore {
  /// For pointers to jobs, or to what copies their priorities and turns.
  bool operator()(const auto* a, const auto* b) const {
    return a->priority != b->priority ? a->priority > b->priority : a->turn < b->turn;
  }
};

}  // namespace rq
