#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "flux/jgf.hpp"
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
using testing::Not;
using testing::StartsWith;
using Texts = std::vector<std::string>;

std::string vertex(int id, const std::string& type, const std::string& path,
                   const std::string& more = "") {
  return "{'id': '" + std::to_string(id) + "', 'metadata': {'type': '" + type +
         "', 'paths': {'containment': '" + path + "'}" + (more.empty() ? "" : ", " + more) + "}}";
}

std::string edge(int source, int target) {
  return "{'source': '" + std::to_string(source) + "', 'target': '" + std::to_string(target) + "'}";
}

/// The n-th vertex is on line n + 1, and the edges follow.
Input jgf(const Texts& vertices, const Texts& edges) {
  const auto lines = [](const Texts& items) {
    std::string text;
    for (const std::string& item : items) text.append(text.empty() ? "\n" : ",\n").append(item);
    return text;
  };
  return file("{'graph': {'nodes': [" + lines(vertices) + "], 'edges': [" + lines(edges) + "]}}");
}

const std::string kRoot = vertex(0, "cluster", "/cluster0");
const std::string kNode1 = vertex(1, "node", "/cluster0/node1");
const std::string kSmallRoot = vertex(0, "cluster", "/small0", "'basename': 'small'");

class Jgf : public testing::Test {
 protected:
  Graph load(const Input& input) { return read_jgf(input, options, warnings); }
  std::string refused(const Input& input) {
    return refusal([&] { load(input); });
  }
  /// A root and one node with this metadata.
  static Input node_with(const std::string& metadata) {
    return jgf({kRoot, vertex(1, "node", "/cluster0/node1", metadata)}, {edge(0, 1)});
  }
  static Texts children(const Graph& graph, VertexId parent) {
    Texts names;
    Children(graph, kContainment).for_each(parent, [&](VertexId v) {
      names.push_back(graph.name(v));
    });
    return names;
  }

  LoadOptions options;
  Warnings warnings;
};

TEST_F(Jgf, FillsInDefaults) {
  const Graph graph = load(node_with(""));
  EXPECT_EQ(graph.root(kContainment), 0);
  EXPECT_EQ(graph.kind(1), (Kind{kNode, "node", "node", true, 1, "", false}));
  EXPECT_EQ(graph.id(1), 1);
  EXPECT_EQ(graph.rank(1), -1);
  EXPECT_THAT(graph.given_paths(kContainment), IsEmpty());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Jgf, ReadsEveryKey) {
  const Graph graph = load(node_with(
      "'basename': 'b', 'name': 'elm007', 'id': 3, 'uniq_id': 40, 'rank': 2, 'size': 8, 'unit': "
      "'GB', 'divisible': true, 'status': 1, 'properties': {'a\\u00e9': 'x\\n'}, 'other': [null]"));
  EXPECT_EQ(graph.kind(1), (Kind{kNode, "b", "elm007", false, 8, "GB", true}));
  EXPECT_EQ(graph.serial(1), 40);
  EXPECT_EQ(graph.rank(1), 2);
  EXPECT_TRUE(graph.is_down(1));
  EXPECT_EQ(graph.properties(1), (Properties{{"aé", "x\n"}}));
  EXPECT_EQ(graph.path(kContainment, 1), "/cluster0/node1");
}

TEST_F(Jgf, OnlyANodeTakesItsIdFromItsName) {
  EXPECT_EQ(load(node_with("'name': 'elm042'")).id(1), 42);
  EXPECT_EQ(load(node_with("'name': 'elm', 'uniq_id': 9")).id(1), 9);
  EXPECT_EQ(load(jgf({kRoot, vertex(5, "rack", "/c/r", "'name': 'r8'")}, {edge(0, 5)})).id(1), 5);
}

TEST_F(Jgf, OrdersChildrenByEdgeEvenIfEdgesComeFirst) {
  const Graph graph =
      load(file("{'graph': {'edges': [" + edge(0, 2) + "," + edge(0, 1) + "], 'nodes': [" + kNode1 +
                "," + vertex(2, "node", "/cluster0/node2") + "," + kRoot + "]}}"));
  EXPECT_THAT(children(graph, 2), ElementsAre("node2", "node1"));
}

