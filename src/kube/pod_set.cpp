#include "kube/pod_set.hpp"

#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

std::optional<Standing> read_standing(const Field& spec, const Classes& classes,
                                      Warnings& warnings) {
  std::optional<Standing> standing;
  if (spec["priority"]) {
    standing = {std::to_string(spec["priority"]->integer())};
  } else if (!spec["priorityClassName"].text().empty()) {
    standing = classes.priority_class(spec["priorityClassName"], warnings);
  }
  if (!allows_preemption(spec)) {
    if (!standing) standing = classes.default_standing();
    standing->may_preempt = false;
  }
  return standing;
}

}  // namespace

PodSet read_pod_set(const Field& pod, const Classes& classes, Warnings& warnings,
                    const ResourceList& added) {
  const Field spec = pod.required("spec");
  if (!spec.required("containers").has_content()) spec->fail("a pod needs a container");

  PodSet pods{.place = pod, .rules = NodeRules::read(spec)};
  PodAdditions additions{.containers = added};
  if (const RuntimeClass* const runtime = classes.runtime_class(spec, warnings)) {
    additions.overhead = runtime->overhead;
    pods.rules.add(runtime->rules);
  }
  pods.request = effective_request(spec, {}, additions);
  pods.standing = read_standing(spec, classes, warnings);
  warn_of_unmodelled_in_pod(pod["metadata"], spec, warnings);
  warn_of_other_scheduler(spec, warnings);
  return pods;
}

}  // namespace rq::kube
