#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "flux/rv1.hpp"
#include "site/load.hpp"
#include "t/formats/json_helpers.hpp"
#include "t/formats/whole_graph.hpp"
#include "t/support/refusal.hpp"

namespace rq {
namespace {

using namespace json_helpers;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string entry(const std::string& ranks, const std::string& children) {
  return "{'rank': '" + ranks + "', 'children': {" + children + "}}";
}

/// The entries are on line 2, and the hosts on line 3.
Input r(const std::string& entries, const std::string& hosts, const std::string& more = "") {
  return file("{'version': 1, 'execution': {'R_lite': [\n" + entries + "],\n'nodelist': ['" +
              hosts + "']" + more + "}}");
}

class Rv1 : public testing::Test {
 protected:
  Graph load(const Input& input) { return read_rv1exec(input, options, warnings); }
  std::string refused(const Input& input) {
    return refusal([&] { load(input); });
  }
  static std::vector<std::string> paths(const Graph& graph) {
    std::vector<std::string> all;
    for (VertexId v = 0; v < graph.size(); ++v) all.push_back(graph.path(kContainment, v));
    return all;
  }

  LoadOptions options;
  Warnings warnings;
};

TEST_F(Rv1, MakesVerticesInFileOrderAndPairsHostsWithSortedRanks) {
  const Graph graph = load(r(entry("9", "'gpu': '1', 'core': '2'") + "," + entry("4", "'ssd': '0'"),
                             "elm01,oak", ", 'properties': {'fast': '0-4'}"));
  EXPECT_THAT(paths(graph),
              ElementsAre("/cluster0", "/cluster0/oak", "/cluster0/oak/gpu1", "/cluster0/oak/core2",
                          "/cluster0/elm01", "/cluster0/elm01/ssd0"));
  EXPECT_EQ(graph.id(1), -1);
  EXPECT_EQ(graph.rank(3), 9);
  EXPECT_EQ(graph.id(4), 1);
  EXPECT_EQ(graph.kind(4).basename, "elm");
  EXPECT_EQ(graph.properties(4), (Properties{{"fast", ""}}));
  EXPECT_THAT(graph.properties(1), IsEmpty());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Rv1, OlderFilesNameTheirHostsInTheEntries) {
  const std::string r_lite =
      "[{'rank': 7, 'node': 'oak', 'children': {'core': '1'}},"
      " {'rank': '2-3', 'node': 'elm[5-6]', 'children': {}}]";
  for (const std::string& text : {"{'version': 1, 'execution': {'R_lite': " + r_lite + "}}",
                                  "{'R_lite': " + r_lite + "}", r_lite}) {
    const Graph graph = load_graph(file(text), text == r_lite ? "rv1exec" : "", options, warnings);
    EXPECT_THAT(paths(graph), ElementsAre("/cluster0", "/cluster0/oak", "/cluster0/oak/core1",
                                          "/cluster0/elm5", "/cluster0/elm6"));
    EXPECT_EQ(graph.rank(1), 7);
  }
  EXPECT_EQ(load(r("{'rank': '0', 'node': 'oak', 'children': {}}", "ash")).name(1), "ash");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Rv1, NodesWithoutHostsAreNamedByRank) {
  const Graph graph =
      load(file("{'version': 1, 'execution': {'R_lite': [" + entry("3,5", "") + "]}}"));
  EXPECT_THAT(paths(graph), ElementsAre("/cluster0", "/cluster0/node3", "/cluster0/node5"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("named by their ranks")));
}

TEST_F(Rv1, HonoursTheAllowlist) {
  options.allowlist = {"gpu"};
  EXPECT_THAT(paths(load(r(entry("0", "'core': '0-99999999999', 'gpu': '3'"), "a"))),
              ElementsAre("/cluster0", "/cluster0/gpu3"));
}

TEST_F(Rv1, WarnsOfWhatItDoesNotUse) {
  Input input = r(entry("0", "'core': '0'"), "a[0-99999999999]", ", 'expiration': 20.5");
  input.text.insert(1, json("'scheduling': {'graph': {}}, "));
  EXPECT_EQ(load(input).size(), 3);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'scheduling'"), HasSubstr("more hosts"),
                                    HasSubstr("'expiration'")));
  warnings.clear();
  EXPECT_EQ(read_rv1exec_force(input, options, warnings).size(), 3);
  EXPECT_EQ(warnings.size(), 2);
}

