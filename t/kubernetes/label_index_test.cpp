// Many selectors over many pods or nodes: the answers hold, and few pairs are tried.
#include "kube/label_index.hpp"

#include <fmt/core.h>

#include "kube/nodes.hpp"
#include "kube/pod_index.hpp"
#include "kube/queueing/node_room.hpp"
#include "kube/volcano/hyper_nodes.hpp"
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

/// The first requirement is one that all pods meet.
kube::Term term_for_app(int app) {
  using enum kube::Requirement::Test;
  return {{"all", kIn, {"yes"}}, {"app", kIn, {std::to_string(app)}}};
}

Properties labels_of_app(int app) { return {{"all", "yes"}, {"app", std::to_string(app)}}; }

TEST(BySelector, KeepsTheOrderAndVisitsEachOnce) {
  using enum kube::Requirement::Test;
  kube::BySelector<int> index;
  for (std::size_t i = 0; i < kube::kFewSelectors; ++i) index.add({}, 0);
  index.add({{"b", kIn, {"1", "1", "2"}}}, 1);
  index.add({{"a", kNotIn, {"2"}}}, 2);
  index.add({{"a", kIn, {"2"}}}, -1);
  index.add({{"a", kIn, {"1"}}}, 3);
  std::vector<int> visited;
  index.for_each_candidate({{"a", "1"}, {"b", "1"}}, [&](int item) { visited.push_back(item); });
  std::erase(visited, 0);
  EXPECT_EQ(visited, (std::vector{1, 2, 3}));
}

TEST(PodIndex, TriesFewPairsOfTallyAndPod) {
  constexpr int kApps = 1000;
  Warnings warnings;
  Engine engine(kube::read_cluster({"nodes", node("n", "pods: 9")}, {}, warnings));
  kube::PodIndex index(engine);
  const Place pods = *kube::pool_of(engine.tree(), index.vertex(0), kube::kPodsType);
  const Claim claim{engine.tree().vertex_at(pods), 1, true};
  std::vector<Booking> bookings;
  for (int app = 0; app < kApps; ++app) {
    kube::Pod pod{"default", labels_of_app(app)};
    pod.anti_affinity.push_back({{term_for_app(app)}, {"default"}, {}, "host"});
    pod.anti_affinity.back().make_key();
    const auto tag = std::make_shared<kube::PodTag>();
    tag->pod = std::make_shared<const kube::Pod>(std::move(pod));
    bookings.push_back({Window::from(0, 0), engine.placement_of({&claim, 1})});
    bookings.back().placement.tag = tag;
    index.change(app + 1, bookings.back(), 1);
  }

  std::size_t tries = 0;
  for (int app = 0; app < kApps; ++app) {
    const auto counts = [&tries, app](const kube::Pod& pod) {
      ++tries;
      return kube::holds_on(term_for_app(app), pod.labels);
    };
    const kube::Tally& tally = index.tally(std::to_string(app), "default", [&] {
      return kube::Tally{counts, index.each_node(), term_for_app(app)};
    });
    ASSERT_EQ(tally.total, 1);
    index.change(app + 1, bookings[app], -1);
    ASSERT_EQ(tally.total, 0);
    index.change(app + 1, bookings[app], 1);
    ASSERT_EQ(tally.total, 1);
    index.for_each_repulsion(*kube::pod_tag(bookings[app].placement.tag).pod,
                             [&](const kube::Tally*) { ++tries; });
  }
  EXPECT_LT(tries, 4 * kube::kFewSelectors * kApps);
}

TEST(ManySelectors, StillRepelAndHold) {
  std::string dump;
  for (int i = 0; i < 80; ++i) {
    const std::string app = fmt::format("x{}", i);
    dump += node(app, "cpu: 4, pods: 9", "host: " + app) +
            app_pod(app, apart(app, "host") + cpus("1") + ", nodeName: " + app, "name: " + app) +
            object("policy/v1", "PodDisruptionBudget", "name: " + app,
                   fmt::format("spec: {{minAvailable: {}, selector: {{matchLabels: {{app: {}}}}}}}",
                               i == 79 ? 1 : 0, app));
  }
  const auto on = [](Text name) { return app_pod("x70", cpus("1") + ", nodeName: " + name); };
  expect_has(session("", "check a", {on("x70")}, dump), "with a pod that repels it");
  EXPECT_EQ(session("", "check a", {on("x71")}, dump).find("repels"), std::string::npos);
  expect_has(session("", "drain x79", {}, dump), "budget default/x79 allows no eviction");
  EXPECT_EQ(session("", "drain x78", {}, dump).find("budget"), std::string::npos);
}

TEST(HyperNodeMembers, AreSoughtByWhatTheirNamesMustBeginWith) {
  const std::pair<std::string, std::string> cases[] = {{"^rack7-\\d+$", "rack7-"},
                                                       {"^ab", "ab"},
                                                       {"^ab?", "a"},
                                                       {"^ab{0,2}", "a"},
                                                       {"^ab*c", "a"},
                                                       {"^a.b", "a"},
                                                       {"^a|b", ""},
                                                       {"ab", ""},
                                                       {"^(ab)", ""},
                                                       {"^", ""}};
  for (const auto& [pattern, prefix] : cases) {
    EXPECT_EQ(kube::volcano::prefix_of({{}, true, "", pattern, {}}), prefix) << pattern;
  }
}

TEST(HyperNodeMembers, AreFoundAmongMany) {
  std::vector<kube::Node> nodes;
  kube::ByName<kube::volcano::HyperNode> hyper_nodes;
  for (int i = 0; i < 150; ++i) {
    const std::string name = fmt::format("n{}", i);
    nodes.push_back({name, labels_of_app(i), {}});
    kube::volcano::HyperNode::Member member{{}, true, "", "", {}};
    if (i % 3 == 0) member.name = name;
    if (i % 3 == 1) member.pattern = '^' + name + '$';
    if (i % 3 == 2) member.labels = {term_for_app(i)};
    hyper_nodes[name] = {{}, 1, "", {member}};
  }
  kube::volcano::label_with_tiers(hyper_nodes, nodes);
  for (kube::Node& one : nodes) EXPECT_EQ(one.properties["topology.volcano.sh/tier1"], one.name);
}

}  // namespace
}  // namespace rq::test
