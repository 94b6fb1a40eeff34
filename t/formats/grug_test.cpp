#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "graph/children.hpp"
#include "site/load.hpp"
#include "t/support/refusal.hpp"

namespace rq {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Names = std::vector<std::string>;

/// GraphML from a shorthand, line for line: "LABEL KEY=VALUE..." is a vertex, whose type is its
/// label unless given, and "SOURCE>TARGET KEY=VALUE..." an edge.
std::string recipe(const Names& lines) {
  std::ostringstream xml;
  xml << "<graphml><graph>";
  for (const std::string& line : lines) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    const std::size_t arrow = word.find('>');
    if (arrow == std::string::npos) {
      xml << "<node id='" << word << "'>";
      if (line.find(" type=") == std::string::npos) xml << "<data key='type'>" << word << "</data>";
    } else {
      xml << "<edge source='" << word.substr(0, arrow) << "' target='" << word.substr(arrow + 1)
          << "'>";
    }
    while (words >> word) {
      const std::size_t equals = word.find('=');
      xml << "<data key='" << word.substr(0, equals) << "'>" << word.substr(equals + 1)
          << "</data>";
    }
    xml << (arrow == std::string::npos ? "</node>\n" : "</edge>\n");
  }
  return xml.str() + "</graph></graphml>";
}

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Names two_racks() {
  return {"cluster root=1", "rack", "node", "cluster>rack multi_scale=2",
          "rack>node multi_scale=2 id_scope=1"};
}

Names pdu_per_rack() {
  return {"panel root=1 subsystem=power", "feed type=rack", "fed type=node",
          "panel>feed e_subsystem=power gen_method=ASSOCIATE_IN",
          "feed>fed e_subsystem=power gen_method=ASSOCIATE_BY_PATH_IN as_src_uplvl=0"};
}

class Grug : public testing::Test {
 protected:
  void load_text(const std::string& text) {
    graph = load_graph({"m.graphml", text}, "", options, warnings);
  }
  void load(const Names& lines) { load_text(recipe(lines)); }
  void load_file(const std::string& path) { load_text(read_input(path, 1 << 20).text); }

  std::string text_error(const std::string& text) {
    return refusal([&] { load_text(text); });
  }
  std::string error(const Names& lines) { return text_error(recipe(lines)); }

  /// In order of creation.
  Names names(std::string_view type = "") const {
    Names all;
    for (VertexId v = 0; v < graph.size(); ++v) {
      if (type.empty() || graph.type_name(graph.type(v)) == type) all.push_back(graph.name(v));
    }
    return all;
  }

  Amount total(std::string_view type) const {
    Amount sum = 0;
    for (VertexId v = 0; v < graph.size(); ++v) {
      if (graph.type_name(graph.type(v)) == type) sum += graph.kind(v).size;
    }
    return sum;
  }

  /// "rack0(node0 node1)"
  std::string tree(std::string_view subsystem = "containment") const {
    const SubsystemId s = graph.find_subsystem(subsystem).value();
    return tree(Children(graph, s), graph.root(s));
  }
  std::string tree(const Children& children, VertexId v) const {
    std::string below;
    children.for_each(v, [&](VertexId child) { below += " " + tree(children, child); });
    return graph.name(v) + (below.empty() ? "" : "(" + below.substr(1) + ")");
  }

  LoadOptions options;
  Warnings warnings;
  Graph graph;
};

TEST_F(Grug, AnEdgeMakesAllItsInstancesBeforeTheNext) {
  load({"cluster root=1 basename=lab", "node", "core", "memory size=8 unit=GB divisible=1", "pdu",
        "cluster>node multi_scale=2", "cluster>pdu", "node>core multi_scale=2", "node>memory"});
  EXPECT_THAT(names(), ElementsAre("lab0", "node0", "node1", "core0", "core1", "core0", "core1",
                                   "memory0", "memory0", "pdu0"));
  EXPECT_EQ(tree(), "lab0(node0(core0 core1 memory0) node1(core0 core1 memory0) pdu0)");
  EXPECT_EQ(graph.kind(7).size, 8);
  EXPECT_EQ(graph.kind(7).unit, "GB");
  EXPECT_TRUE(graph.kind(7).divisible);
  EXPECT_FALSE(graph.kind(3).divisible);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Grug, OnlyNodesHaveRanks) {
  load({"cluster root=1", "a type=node", "storage_node", "b type=node", "cluster>a multi_scale=2",
        "cluster>storage_node", "cluster>b"});
  std::vector<int> ranks;
  for (VertexId v = 0; v < graph.size(); ++v) ranks.push_back(graph.rank(v));
  EXPECT_THAT(ranks, ElementsAre(-1, 0, 1, -1, 2));
}

