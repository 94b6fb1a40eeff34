// Two vertices with one path get a warning, whatever the format.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "flux/loading.hpp"
#include "site/load.hpp"
#include "t/formats/json_helpers.hpp"

namespace rq {
namespace {

TEST(SharedPath, IsNamedInEachFormat) {
  const auto expect_shared = [](const std::string& path, const std::string& text,
                                const LoadOptions& options = {}) {
    Warnings warnings;
    load_graph(json_helpers::file(text), "", options, warnings);
    EXPECT_THAT(warnings, testing::ElementsAre("f.json: more than one vertex has the path " + path +
                                               ", so it does not tell them apart"));
  };
  const std::string recipe =
      "<graphml><graph><node id='c'><data key='type'>cluster</data><data key='root'>1</data></node>"
      "<node id='b'><data key='type'>box</data></node>"
      "<node id='f'><data key='type'>fan</data></node><edge source='b' target='f'/>"
      "<edge source='c' target='b'><data key='multi_scale'>3</data></edge>";
  expect_shared(
      "/cluster0/box2",
      recipe +
          "<edge source='c' target='b'><data key='id_start'>2</data></edge></graph></graphml>");
  expect_shared("/cluster0/fan0", recipe + "</graph></graphml>", {.allowlist = {"fan"}});
  expect_shared("/cluster0/oak",
                "{'version': 1, 'execution': {'R_lite': [{'rank': '0-2', 'children': {}}], "
                "'nodelist': ['oak,elm,oak']}}");
  expect_shared("/c0/fan1",
                "{'graph': {'nodes': ["
                "{'id': '0', 'metadata': {'type': 'c', 'paths': {'containment': '/c0'}}},"
                "{'id': '1', 'metadata': {'type': 'fan', 'paths': {'containment': '/c0/fan1'}}},"
                "{'id': '2', 'metadata': {'type': 'box', 'paths': {'containment': '/c0/fan1'}}}],"
                "'edges': [{'source': '0', 'target': '1'}, {'source': '0', 'target': '2'}]}}");
}

TEST(SharedPath, IsFoundExactlyWhenTwoPathsAreEqual) {
  const std::string stems[] = {"a", "a1", "a-", "a10", "b"};
  constexpr unsigned kSeeds = 3000;
  unsigned repeating = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    Graph graph;
    graph.set_root(kContainment,
                   graph.add_vertex(graph.add_kind({kCluster, "", "c", true, 1, ""}), 0, -1));
    for (int run = 0; run < 5; ++run) {
      const VertexId first = graph.size();
      const std::string& stem = stems[random() % std::size(stems)];
      const KindId kind = graph.add_kind({kCore, "", stem, random() % 6 > 0, 1, ""});
      const std::int64_t id = static_cast<std::int64_t>(random() % 14) - 2;
      graph.add_vertices(kind, id, 1 + random() % 3);
      graph.add_edges(kContainment, random() % std::min(first, 2U), first, graph.size() - first);
    }
    std::set<std::string> paths;
    for (VertexId v = 0; v < graph.size(); ++v) paths.insert(graph.path(kContainment, v));
    Warnings warnings;
    warn_of_shared_path(graph, 0, "f", warnings);
    ASSERT_EQ(warnings.size(), paths.size() < graph.size() ? 1 : 0) << "seed " << seed;
    repeating += warnings.size();
  }
  EXPECT_GT(repeating, kSeeds / 10);
  EXPECT_LT(repeating, kSeeds - kSeeds / 10);
}

}  // namespace
}  // namespace rq
