// The extender's filter on random gangs and events, beside a search of all packings and a count.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "t/service/rig.hpp"

namespace rq::test {
namespace {

/// Whether the pods from `next` on can be packed, by trying everything.
bool can_pack(const std::vector<int>& pods, std::vector<int>& free, std::size_t next = 0) {
  if (next == pods.size()) return true;
  return std::ranges::any_of(free, [&](int& room) {
    const bool fits = (room -= pods[next]) >= 0 && can_pack(pods, free, next + 1);
    room += pods[next];
    return fits;
  });
}

TEST(Extender, PlacesASmallGangOfMixedShapesExactlyWhenItCanBePacked) {
  std::mt19937 random(1);
  int placed = 0;
  constexpr int kTrials = 150;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<int> free(3);
    std::vector<int> cpus(6);
    for (int& each : free) each = 6 + random() % 4;
    for (int& each : cpus) each = 2 + random() % 4;
    const char* const policy = std::array{"first", "pack", "spread"}[trial % 3];
    SCOPED_TRACE(fmt::format("{} on {} by {}", fmt::join(cpus, ","), fmt::join(free, ","), policy));
    const Pods gang = gang_of("a", cpus);
    Rig rig(free, policy, gang);
    const std::string first = rig.filter(gang[0]);
    ASSERT_EQ(first.size() == 2, can_pack(cpus, free)) << first;
    if (first.size() != 2) continue;
    ++placed;
    for (const TestPod& pod : gang) ASSERT_GE(free.at(rig.filter(pod)[1] - '0') -= pod.cpus, 0);
  }
  EXPECT_GT(placed, kTrials / 4);
  EXPECT_LT(placed, kTrials);
}

TEST(Extender, NeverOverbooksOrLosesTrackUnderRandomEvents) {
  constexpr int kNodes = 4;
  constexpr int kCpus = 6;
  std::mt19937 random(2);
  Rig rig(std::vector(kNodes, kCpus), "pack");
  Pods pods = {{"x", 2}, {"y", 5}};
  for (const Pods& gang :
       {gang_of("a", {3, 3, 1}), gang_of("b", {5, 2}), gang_of("c", {4, 4, 4})}) {
    pods.insert(pods.end(), gang.begin(), gang.end());
  }
  int binds = 0;
  for (int step = 0; step < 3000; ++step) {
    TestPod& pod = pods[random() % pods.size()];
    const int choice = random() % 20;
    if (choice < 3) {
      rig.show({pod}, "DELETED");
      pod.node = "";
    } else if (choice < 9) {
      rig.show({pod});
    } else if (choice == 9) {
      rig.retries(random() % 2 * 90s);
    } else if (choice == 10) {
      rig.nodes.read_events(
          event_json("MODIFIED", node_json("n0", kCpus, fmt::format(R"("step": "{}")", step))));
    } else if (pod.node.empty()) {
      const std::string node =
          rig.filter(pod, fmt::format("n{} n{}", step % kNodes, (step + 1) % kNodes));
      if (node.size() == 2 && choice < 16) rig.show({pod = pod.on(node)}), ++binds;
    }
    std::map<std::string, int> by_node;
    int total = 0;
    for (const TestPod& each : pods) {
      const Pod* const known = rig.mirror.cluster().find("uid-" + each.name);
      if (known == nullptr || known->node.empty()) continue;
      ASSERT_LE(by_node[known->node] += each.cpus, kCpus) << step;
      total += each.cpus;
    }
    ASSERT_EQ(rig.cpus_used(), total) << step;
  }
  EXPECT_GT(binds, 100);
}

}  // namespace
}  // namespace rq::test