TEST_F(Jgf, SkipsEdgesBackToAParent) {
  const Graph graph = load(jgf({kRoot, kNode1}, {edge(1, 0), edge(0, 1)}));
  EXPECT_THAT(children(graph, 0), ElementsAre("node1"));
  EXPECT_THAT(children(graph, 1), IsEmpty());
}

TEST_F(Jgf, ReadsOlderFormsOfProperties) {
  for (const std::string none : {"[]", "''", "null"}) {
    EXPECT_THAT(load(node_with("'properties': " + none)).properties(1), IsEmpty()) << none;
  }
  EXPECT_EQ(load(node_with("'properties': ['fast', 'old']")).properties(1),
            (Properties{{"fast", ""}, {"old", ""}}));
  for (const std::string bad : {"[1]", "'fast'", "3", "nil"}) {
    EXPECT_THAT(refused(node_with("'properties': " + bad)), StartsWith("f.json:3: ")) << bad;
  }
}

TEST_F(Jgf, ReadsNumbersAsIdsAndPassesOverRelations) {
  const Graph graph = load(jgf(
      {kRoot,
       "{'id': 12 , 'metadata': {'type': 'node', 'paths': {'containment': '/cluster0/node12'}}}"},
      {"{'source': 0, 'target': '12', 'relation': 'contains', 'directed': true}"}));
  EXPECT_THAT(children(graph, 0), ElementsAre("node12"));
  EXPECT_THAT(refused(jgf({kRoot}, {"{'source': 0.5, 'target': 0}"})), HasSubstr("whole number"));
}

TEST_F(Jgf, TakesPathsFromEdgesIfTheFileHasNone) {
  const Graph graph = load(jgf(
      {"{'id': '2', 'metadata': {'type': 'core'}}", "{'id': '1', 'metadata': {'type': 'node'}}",
       "{'id': '0', 'metadata': {'type': 'cluster'}}", "{'id': '3', 'metadata': {'type': 'pdu'}}"},
      {"{'source': '1', 'target': '2', 'metadata': {'name': ':containment.contains'}}", edge(0, 1),
       "{'source': '3', 'target': '1', 'metadata': {'name': ':power.supplies_to'}}"}));
  EXPECT_EQ(graph.path(kContainment, 0), "/cluster0/node1/core2");
  EXPECT_EQ(graph.path(graph.find_subsystem("power").value(), 1), "/pdu3/node1");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Jgf, AttachWarnsOnlyOfPathsThatItRepeats) {
  Graph graph = small_machine();
  const auto attach = [&](const std::string& name) {
    const std::string node =
        vertex(60, "node", "/small0/" + name, "'rank': 9, 'name': '" + name + "'");
    attach_jgf(graph, jgf({kSmallRoot, node}, {edge(0, 60)}), options, warnings);
    return std::ranges::count_if(warnings, [](const std::string& warning) {
      return warning.find("has the path /small0/node1,") != std::string::npos;
    });
  };
  EXPECT_EQ(attach("node1"), 1);
  EXPECT_EQ(attach("node8"), 1);
}

TEST_F(Jgf, ReadsTheSchedulingKeyOfAnR) {
  EXPECT_EQ(load(file("{'version': 1, 'scheduling': " + node_with("").text + "}")).size(), 2);
}

TEST_F(Jgf, AllowlistMovesChildrenUp) {
  options.allowlist = {"core"};
  const Graph graph = load(read_input("data/small.jgf.json", 1 << 20));
  EXPECT_EQ(children(graph, 0).size(), 8);
  EXPECT_EQ(graph.path(kContainment, 8), "/small0/core3");
  EXPECT_EQ(graph.serial(8), 11);
  EXPECT_FALSE(graph.find_type("memory"));
}

