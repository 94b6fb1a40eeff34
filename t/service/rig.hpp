// A copy of a cluster that a test feeds by hand, and the service around it.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/split.hpp"
#include "live/follower.hpp"
#include "service/service.hpp"
#include "t/service/objects.hpp"

namespace rq::test {

using namespace service;
using namespace std::chrono_literals;
using Pods = std::vector<TestPod>;

inline constexpr std::string_view kOneZone =
    R"("kueue.x-k8s.io/podset-required-topology": "zone",)";

inline Pods gang_of(const std::string& name, const std::vector<int>& cpus) {
  Pods pods;
  pods.reserve(cpus.size());
  for (const int each : cpus) {
    pods.push_back(
        {fmt::format("{}{}", name, pods.size()), each, name, static_cast<int>(cpus.size())});
  }
  return pods;
}

/// One pod of four cpus on each of n0, n1...
inline Pods fillers(int count) {
  Pods pods(count);
  for (int i = 0; i < count; ++i) {
    pods[i] = TestPod{fmt::format("low{}", i), 4}.on(fmt::format("n{}", i));
  }
  return pods;
}

inline Pods with_priority(int priority, Pods pods) {
  for (TestPod& pod : pods) pod.spec += fmt::format(R"("priority": {},)", priority);
  return pods;
}

inline TestPod nominated(TestPod pod, std::string_view node) {
  pod.status = fmt::format(R"({{"nominatedNodeName": "{}"}})", node);
  return pod;
}

/// Nodes n0, n1... with these cpus, two to a zone.
struct Rig {
  explicit Rig(const std::vector<int>& cpus, const std::string& policy = "low",
               const Pods& listed = {}, const std::string& scheduler = "")
      : mirror({{.load = {.allowlist = {}, .topology = {"zone"}}, .settings = {.policy = policy}},
                std::make_shared<kube::Catalog>(),
                scheduler},
               60s, log) {
    for (std::size_t i = 0; i < cpus.size(); ++i) {
      const std::string name = fmt::format("n{}", i);
      nodes.read_events(
          event_json("ADDED", node_json(name, cpus[i], fmt::format(R"("zone": "z{}")", i / 2))));
      all += name + ' ';
    }
    show(listed);
    for (const Resource each : kResources) mirror.set_synced(each, true);
  }

  void show(const Pods& some, std::string_view event = "MODIFIED") {
    for (const TestPod& pod : some) pods.read_events(event_json(event, pod.json()));
  }

  /// It covers the pods of that gang.
  void add_budget(const std::string& gang, int allowed) {
    WatchStream(Resource::kBudgets, mirror)
        .read_events(event_json(
            "ADDED",
            fmt::format(
                R"({{"metadata": {{"name": "{0}", "namespace": "ns", "resourceVersion": "1"}}, "spec": )"
                R"({{"selector": {{"matchLabels": {{"kueue.x-k8s.io/pod-group-name": "{0}"}}}}}}, )"
                R"("status": {{"disruptionsAllowed": {1}}}}})",
                gang, allowed)));
  }

  /// The node, or the reason.
  std::string filter(const TestPod& pod, std::string_view offered = "") {
    const auto names = split(offered.empty() ? all : offered, " ");
    const std::string reply =
        post("/extender/filter", fmt::format(R"({{"Pod": {}, "Nodes": null, "NodeNames": ["{}"]}})",
                                             pod.json(), fmt::join(names, "\", \"")));
    std::string node = json_at(reply, "NodeNames");
    if (!node.empty()) return node;
    return json_at(reply, fmt::format("FailedAndUnresolvableNodes/{}", names.back()))
        .substr(kRefusalMark.size());
  }

  /// The nodes on which the scheduler may evict, if it proposes each of these bound pods.
  std::string preempt(const TestPod& pod, const Pods& victims) {
    std::vector<std::string> candidates;
    for (const TestPod& victim : victims) {
      candidates.push_back(
          fmt::format(R"("{}": {{"Pods": [{{"UID": "uid-{}"}}]}})", victim.node, victim.name));
    }
    const std::string reply =
        post("/extender/preempt", fmt::format(R"({{"Pod": {}, "NodeNameToMetaVictims": {{{}}}}})",
                                              pod.json(), fmt::join(candidates, ", ")));
    EXPECT_EQ(json_at(reply, "error"), "absent");
    std::string allowed;
    for (const TestPod& victim : victims) {
      if (mentions(reply, "uid-" + victim.name)) allowed += victim.node + ' ';
    }
    return allowed;
  }

  /// The reply's `Error`, if this node alone is offered.
  std::string filter_error(const TestPod& pod, std::string_view node) {
    return json_at(post("/extender/filter",
                        fmt::format(R"({{"Pod": {}, "NodeNames": ["{}"]}})", pod.json(), node)),
                   "Error");
  }

  std::string filter_all(const Pods& some) {
    std::string text;
    for (const TestPod& pod : some) text += (text.empty() ? "" : " ") + filter(pod);
    return text;
  }

  std::string post(const std::string& path, const std::string& body) {
    return service.answer({"POST", path, {}, body}).body;
  }
  std::string get(const std::string& path, std::string_view at) {
    return json_at(service.answer({"GET", path}).body, at);
  }
  int cpus_used() { return std::stoi(get("/v1/stat", "use/core/used")) / 1000; }

  std::string retries(Clock::duration later = 0s) {
    mirror.review(Clock::now() + later);
    std::string names;
    while (const auto retry = mirror.next_write(Clock::now())) names += retry->name + ' ';
    return names;
  }

  std::string logged;
  Log log{[this](std::string_view text) { logged.append(text) += '\n'; }};
  Mirror mirror;
  Service service{mirror, log};
  WatchStream nodes{Resource::kNodes, mirror};
  WatchStream pods{Resource::kPods, mirror};
  std::string all;
};

}  // namespace rq::test