TEST_F(Grug, IdsFollowScopeStartAndStride) {
  const auto gpus = [&](const std::string& keys) {
    load(two_racks() + Names{"gpu basename=g", "node>gpu " + keys});
    return names("gpu");
  };
  EXPECT_THAT(gpus("id_scope=0 id_start=5"), ElementsAre("g5", "g5", "g5", "g5"));
  EXPECT_THAT(gpus("id_scope=1"), ElementsAre("g0", "g1", "g0", "g1"));
  EXPECT_THAT(gpus("id_scope=2 id_start=1 id_stride=3"), ElementsAre("g1", "g4", "g7", "g10"));
  EXPECT_THAT(gpus("id_scope=9 id_start=1 id_stride=-1"), ElementsAre("g1", "g0", "g", "g-2"));
  EXPECT_THAT(gpus("id_scope=-1"), ElementsAre("g", "g", "g", "g"));
  EXPECT_EQ(graph.id(graph.size() - 1), -1);
  EXPECT_EQ(gpus("multi_scale=2 id_stride=7")[1], "g1") << "scope 0 has no stride";
}

TEST_F(Grug, AScaleOfZeroMakesNothingBelow) {
  load({"cluster root=1", "node", "core", "cluster>node multi_scale=0", "node>core"});
  EXPECT_EQ(tree(), "cluster0");
}

TEST_F(Grug, AVertexWithTwoParentsIsMadeUnderBoth) {
  load({"cluster root=1", "thin", "fat", "core", "cluster>thin", "cluster>fat", "thin>core",
        "fat>core multi_scale=2"});
  EXPECT_EQ(tree(), "cluster0(thin0(core0) fat0(core0 core1))");
}

TEST_F(Grug, AssociationsLinkExistingVertices) {
  load(two_racks() + pdu_per_rack() + Names{"watts", "fed>watts e_subsystem=power"});
  EXPECT_EQ(tree(), "cluster0(rack0(node0 node1) rack1(node2 node3))");
  EXPECT_EQ(tree("power"),
            "panel0(rack0(node0(watts0) node1(watts0)) rack1(node2(watts0) node3(watts0)))");
  EXPECT_EQ(graph.size(), 12);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Grug, TheOrderOfRootsDoesNotMatter) {
  load(two_racks() + pdu_per_rack());
  const Names usual = names();
  load(pdu_per_rack() + two_racks());
  EXPECT_EQ(names(), usual);
  EXPECT_EQ(tree("power"), "panel0(rack0(node0 node1) rack1(node2 node3))");
}

TEST_F(Grug, AnAssociationWaitsForItsTargets) {
  load({"cluster root=1", "fs", "link type=ssd", "ssd", "cluster>fs",
        "fs>link gen_method=ASSOCIATE_IN", "cluster>ssd multi_scale=2"});
  EXPECT_EQ(tree(), "cluster0(fs0(ssd0 ssd1) ssd0 ssd1)");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Grug, AnAssociationToAMadeVertexDoesNotRepeatItsContents) {
  load(two_racks() +
       Names{"fs root=1 subsystem=io", "fs>rack e_subsystem=io gen_method=ASSOCIATE_IN"});
  EXPECT_EQ(names("node").size(), 4);
  EXPECT_EQ(tree("io"), "fs0(rack0 rack1)");
}

TEST_F(Grug, TheLastLinkGivesThePathAndChildrenKeepTheirs) {
  load(two_racks() +
       Names{"io", "link type=rack", "cluster>io", "io>link gen_method=ASSOCIATE_IN"});
  EXPECT_EQ(graph.path(kContainment, 1), "/cluster0/io0/rack0");
  EXPECT_EQ(graph.path(kContainment, 3), "/cluster0/rack0/node0");
}