TEST_F(Jgf, AllowlistLeavesAloneWhatItKeeps) {
  options.allowlist = {"node", "ssd"};
  const Graph graph = load(
      jgf({kRoot, vertex(7, "fan", "/cluster0/fan7"), kNode1, vertex(2, "node", "/cluster0/node2"),
           vertex(3, "ssd", "/cluster0/node2/ssd3", "'status': 1, 'properties': {'a': 'b'}"),
           vertex(4, "ssd", "/else/where")},
          {edge(0, 7), edge(0, 1), edge(0, 2), edge(2, 3), edge(1, 3), edge(1, 4)}));
  EXPECT_THAT(children(graph, 1), ElementsAre("ssd3", "ssd4"));
  EXPECT_EQ(graph.path(kContainment, 3), "/cluster0/node2/ssd3") << "by its first parent";
  EXPECT_EQ(graph.path(kContainment, 4), "/else/where");
  EXPECT_TRUE(graph.is_down(3));
  EXPECT_EQ(graph.properties(3), (Properties{{"a", "b"}}));
}

TEST_F(Jgf, AllowlistStaysWithinTheLimitOnEdges) {
  // Five nodes share a box of five disks: 15 edges, and 30 without the box.
  Texts vertices = {kRoot, vertex(20, "box", "/box/a")};
  Texts edges;
  for (int i = 1; i <= 5; ++i) {
    vertices.insert(vertices.end(), {vertex(i, "node", "/n/a"), vertex(10 + i, "ssd", "/s/a")});
    edges.insert(edges.end(), {edge(0, i), edge(i, 20), edge(20, 10 + i)});
  }
  options.max_vertices = 20;
  EXPECT_EQ(refused(jgf(vertices, edges)), "");
  options.allowlist = {"node", "ssd"};
  EXPECT_THAT(refused(jgf(vertices, edges)), HasSubstr("more than 20 edges"));
}

TEST_F(Jgf, WarnsOfStraysAndRepeatedSerials) {
  load(jgf({kRoot, kNode1}, {}));
  EXPECT_EQ(load(node_with("'uniq_id': 0")).serial(1), 1);
  EXPECT_THAT(warnings, ElementsAre(StartsWith("f.json:3: no edges lead from a root to node1"),
                                    HasSubstr("new uniq_id")));
}

TEST_F(Jgf, CopesWithCarelessTyping) {
  EXPECT_EQ(load(node_with("'size': 4.00 , 'rank': 3")).kind(1).size, 4);
  EXPECT_EQ(refused(node_with("// note")), "f.json:3: invalid JSON: it has no comments");
  load(jgf({kRoot, vertex(1, " Node", "/cluster0/n")}, {edge(0, 1)}));
  EXPECT_THAT(warnings, ElementsAre("f.json:3: type ' Node' is not the type 'node'"));
}

TEST_F(Jgf, RefusesBadValuesWithTheirLine) {
  EXPECT_EQ(refused(node_with("'size': -1")), "f.json:3: 'size' must be at least 0");
  EXPECT_EQ(refused(node_with("'rank': 2147483648")),
            "f.json:3: 'rank' must be at most 2147483647");
  EXPECT_EQ(refused(node_with("'status': 2")), "f.json:3: 'status' must be at most 1");
  EXPECT_EQ(refused(node_with("'properties': {'a': 1}")), "f.json:3: expected a string for 'a'");
  for (const std::string size : {"9223372036854775808", "1.5", "4.", "'4'", "null"}) {
    EXPECT_THAT(refused(node_with("'size': " + size)), StartsWith("f.json:3: expected a"));
  }
}

TEST_F(Jgf, RefusesBadShapesWithTheirLine) {
  const std::string node2 = vertex(2, "node", "/cluster0/node2");
  EXPECT_EQ(refused(jgf({kRoot, kNode1, kNode1}, {})), "f.json:4: vertex '1' is defined twice");
  EXPECT_EQ(refused(jgf({kRoot}, {edge(0, 7)})),
            "f.json:3: an edge names vertex '7', which is not in 'nodes'");
  EXPECT_EQ(refused(jgf({kRoot, kNode1}, {edge(0, 1), edge(0, 1)})),
            "f.json:5: the edge from cluster0 to node1 is given twice");
  EXPECT_EQ(refused(jgf({kRoot, kNode1, node2}, {edge(0, 1), edge(1, 2), edge(2, 1)})),
            "f.json:7: the edge from node2 to node1 closes a cycle");
  EXPECT_THAT(refused(jgf({kRoot}, {edge(0, 0)})), HasSubstr("closes a cycle"));
  EXPECT_THAT(refused(jgf({kRoot, vertex(1, "cluster", "/b")}, {})), HasSubstr("two roots"));
  EXPECT_THAT(refused(jgf({kNode1}, {})), HasSubstr("no root"));
  EXPECT_THAT(refused(jgf({}, {})), HasSubstr("no root"));
  EXPECT_THAT(refused(jgf({"{'id': '5', 'metadata': {'type': 'a'}}", kRoot}, {})),
              HasSubstr("'paths'"));
  EXPECT_THAT(refused(file("{'nodes': []}")), HasSubstr("no 'graph' key"));
}

