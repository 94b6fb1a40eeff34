// What submitting a job and asking about it have in common.
#pragma once

#include "site/site.hpp"

namespace rq {

/// The queue that a job would join.
struct Site::Route {
  /// With those that the job's file declares.
  QueueConfig config;
  /// Without its need.
  Submission submission = {nullptr};
  /// Why the file leads to no queue, or "".
  std::string fault = {};

  /// Throws if the choice names what the config lacks.
  Route(QueueConfig queues, const Request& request, const QueueChoice& choice);
  const QueueSpec& queue() const { return config.queues[submission.queue]; }
};

/// In the order of JobState.
std::span<const std::string_view> job_state_names();

/// Bounds the depth of `conservative` queues that do not, so that a pass stays interactive.
QueueConfig with_interactive_depth(QueueConfig config);

}  // namespace rq