TEST_F(Grug, AnEdgeThatExistsIsNotMadeAgain) {
  load(two_racks() + Names{"cluster>rack gen_method=ASSOCIATE_IN"});
  EXPECT_EQ(tree(), "cluster0(rack0(node0 node1) rack1(node2 node3))");
  load({"cluster root=1", "ssd", "fs", "cluster>ssd", "cluster>fs",
        "fs>ssd gen_method=ASSOCIATE_IN", "fs>ssd gen_method=ASSOCIATE_IN"});
  EXPECT_EQ(tree(), "cluster0(ssd0 fs0(ssd0))");
}

TEST_F(Grug, WarnsOfWhatHasNoEffect) {
  load({"cluster root=1", "lost", "link type=ssd", "watts", "again type=cluster root=1", "node",
        "cluster>link gen_method=ASSOCIATE_IN", "cluster>watts e_subsystem=power", "again>node"});
  EXPECT_THAT(warnings,
              ElementsAre("m.graphml:2: vertex 'lost' is left out: no root reaches it",
                          HasSubstr(":5: vertex 'again' is a second root"),
                          HasSubstr(":7: edge 'cluster' -> 'link' links nothing"),
                          HasSubstr(":8: edge 'cluster' -> 'watts' is in subsystem 'power'")));
  EXPECT_EQ(tree(), "cluster0(node0)");
}

TEST_F(Grug, TheAllowlistMovesChildrenUp) {
  options.allowlist = {"node"};
  load(two_racks() + pdu_per_rack());
  EXPECT_EQ(tree(), "cluster0(node0 node1 node2 node3)");
  EXPECT_EQ(tree("power"), "panel0(node0 node1 node2 node3)");
  EXPECT_EQ(graph.size(), 6);
  EXPECT_EQ(graph.rank(4), 3);
}

TEST_F(Grug, TheAllowlistKeepsEveryWayUpOnce) {
  const Names lines =
      two_racks() + Names{"io", "link type=rack", "cluster>io", "io>link gen_method=ASSOCIATE_IN"};
  options.allowlist = {"node", "io"};
  load(lines);
  EXPECT_EQ(tree(), "cluster0(node0 node1 node2 node3 io0(node0 node1 node2 node3))");
  options.allowlist = {"node"};
  load(lines);
  EXPECT_EQ(tree(), "cluster0(node0 node1 node2 node3)");
}

TEST_F(Grug, ReadsWhatNetworkXWrites) {
  load_text(R"(<?xml version='1.0' encoding='utf-8'?>
    <graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="d3" for="edge" attr.name="multi_scale" attr.type="double"/>
      <key id="d2" for="node" attr.name="colour" attr.type="string"/>
      <key id="type" for="node" attr.name="root" attr.type="boolean"/>
      <key id="d0" for="node" attr.name="type" attr.type="string"><default>node</default></key>
      <graph edgedefault="directed">
        <edge source="0" target="1"><data key="d3">2.0</data></edge>
        <node id="1"><data key="d2">red</data><data key="type">False</data></node>
        <node id="0"><data key="type">True</data><data key="d0">cluster</data></node>
      </graph>
    </graphml>)");
  EXPECT_EQ(tree(), "cluster0(node0 node1)");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Grug, ReadsWhatYEdWrites) {
  load_text(R"(<g:graphml xmlns:g="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y">
      <g:key id="d1" for="node" yfiles.type="nodegraphics"/>
      <g:key id="d2" for="all" attr.name="size"><g:default xml:space="preserve"/></g:key>
      <g:graph id="G" edgedefault="directed">
        <g:data key="d0"/>
        <g:node id="n0" yfiles.foldertype="group">
          <g:data key="d1"><y:Group><y:Label>My cluster</y:Label></y:Group></g:data>
          <g:graph id="n0:">
            <g:node id="n0::n0"><g:data key="root">1</g:data>
              <g:data key="type"><![CDATA[cluster]]></g:data><g:data key="d2"/></g:node>
          </g:graph>
        </g:node>
        <g:node id="n1"><g:data key="type">
          no<!-- split -->de
        </g:data><y:Shape/></g:node>
        <g:edge id="e0" source="n0::n0" target="n1"/>
      </g:graph>
    </g:graphml>)");
  EXPECT_EQ(tree(), "cluster0(node0)");
  EXPECT_EQ(graph.kind(0).size, 1);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Grug, WarnsOfAMistypedKeyAndOfUndirectedEdges) {
  load_text(
      R"(<graphml><key id="k" for="edge" attr.name="multiscale"/><graph edgedefault="undirected">
    <node id="a"><data key="type">cluster</data><data key="root">1</data></node>
    <node id="b"><data key="type">node</data></node>
    <edge source="a" target="b"><data key="k">4</data></edge></graph></graphml>)");
  EXPECT_THAT(warnings,
              ElementsAre("m.graphml:4: key 'multiscale' is ignored; did you mean 'multi_scale'?",
                          HasSubstr(":4: undirected edges")));
}

