// A DaemonSet has one pod on each node.
#include "kube/filter/rule.hpp"

namespace rq::kube {

void prepare_daemon_set(Scene& scene) {
  const Pod& pod = scene.pod;
  if (pod.daemon_set.empty() || pod.exists) return;
  const auto make = [&] {
    const auto is_sibling = [name = pod.daemon_set](const Pod& other) {
      return !other.exists && other.daemon_set == name;
    };
    return Tally{is_sibling, scene.index.each_node()};
  };
  const std::string key = "daemon " + pod.name_space + '/' + pod.daemon_set;
  scene.keep_from(scene.index.tally(key, pod.name_space, make), "with its pod already");
}

}  // namespace rq::kube