TEST_F(Jgf, RefusesBrokenJsonWithItsLine) {
  for (const char* metadata : {"'a': [1 2]", "'a': [1,]", "'a' 1", "'a': nul", "'a': 01", "'a': 'b",
                               "'a': '\\q'", "'a': '\xff'", "'a': 1,", "'a': 'b': 1", "a: 1"}) {
    EXPECT_THAT(refused(node_with(metadata)), StartsWith("f.json:3: ")) << metadata;
  }
  const std::string whole = node_with("'a': [true, null, 1.5]").text;
  EXPECT_THAT(refused(file(whole + "\n{}")), StartsWith("f.json:5: invalid JSON"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(refused(file(whole.substr(0, size))), StartsWith("f.json:")) << size;
  }
}

TEST_F(Jgf, EnforcesLimits) {
  const auto chain = [](int levels, bool upwards) {
    Texts vertices{kRoot};
    Texts edges;
    for (int i = 1; i < levels; ++i) {
      vertices.push_back(vertex(i, "box", "/a/b"));
      edges.insert(upwards ? edges.begin() : edges.end(), edge(i - 1, i));
    }
    return jgf(vertices, edges);
  };
  for (const bool upwards : {false, true}) {
    EXPECT_EQ(refused(chain(kMaxGraphDepth, upwards)), "");
    EXPECT_THAT(refused(chain(kMaxGraphDepth + 1, upwards)), HasSubstr("200 levels deep"));
  }
  EXPECT_THAT(refused(node_with("'a': " + std::string(5000, '[') + std::string(5000, ']'))),
              HasSubstr("nested more than"));
  options.max_vertices = 3;
  EXPECT_EQ(refused(chain(4, false)), "f.json:5: the graph has more than 3 vertices");
}

TEST_F(Jgf, AttachAddsOnlyWhatIsNew) {
  Graph graph = small_machine();
  const Graph before = graph;
  const Input part =
      jgf({kSmallRoot, vertex(50, "node", "/small0/node0", "'id': 0, 'rank': 0"),
           vertex(51, "fpga", "/small0/node0/card"), vertex(2, "node", "/small0/node2")},
          {edge(0, 50), edge(50, 51), edge(0, 2)});
  attach_jgf(graph, part, options, warnings);
  attach_jgf(graph, part, options, warnings);
  ASSERT_EQ(graph.size(), before.size() + 2);
  for (VertexId v = 0; v < before.size(); ++v) {
    EXPECT_EQ(graph.kind_id(v), before.kind_id(v));
    EXPECT_EQ(graph.serial(v), before.serial(v));
  }
  EXPECT_THAT(children(graph, 0), ElementsAre("node0", "node1", "node2"));
  EXPECT_EQ(children(graph, 1).back(), "fpga51");
  EXPECT_EQ(graph.path(kContainment, before.size()), "/small0/node0/card");
  EXPECT_EQ(graph.serial(before.size() + 1), 52);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("new uniq_id")));
}