TEST_F(Grug, WarnsOfAMistypedKeyWhereverItsValueIsGiven) {
  load_text(R"(<graphml>
    <key id="a" for="edge" attr.name="multiscale"><default>4</default></key>
    <key id="b" for="node" attr.name="id_start"><default>1</default></key>
    <key id="c" for="all" attr.name="id_strde"/>
    <key id="d" for="all" attr.name="size"><default>2</default></key>
    <key id="e" for="all" attr.name="colour"><default>red</default></key><graph>
    <node id="x"><data key="type">a</data><data key="root">1</data><data key="c">2</data></node>
    <node id="y"><data key="type">node</data></node>
    <edge source="x" target="y"><data key="c">2</data><data key="a">8</data></edge>
    </graph></graphml>)");
  EXPECT_EQ(graph.kind(1).size, 2);
  EXPECT_THAT(warnings,
              ElementsAre("m.graphml:2: key 'multiscale' is ignored; did you mean 'multi_scale'?",
                          "m.graphml:3: key 'id_start' is ignored; it belongs on an <edge>",
                          "m.graphml:9: key 'id_strde' is ignored; did you mean 'id_stride'?"));
}

TEST_F(Grug, BadValuesNameTheirLine) {
  const auto third_line = [&](const std::string& line) {
    return error({"cluster root=1", "node", line});
  };
  EXPECT_THAT(third_line("cluster>node gen_method=MULTIPLE"),
              HasSubstr("m.graphml:3: unknown gen_method 'MULTIPLE'; did you mean 'MULTIPLY'?"));
  EXPECT_THAT(third_line("cluster>nodes"),
              HasSubstr(":3: edge 'cluster' -> 'nodes': there is no vertex 'nodes'; did you"));
  for (const std::string number : {"two", "1.5", "1,000", "1.000", "+-1", "9223372036854775808"}) {
    EXPECT_THAT(third_line("cluster>node multi_scale=" + number),
                HasSubstr(":3: multi_scale '" + number + "' is not a whole number"));
  }
  EXPECT_THAT(third_line("cluster>node multi_scale=-1"), HasSubstr("must not be negative"));
  EXPECT_THAT(third_line("cluster>node d7=1"), HasSubstr(":3: no <key> declares 'd7'"));
  EXPECT_THAT(third_line("cluster>node size=2"), HasSubstr("it belongs on a <node>"));
  EXPECT_THAT(third_line("core size=-4"), HasSubstr(":3: size '-4' must not be negative"));
  EXPECT_THAT(third_line("core size=1 size=2"), HasSubstr("was already given as '1'"));
  EXPECT_THAT(third_line("core root=maybe"), HasSubstr(":3: root 'maybe' is not 1, 0, true or"));
  EXPECT_THAT(third_line("core type="), HasSubstr(":3: vertex 'core' has no type"));
  EXPECT_THAT(third_line("node"), HasSubstr(":3: vertex 'node' is already declared on line 2"));
}

