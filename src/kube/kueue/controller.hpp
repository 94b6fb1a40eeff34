// Kueue's scheduler, for the queues that are its ClusterQueues.
#pragma once

#include "kube/kueue/objects.hpp"
#include "sched/quota/controller.hpp"

namespace rq::kube::kueue {

class System final : public QueueSystem {
 public:
  static constexpr const char* kName = "Kueue";

  /// Throws unless the objects make sense together.
  System(Objects given, ByName<std::int64_t> classes)
      : objects(std::move(given)), priorities(std::move(classes)) {
    objects.check();
  }

  std::unique_ptr<QueueController> control(Scheduler& scheduler) const override;
  std::shared_ptr<const QueueSystem> emptied() const override;

  Objects objects;
  ByName<std::int64_t> priorities;
};

/// Why the queue admits nothing, or "".
std::string_view why_closed(const ClusterQueue& queue);

}  // namespace rq::kube::kueue