TEST_F(Rv1, RefusesBadFilesWithTheirLine) {
  EXPECT_EQ(refused(r("{'rank': 0, 'children': {}}", "a")),
            "f.json:2: expected a string for 'rank'");
  EXPECT_EQ(refused(r(entry("0", "'core': 4"), "a")), "f.json:2: expected a string for 'core'");
  EXPECT_THAT(refused(r(entry("-1", ""), "a")), StartsWith("f.json:2: a node has the rank -1"));
  EXPECT_EQ(refused(r(entry("1,0", ""), "a,b")),
            "f.json:2: invalid idset '1,0': the ids must rise");
  EXPECT_EQ(refused(r(entry("0-3", "") + "," + entry("2", ""), "a[0-4]")),
            "f.json:2: rank 2 is in two entries");
  EXPECT_THAT(refused(r(entry("0", ""), "a[")), StartsWith("f.json:3: invalid hostlist"));
  EXPECT_THAT(refused(r(entry("0-1", ""), "a")), HasSubstr("fewer hosts (1)"));
  EXPECT_THAT(refused(r(entry("2147483648", ""), "a")), HasSubstr("a rank is above"));
  EXPECT_THAT(refused(r(entry("0", "'core': '0', 'core': '1'"), "a")), HasSubstr("given twice"));
  EXPECT_THAT(refused(file("{'version': 2}")), HasSubstr("only version 1"));
  EXPECT_THAT(refused(file("{'version': 1}")), HasSubstr("no 'execution'"));
  EXPECT_EQ(refused(file("")), "f.json: the file is empty");
}

TEST_F(Rv1, RefusesHugeSetsBeforeExpandingThem) {
  EXPECT_EQ(refused(r(entry("0-2000000000", "'core': '0-9223372036854775807'"), "a[0-2000000000]")),
            "f.json:2: the R expands to more than 20000000 vertices");
  options.max_vertices = 11;
  EXPECT_THAT(refused(r(entry("0-9", ""), "a[0-9]", ", 'properties': {'a': '0-9', 'b': '0-9'}")),
              HasSubstr("more than 11 properties"));
}

TEST_F(Rv1, GroupsRanksByChildrenInTheOrderOfTheirText) {
  const Graph graph =
      load(r(entry("0,5", "'core': '2'") + "," + entry("1", "'core': '10'") + "," +
                 entry("2", "'gpu': '0', 'core': '2'") + "," + entry("3", "'ssd': '0'"),
             "n[4,1-3,9]", ", 'properties': {'p': '1-5'}"));
  const std::string r_lite = "[" + entry("1", "'core': '10'") + ", " +
                             entry("2", "'core': '2', 'gpu': '0'") + ", " +
                             entry("0,5", "'core': '2'") + "]";
  const std::string execution = "{'version': 1, 'execution': {'R_lite': " + r_lite +
                                ", 'nodelist': ['n[4,1-2,9]'], 'properties': {'p': '1-2,5'}, "
                                "'starttime': 0, 'expiration': 60}";
  const WholeGraph job(graph);
  EXPECT_EQ(job.written("rlite", 60), json(r_lite + "\n"));
  EXPECT_EQ(job.written("rv1_nosched", 60), json(execution + "}\n"));
  for (const std::string variant : {"", "_shorthand"}) {
    std::string scheduling = job.written("jgf" + variant, 60);
    scheduling.back() = '}';
    EXPECT_EQ(job.written("rv1" + variant, 60),
              json(execution).append(", \"scheduling\": ").append(scheduling).append("\n"));
  }
}

TEST_F(Rv1, WritesARunOfLeavesAsItsIds) {
  const Graph graph = small_machine();
  const std::vector<VertexId> cores = {3, 4, 5};
  WholeGraph job(graph);
  job.narrow({{0, 1, false}, {1, 1, false}, {3, 1, true}});
  job.listing.front().vertices = cores;
  EXPECT_EQ(job.written("rlite"), json("[" + entry("0", "'core': '1-3'") + "]\n"));
  EXPECT_THAT(claims_in({"f", job.written("rv1")}, "jgf", graph),
              ElementsAre("core1[1:x]", "core2[1:x]", "core3[1:x]", "node0[1:s]", "small0[1:s]"));
}

TEST_F(Rv1, WritesNothingForNothingAndRefusesANodeWithoutRank) {
  Graph graph = load(r(entry("0", "'ssd': '0'"), "a"));
  WholeGraph job(graph);
  EXPECT_EQ(job.written("rv1"), "");
  job.listing.clear();
  for (const std::string_view format : match_format_names()) EXPECT_EQ(job.written(format), "");

  const VertexId node = graph.add_vertex(graph.kind_id(1), 0, -1);
  graph.add_edges(kContainment, 0, node);
  graph.add_edges(kContainment, node,
                  graph.add_vertex(graph.add_kind({kCore, "c", "c", true, 1, ""}), 0, -1));
  EXPECT_THAT(refusal([&] { WholeGraph(graph).written("rlite"); }), HasSubstr("has no rank"));
}

TEST_F(Rv1, RefusesToWriteTwoNodesOfOneRank) {
  Graph graph = load(r(entry("0", "'core': '0'"), "a1"));
  const VertexId twin = graph.add_vertex(graph.kind_id(1), 2, 0);
  graph.add_edges(kContainment, 0, twin);
  graph.add_edges(kContainment, twin, graph.add_vertex(graph.kind_id(2), 0, 0));
  for (const char* format : {"rlite", "rv1"}) {
    EXPECT_EQ(refusal([&] { WholeGraph(graph).written(format); }),
              "R cannot name /cluster0/a2, which has the rank of a1; the format jgf can");
  }
}