TEST_F(Grug, BadFilesNameTheCause) {
  EXPECT_THAT(text_error(" \n"), HasSubstr("m.graphml: the file is empty"));
  EXPECT_THAT(text_error("version: 1"), HasSubstr("m.graphml:1: not a machine description"));
  EXPECT_THAT(text_error("<!-- never closed"), HasSubstr("bad XML"));
  EXPECT_THAT(text_error("<graphml>\n<graph>\n</graphml>"), HasSubstr("m.graphml:3: bad XML"));
  EXPECT_THAT(text_error("<html/>"), HasSubstr("expected a <graphml> element, found <html>"));
  EXPECT_THAT(text_error("<graphml/>"), HasSubstr("no vertices"));
  EXPECT_THAT(text_error("<graphml/>\n<graphml/>"), HasSubstr(":2: bad XML: a second"));
  EXPECT_THAT(text_error("<!DOCTYPE graphml [<!ENTITY a 'b'>]><graphml/>"), HasSubstr("entity"));
  EXPECT_THAT(text_error("<graphml><graph>\n<egde/></graph></graphml>"),
              HasSubstr(":2: unexpected <egde>"));
  EXPECT_THAT(text_error("<graphml><graph><edge source='a'/></graph></graphml>"),
              HasSubstr("<edge> has no 'target'"));
  EXPECT_THAT(error({"cluster"}), HasSubstr("no vertex is a root"));
}

TEST_F(Grug, ACycleNamesTheEdgeThatClosesIt) {
  EXPECT_EQ(error({"core", "node", "cluster root=1", "core>node", "node>core", "cluster>node"}),
            "m.graphml:4: edge 'core' -> 'node' closes a cycle");
  EXPECT_THAT(error({"cluster root=1", "loop", "loop>loop"}), HasSubstr(":3: edge 'loop'"));
}

TEST_F(Grug, AnAssociationNeverClosesACycle) {
  EXPECT_THAT(error(two_racks() + Names{"node>rack gen_method=ASSOCIATE_IN"}),
              HasSubstr(":6: edge 'node' -> 'rack' closes a cycle by putting rack0 below node0"));
  EXPECT_THAT(error(two_racks() + Names{"node>node gen_method=ASSOCIATE_IN"}),
              HasSubstr("node0 below itself"));
  EXPECT_THAT(error({"cluster root=1", "a", "b", "cluster>a", "cluster>b",
                     "a>b gen_method=ASSOCIATE_IN", "b>a gen_method=ASSOCIATE_IN"}),
              AllOf(HasSubstr(":6: edge 'a' -> 'b'"), HasSubstr("closes a cycle")));
  EXPECT_THAT(
      error(two_racks() + Names{"fs root=1 subsystem=io", "fs>cluster gen_method=ASSOCIATE_IN"}),
      HasSubstr("puts the root of 'containment' below fs0"));
}

TEST_F(Grug, TheLimitOnVerticesIsExact) {
  options.max_vertices = 7;
  load(two_racks());
  EXPECT_EQ(graph.size(), 7);
  options.max_vertices = 6;
  EXPECT_THAT(error(two_racks()), AllOf(HasSubstr("7 vertices"), HasSubstr("--max-vertices")));
}

TEST_F(Grug, HugeMachinesAreRefusedBeforeTheyAreMade) {
  EXPECT_THAT(error({"cluster root=1", "node", "core", "cluster>node multi_scale=4294967296",
                     "node>core multi_scale=4294967296"}),
              HasSubstr("over 9223372036854775807 vertices"));
  const Names wide = {"cluster root=1", "node", "link type=node", "switch",
                      "cluster>node multi_scale=10000"};
  EXPECT_THAT(error(wide + Names{"cluster>switch multi_scale=10000",
                                 "switch>link gen_method=ASSOCIATE_IN"}),
              HasSubstr(":7: edge 'switch' -> 'link' brings the machine to 100020000 edges"));
  EXPECT_THAT(error(wide + Names{"cluster>switch", "switch>link gen_method=ASSOCIATE_IN", "port",
                                 "link>port multi_scale=10000"}),
              HasSubstr("100010002 vertices"));
}

