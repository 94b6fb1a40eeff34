#include "kube/pods.hpp"

#include <gtest/gtest.h>

#include <atomic>

#include "kube/json_list.hpp"
#include "t/kubernetes/yaml.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

/// "NAME on NODE: MILLICPUS" for each pod that takes up room, or the error.
std::string bound_in(Text text) {
  try {
    Warnings warnings;
    std::string found;
    for (const auto& pod : kube::read_pods(scratch_file("pods", text), 1 << 30, warnings)) {
      if (pod.node.empty()) continue;
      const Amount cpu = pod.pod->request.find("cpu")->thousandths();
      found += pod.name + " on " + pod.node + ": " + std::to_string(cpu) + '\n';
    }
    return found;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(BoundPods, AreThoseWithANodeThatHaveNotEnded) {
  const std::string placed = asking("cpu: 2") + ", nodeName: n";
  EXPECT_EQ(bound_in(pod(placed, "name: a, namespace: x", "phase: Pending") +
                     pod(placed, "name: b, deletionTimestamp: now", "phase: Running") +
                     pod(placed, "name: c", "phase: Succeeded") +
                     pod(placed, "name: d", "phase: Failed") + pod(asking("cpu: 2"), "name: e") +
                     pod(asking("cpu: 2"), "name: f", "nominatedNodeName: m")),
            "x/a on n: 2000\ndefault/b on n: 2000\ndefault/f on m: 2000\n");
}

TEST(BoundPods, CountAsTheLargerSizeWhileResized) {
  const auto resized = [](Text had, Text reason) {
    return bound_in(R"({"kind": "PodList", "items": [{"metadata": {"name": "p"}, "spec": {
        "nodeName": "n", "containers": [{"name": "c", "resources": {"requests": {"cpu": 2}}}]},
        "status": {"conditions": [{"type": "PodResizePending", "reason": ")" +
                    reason + R"("}], "containerStatuses": [{"name": "c", "resources": {},
        "allocatedResources": {"cpu": )" +
                    had + "}}]}}]}");
  };
  EXPECT_EQ(resized("3", "Deferred"), "default/p on n: 3000\n");
  EXPECT_EQ(resized("1", "Deferred"), "default/p on n: 2000\n");
  EXPECT_EQ(resized("1", "Infeasible"), "default/p on n: 1000\n");
}

constexpr int kManyPods = 900;

/// Several pieces long, with a pod on each line. `extra` goes at the start of each spec.
std::string long_list(Text extra, Text last_cpu = "900m") {
  std::string text = R"({"items": [)";
  for (int i = 1; i <= kManyPods; ++i) {
    text += R"({"metadata": {"name": "p", "note": ")" + std::string(1200, 'x') +
            R"("}, "spec": {)" + extra +
            R"("nodeName": "n", "containers": [{"resources": {"requests": {"cpu": ")" +
            (i < kManyPods ? std::to_string(i) + "m\"}}}]}},\n" : last_cpu + "\"}}}]}}");
  }
  return text + R"(], "kind": "PodList"})";
}

TEST(BoundPods, AreAllReadInOrderFromALongList) {
  std::string expected;
  for (int i = 1; i <= kManyPods; ++i) expected += "default/p on n: " + std::to_string(i) + '\n';
  const std::string list = long_list("");
  EXPECT_EQ(bound_in(list), expected);
  std::atomic<int> valid_pieces = 0;
  EXPECT_TRUE(kube::for_each_piece(kube::source_of_text(list), [&](std::size_t,
                                                                   const Input& piece) {
    valid_pieces +=
        kube::skim_json_list(piece, {}, [](const kube::Field&, const kube::SecondLook&) {}) ? 1 : 0;
    return true;
  }));
  EXPECT_GE(valid_pieces, 3);
  // Something within each pod looks like the start of the next.
  EXPECT_EQ(bound_in(long_list(R"("volumes": [{}, {"metadata": {}}], )")), expected);
}

TEST(BoundPods, FaultsInALongListHaveTheirLines) {
  const std::string place = scratch_path("pods") + ":900: ";
  EXPECT_TRUE(bound_in(long_list("", "1x")).starts_with(place + "'1x' is not a quantity"));
  std::string list = long_list("");
  list.resize(list.rfind(R"("spec")"));
  EXPECT_TRUE(bound_in(list).starts_with(place)) << bound_in(list);
}

}  // namespace
}  // namespace rq::test