TEST_F(Jgf, AttachRefusesWhatDoesNotFit) {
  const auto refused_part = [&](const Input& part) {
    Graph graph = small_machine();
    return refusal([&] { attach_jgf(graph, part, options, warnings); });
  };
  EXPECT_EQ(refused_part(node_with("")), "f.json:2: cluster0 would be a second root beside small0");
  EXPECT_THAT(refused_part(jgf({kNode1}, {})), HasSubstr("no edges lead to it"));
  EXPECT_THAT(refused_part(jgf({vertex(0, "rack", "/small0")}, {})), HasSubstr("existing cluster"));
  EXPECT_THAT(
      refused_part(jgf({kSmallRoot, vertex(2, "core", "/small0/node0/core0")}, {edge(2, 0)})),
      HasSubstr("closes a cycle"));
  options.max_vertices = small_machine().size();
  EXPECT_THAT(refused_part(jgf({kSmallRoot, vertex(90, "node", "/small0/n")}, {edge(0, 90)})),
              HasSubstr("takes the graph past"));
}

TEST_F(Jgf, WritesUnitsUnlessTheMachineCameFromJgf) {
  EXPECT_THAT(WholeGraph(built_in_machine()).written("jgf"), HasSubstr(json("'unit': 'GB'")));
  EXPECT_THAT(WholeGraph(small_machine()).written("jgf"), Not(HasSubstr("unit")));
}

TEST_F(Jgf, WritesFluxionsKeysInPostOrder) {
  const Graph graph = small_machine();
  WholeGraph job(graph);
  job.narrow({{0, 1, false}, {7, 1, false}, {13, 24, true}});
  Result result{graph, job.listing, 0, 60};
  result.label = [](VertexId v) { return v == 13 ? "scratch" : ""; };
  result.agfilter = [](VertexId v) {
    return std::vector<std::pair<std::string, std::string>>(v == 0, {"core", "used:0, total:8"});
  };
  std::string out;
  make_result_writer("jgf")->write(result, out);
  EXPECT_EQ(out,
            json("{'graph': {'nodes': [{'id': '13', 'metadata': {'type': 'memory', 'id': 0, "
                 "'rank': -1, 'exclusive': true, 'size': 24, 'divisible': true, "
                 "'paths': {'containment': '/small0/node1/memory0'}, 'ephemeral': {'label': "
                 "'scratch'}}}, {'id': '7', 'metadata': {'type': 'node', 'id': 1, 'rank': 1, "
                 "'properties': {'accelerated': ''}, 'paths': {'containment': '/small0/node1'}}}, "
                 "{'id': '0', 'metadata': {'type': 'cluster', 'basename': 'small', 'id': 0, "
                 "'rank': -1, 'paths': {'containment': '/small0'}, 'agfilter': {'core': 'used:0, "
                 "total:8'}}}], 'edges': [{'source': '7', 'target': '13'}, {'source': '0', "
                 "'target': '7'}]}}\n"));
  EXPECT_THAT(claims_in({"f", out}, "jgf", graph),
              ElementsAre("memory0[24:x]", "node1[1:s]", "small0[1:s]"));
}

TEST_F(Jgf, ShorthandLeavesOutWhatAnExclusiveVertexImplies) {
  const Graph graph = small_machine();
  WholeGraph job(graph);
  job.narrow({{0, 1, false}, {1, 1, true}, {2, 1, true}, {7, 1, true}, {13, 24, true}});
  const Input written{"f", job.written("jgf_shorthand", 60)};
  EXPECT_THAT(written.text, HasSubstr(json("'writer': 'fluxion:jgf_shorthand'")));
  EXPECT_THAT(claims_in(written, "jgf_shorthand", graph),
              ElementsAre("node0[1:x]+", "memory0[24:x]", "node1[1:x]", "small0[1:s]"));
  EXPECT_EQ(claims_in(written, "jgf", graph).front(), "node0[1:x]");
  EXPECT_EQ(job.written("jgf_shorthand"), job.written("jgf"));
  EXPECT_THAT(job.written("jgf", 60), Not(HasSubstr("writer")));
}

