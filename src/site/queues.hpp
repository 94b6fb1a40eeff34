// What submitting a job and asking about it have in common.
#pragma once

#include "site/site.hpp"

namespace rq {

/// The queue that a job would join.
struct Site::Route {
  /// With those that the job's file declares.
  std::shared_ptr<const QueueConfig> config;
  /// Without its need.
  Submission submission = {nullptr};
  /// Why the file leads to no queue, or "".
  std::string fault = {};

  /// Throws if the choice names what the config lacks.
  Route(std::shared_ptr<const QueueConfig> queues, const Request& request,
        const QueueChoice& choice);
  const QueueSpec& queue() const { return config->queues[submission.queue]; }
  /// Submits it there, and says what came of that at once. Null if it is refused.
  const QueuedJob* try_out(const Request& request, Rehearsal& rehearsal,
                           Admission& admission) const;
};

std::string only_the_machine_is_asked(const Request& request);
/// More nodes are tried without the queues. Adds a doubt if the queue might then refuse the
/// request, or keep it from those nodes.
void doubt_growth(const QueueSpec& queue, const Request& request, Warnings& doubts);

/// Bounds the depth of `conservative` queues that do not, so that a pass stays interactive.
QueueConfig with_interactive_depth(QueueConfig config);

}  // namespace rq
