#include "kube/queueing/queue_facts.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"

namespace rq::kube {

QueueFacts QueueFacts::read(const Field& metadata) {
  const Field notes = metadata["annotations"];
  const Field labels = metadata["labels"];
  QueueFacts facts;
  const Field required = notes[kKueueRequiredTopology];
  facts.level = required.otherwise(notes["kueue.x-k8s.io/podset-preferred-topology"]).text();
  if (!facts.level.empty()) {
    facts.topology = required ? Topology::kHard : Topology::kSoft;
  } else if (notes["kueue.x-k8s.io/podset-unconstrained-topology"].text() == "true") {
    facts.topology = Topology::kUnconstrained;
  }
  facts.set_group = notes["kueue.x-k8s.io/podset-group-name"].text();
  const std::string preemptable =
      lower_case(notes[kVolcanoPreemptable].otherwise(labels[kVolcanoPreemptable]).text("true"));
  facts.is_preemptable = preemptable == "true" || preemptable == "t" || preemptable == "1";
  facts.workload = notes[kKueueWorkloadAnnotation].text();
  facts.pod_group = notes[kVolcanoGroupAnnotation].text();
  facts.volcano_queue = labels[kVolcanoQueueLabel].otherwise(notes[kVolcanoQueueAnnotation]).text();
  facts.owner = owner_of(metadata);
  return facts;
}

std::string QueueFacts::key() const {
  std::string key = fmt::format("{} {} {} {} {} {}", static_cast<int>(topology), is_admitted,
                                is_preemptable, awaits_enqueue, level, set_group);
  if (!declared) return key;
  for (const auto& [resource, quantity] : declared->items()) {
    key += fmt::format(" {} {}", resource, quantity.thousandths());
  }
  return key + '.';
}

std::string owner_of(const Field& metadata) {
  std::string owner;
  metadata["ownerReferences"].for_each_item([&](const Field& one) {
    if (owner.empty()) owner = fmt::format("{}/{}", one["kind"].text(), one["name"].text());
  });
  return owner;
}

}  // namespace rq::kube