TEST_F(Jgf, ClaimsAreCheckedAgainstTheGraph) {
  const Graph graph = small_machine();
  const auto refused_claim = [&](const Texts& vertices) {
    return refusal([&] { claims_in(jgf(vertices, {}), "jgf", graph); });
  };
  const auto core = [](int id, const std::string& more) {
    return vertex(id, "core", "/small0/node0/core0", more);
  };
  EXPECT_EQ(refused_claim({core(99, "'id': 0")}), "");
  EXPECT_EQ(refused_claim({kNode1}), "f.json:2: /cluster0/node1 is not in the graph");
  EXPECT_THAT(refused_claim({core(0, "'rank': 3")}), HasSubstr("another rank"));
  EXPECT_THAT(refused_claim({core(0, "'id': 3")}), HasSubstr("id 3 here but 0 in the graph"));
  EXPECT_THAT(refused_claim({core(0, "'size': 2")}), HasSubstr("size 2 here but 1"));
  EXPECT_THAT(refused_claim({core(0, ""), core(1, "'id': 0")}), HasSubstr("named twice"));
  EXPECT_THAT(refused_claim({vertex(0, "memory", "/small0/node0/memory0", "'size': 65")}),
              HasSubstr("size 65 here but 64"));
  EXPECT_THAT(refusal([&] { claims_in(file("{}"), "jfg", graph); }), HasSubstr("unknown reader"));
}

/// Awkward names, twins, odd ids, given paths, and a second subsystem that shares vertices.
Graph random_graph(std::mt19937& random) {
  const Texts types = {"node", "core", "memory", "a \"box\""};
  const Texts stems = {"node", "core", "n0", "", "é\\\t"};
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  Graph graph;
  const SubsystemId power = graph.add_subsystem("power");
  const auto add = [&] {
    const std::int64_t id = static_cast<std::int64_t>(random() % 12) - 1;
    const Kind kind{graph.add_type(types[random() % types.size()]),
                    stems[random() % stems.size()],
                    "",
                    true,
                    one_in(3) ? 64 : 1,
                    one_in(3) ? "GB" : "",
                    one_in(4)};
    const std::string name =
        (one_in(4) ? "x" : kind.basename) + (one_in(5) ? "" : std::to_string(id));
    const VertexId v = graph.add_vertex(graph.add_kind_named(kind, name, id), id, random() % 3 - 1);
    graph.set_serial(v, v * 1000 + random() % 1000);
    if (one_in(5)) graph.set_property(v, stems[random() % stems.size()], "\"");
    return v;
  };
  graph.set_root(power, add());
  graph.set_root(kContainment, add());
  for (int i = random() % 40; i > 0; --i) {
    const VertexId v = add();
    graph.add_edges(kContainment, 1 + random() % (v - 1), v);
    if (one_in(6)) graph.set_path(kContainment, v, "/else/where" + std::to_string(v));
    if (one_in(4)) graph.add_edges(power, 0, v);
  }
  return graph;
}

std::map<std::int64_t, std::string> by_serial(const Graph& graph) {
  std::map<std::int64_t, std::string> facts;
  for (VertexId v = 0; v < graph.size(); ++v) {
    const Kind& kind = graph.kind(v);
    std::string& text = facts[graph.serial(v)];
    text = testing::PrintToString(std::tuple(graph.type_name(kind.type), kind.basename,
                                             graph.name(v), graph.id(v), graph.rank(v), kind.size,
                                             kind.unit, kind.divisible, graph.properties(v)));
    for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
      text.append(" ").append(graph.path(s, v)).append(graph.root(s) == v ? " root:" : ":");
      Children(graph, s).for_each(
          v, [&](VertexId c) { text.append(" ").append(std::to_string(graph.serial(c))); });
    }
  }
  return facts;
}

TEST_F(Jgf, RandomGraphsLoadBackEqualAndClaimThemselves) {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    const Graph graph = random_graph(random);
    const Input written{"f", WholeGraph(graph).written("jgf")};
    ASSERT_EQ(by_serial(load(written)), by_serial(graph)) << written.text;

    PathIndex paths(graph);
    std::vector<Claim> claims = read_claims(written, "jgf", graph, paths);
    std::ranges::sort(claims, {}, &Claim::vertex);
    ASSERT_EQ(claims.size(), graph.size());
    for (VertexId v = 0; v < graph.size(); ++v) {
      ASSERT_EQ(claims[v], (Claim{v, graph.kind(v).size, true}));
    }

    Graph twice = graph;
    attach_jgf(twice, written, options, warnings);
    ASSERT_EQ(by_serial(twice), by_serial(graph));
  }
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace
}  // namespace rq