TEST_F(Rv1, ANodeIsExclusiveOnlyIfAllOfItIsClaimed) {
  const Graph graph = load(r(entry("0-1", "'core': '0-1', 'gpu': '0'"), "n[0-1]"));
  EXPECT_THAT(claims_in(r(entry("1", "'core': '0-1'"), "n1"), "rv1exec", graph),
              ElementsAre("core0[1:x]", "core1[1:x]", "n1[1:s]"));
  EXPECT_THAT(
      claims_in(file("[" + entry("1", "'gpu': '0', 'core': '0-1'") + "]"), "rv1exec", graph),
      ElementsAre("core0[1:x]", "core1[1:x]", "gpu0[1:x]", "n1[1:x]"));
}

TEST_F(Rv1, ClaimsReachThroughSockets) {
  const Graph graph = built_in_machine();
  EXPECT_THAT(claims_in(r(entry("1", "'core': '7-8'"), "node1"), "rv1exec", graph),
              ElementsAre("core7[1:x]", "core8[1:x]", "node1[1:s]"));
  EXPECT_THAT(claims_in(r(entry("0", "'core': '0-15', 'gpu': '0-1', 'memory': '0-3'"), "node0"),
                        "rv1exec", graph),
              testing::IsSupersetOf({"socket0[1:x]", "socket1[1:x]", "node0[1:x]"}));
}

TEST_F(Rv1, ClaimsAreCheckedAgainstTheGraph) {
  Graph graph = small_machine();
  const auto refused_claim = [&](const Input& input) {
    return refusal([&] { claims_in(input, "rv1exec", graph); });
  };
  const auto portion = [](const std::string& path, int amount) {
    return r("", "",
             ", 'portions': [{'path': '" + path + "', 'amount': " + std::to_string(amount) + "}]");
  };
  EXPECT_EQ(refused_claim(r(entry("0-2000000000", ""), "node[0-2000000000]")),
            "f.json:2: no node has rank 2");
  EXPECT_EQ(refused_claim(r(entry("0", "'core': '0-99999999999'"), "node0")),
            "f.json:2: node0 has no core 4");
  EXPECT_EQ(refused_claim(r(entry("0", "'tpu': '0'"), "node0")), "f.json:2: node0 has no tpu 0");
  EXPECT_THAT(refused_claim(r(entry("0", ""), "node1")),
              HasSubstr("node1 in 'nodelist' but node0"));
  EXPECT_THAT(refused_claim(portion("/small0/node0/memory0", 65)), HasSubstr("only 64 units"));
  EXPECT_THAT(refused_claim(portion("/small0/node0/memory1", 1)), HasSubstr("not in the graph"));
  graph.add_edges(kContainment, 1, graph.add_vertex(graph.kind_id(2), 0, -1));
  EXPECT_THAT(refused_claim(r(entry("0", "'core': '0'"), "node0")),
              HasSubstr("more than one core"));
}

TEST_F(Rv1, ReadsRanksAlone) {
  EXPECT_EQ(read_ranks(read_input("data/small.r.json", 1 << 20)).text(), "0-3");
  EXPECT_EQ(read_ranks(file("[" + entry("7", "") + "," + entry("2-3", "") + "]")).text(), "2-3,7");
  EXPECT_THROW(read_ranks(r(entry("-1", ""), "a")), Error);
}

TEST_F(Rv1, RandomPlacementsSurviveEveryJsonFormat) {
  const Graph graph = small_machine();
  PathIndex index(graph);
  const auto leaves_of = [&](std::vector<Claim> claims) {
    std::erase_if(claims,
                  [&](const Claim& c) { return index.children(kContainment).any(c.vertex); });
    std::ranges::sort(claims, {}, &Claim::vertex);
    return claims;
  };
  std::mt19937 random(4);
  for (int round = 0; round < 100; ++round) {
    std::vector<Claim> held;
    for (VertexId v = 0; v < graph.size(); ++v) {
      const bool is_leaf = !index.children(kContainment).any(v);
      const Amount amount = graph.kind(v).divisible ? 16 * (1 + random() % 4) : 1;
      if (!is_leaf || random() % 3 == 0) held.push_back({v, amount, is_leaf});
    }
    if (leaves_of(held).empty()) continue;
    WholeGraph job(graph);
    job.narrow(held);
    for (const auto& [format, reader] :
         std::vector<std::pair<std::string, std::string>>{{"jgf", "jgf"},
                                                          {"jgf_shorthand", "jgf_shorthand"},
                                                          {"rv1", "jgf"},
                                                          {"rv1", "rv1exec"},
                                                          {"rv1_shorthand", "jgf_shorthand"},
                                                          {"rv1_nosched", "rv1exec"},
                                                          {"rlite", "rv1exec"}}) {
      const Input written{"f", job.written(format, 60)};
      ASSERT_EQ(leaves_of(read_claims(written, reader, graph, index)), leaves_of(held))
          << written.text;
    }
  }
}

}  // namespace
}  // namespace rq