TEST_F(Grug, DepthIsLimited) {
  const auto chain = [](int levels, int edges_per_level) {
    Names lines = {"v1 root=1"};
    for (int i = 2; i <= levels; ++i) {
      lines.push_back("v" + std::to_string(i));
      const std::string edge = "v" + std::to_string(i - 1) + ">" + lines.back();
      lines.insert(lines.end(), edges_per_level, edge);
    }
    return lines;
  };
  load(chain(kMaxGraphDepth, 1));
  EXPECT_EQ(graph.size(), kMaxGraphDepth);
  EXPECT_THAT(error(chain(kMaxGraphDepth + 1, 1)), HasSubstr("more than 200 levels"));
  EXPECT_THAT(error(chain(100, 2)), HasSubstr("--max-vertices"));
  EXPECT_THAT(
      error(chain(kMaxGraphDepth, 1) + Names{"io", "v1>io", "io>v2 gen_method=ASSOCIATE_IN"}),
      HasSubstr("edge 'io' -> 'v2' makes the machine more than 200 levels"));
}

TEST_F(Grug, AssociationsThatDoubleAtEveryLevelAreRefused) {
  Names lines = {"v0 root=1", "a", "b", "v0>a", "v0>b"};
  for (int i = 1; i < 50; ++i) {
    const std::string vertex = "v" + std::to_string(i);
    lines.push_back(vertex + (i % 2 == 0 ? " type=a" : " type=b"));
    std::ostringstream edge;
    edge << 'v' << i - 1 << '>' << vertex << " gen_method=ASSOCIATE_IN e_subsystem=" << vertex;
    lines.insert(lines.end(), 2, edge.str());
  }
  options.max_vertices = 100'000;
  EXPECT_THAT(error(lines), HasSubstr("is taken too many times"));
}

TEST_F(Grug, OverflowIsRefused) {
  for (const std::string keys : {"id_start=9223372036854775807", "id_start=-9223372036854775808",
                                 "id_scope=1 id_stride=90000000000000"}) {
    EXPECT_THAT(error({"cluster root=1", "node", "cluster>node multi_scale=3 " + keys}),
                HasSubstr(":3: edge 'cluster' -> 'node' gives ids beyond"));
  }
  EXPECT_THAT(error(two_racks() + Names{"ssd size=4000000000000000000", "node>ssd"}),
              HasSubstr(":6: vertex 'ssd' makes the total size of type 'ssd' overflow"));
}

TEST_F(Grug, TheKubernetesClusterIsTheSameAtEveryLevelOfDetail) {
  for (const std::string level : {"high", "medium", "low"}) {
    load_file("data/kube-" + level + "-lod.graphml");
    EXPECT_THAT((std::vector{total("node"), total("core"), total("gpu"), total("memory")}),
                ElementsAre(29, 29 * 160, 116, 29 * 512));
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Grug, TheOtherExamplesLoad) {
  load_file("data/small.graphml");
  EXPECT_EQ(total("core"), 32);
  load_file("data/power-and-bandwidth.graphml");
  EXPECT_EQ(tree("power"),
            "panel0(power0 pdu0(power0 node0 node1 node2 node3) "
            "pdu1(power0 node4 node5 node6 node7))");
  EXPECT_EQ(tree("pfs1bw"), "pfs0(bandwidth0 node0 node1 node2 node3 node4 node5 node6 node7)");
  EXPECT_THAT(warnings, IsEmpty());
  graph = built_in_machine();
  EXPECT_EQ(total("core"), 32);
  EXPECT_EQ(graph.path(kContainment, graph.size() - 1), "/tiny0/rack0/node1/socket1/memory3");
}

TEST_F(Grug, OtherFormatsAreToldFromTheContent) {
  load_text(R"({"note": {"graph": "\"graph\":"}, "version": 1, "execution": {
      "R_lite": [{"rank": "0", "children": {"core": "0-1"}}], "nodelist": ["n3"]}})");
  EXPECT_EQ(tree(), "cluster0(n3(core0 core1))");
  load_text(R"({"kind": "execution", "graph": {"edges": [], "nodes": [{"id": "0", "metadata":
      {"type": "cluster", "id": 0, "paths": {"containment": "/cluster0"}}}]}})");
  EXPECT_EQ(tree(), "cluster0");
  EXPECT_THAT(
      [&] {
        load_graph({"m", ""}, "grub", options, warnings);
      },
      testing::ThrowsMessage<Error>(HasSubstr("did you mean 'grug'?")));
}

}  // namespace
}  // namespace rq
