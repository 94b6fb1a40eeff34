// Volcano's scheduler, for the queues that are its Queues.
#pragma once

#include "kube/volcano/objects.hpp"
#include "sched/quota/controller.hpp"

namespace rq::kube::volcano {

class System final : public QueueSystem {
 public:
  static constexpr const char* kName = "Volcano";

  /// Throws unless the objects make sense together.
  System(Objects given, ByName<std::int64_t> classes)
      : objects(std::move(given)),
        configuration(objects.configuration.value_or(Configuration::standard())),
        priorities(std::move(classes)) {
    objects.check();
  }

  std::unique_ptr<QueueController> control(Scheduler& scheduler) const override;

  Objects objects;
  Configuration configuration;
  ByName<std::int64_t> priorities;
};

}  // namespace rq::kube::volcano
