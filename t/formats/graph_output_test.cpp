#include "report/graph_output.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "flux/grug.hpp"
#include "io/dot_text.hpp"
#include "shell/grug2dot.hpp"
#include "site/load.hpp"
#include "t/support/program.hpp"

namespace rq {
namespace {

namespace fs = std::filesystem;
using test::contents_of;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kExample = "data/power-and-bandwidth.graphml";

Graph example() {
  Warnings warnings;
  return load_graph({kExample, contents_of(kExample)}, "grug", {}, warnings);
}

std::string written(const Graph& graph, const std::vector<SubsystemId>& subsystems,
                    std::string_view format) {
  std::ostringstream out;
  write_graph(graph, subsystems, format, out);
  return out.str();
}

int count(const std::string& text, const std::string& part) {
  int found = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++found;
  return found;
}

Properties data_of(const GraphmlElement& element) {
  Properties data;
  for (const GraphmlDatum& datum : element.data) data[datum.name] = datum.value;
  return data;
}

TEST(GraphOutput, DotHasOnlyTheSubsystemsAskedFor) {
  const Graph graph = example();
  const SubsystemId power = graph.find_subsystem("power").value();
  const std::string dot = written(graph, {power}, "dot");
  EXPECT_EQ(count(dot, "fillcolor"), 14);
  EXPECT_EQ(count(dot, " -> "), 13);
  EXPECT_THAT(dot, AllOf(HasSubstr(R"(label="power0\n1200 W")"), Not(HasSubstr("core0"))));

  const std::string both = written(graph, {kContainment, power, power}, "dot");
  EXPECT_EQ(count(both, "fillcolor"), 141 + 4);
  EXPECT_EQ(count(both, " -> "), 140 + 13);
}

TEST(GraphOutput, DotKeepsTextAsText) {
  EXPECT_EQ(dot_quoted("a\"]; \\N &lt;\n\t\\"), R"("a\"]; \\N &amp;lt;\n \\")");
  Graph graph;
  graph.set_root(kContainment, graph.add_vertex(graph.add_kind_named({}, "x\"y", 0), 0, -1));
  EXPECT_THAT(written(graph, {kContainment}, "dot"), HasSubstr(R"(0 [label="x\"y")"));
}

TEST(GraphOutput, GraphmlReadsBack) {
  Graph graph = example();
  const VertexId node = 5;
  graph.set_property(node, "a\"<b>", "</data>&\x01");
  graph.set_down(node, true);
  graph.set_serial(node, 900);
  const GraphmlDocument document = read_graphml(
      {"out", written(graph, {kContainment, graph.find_subsystem("power").value()}, "graphml")});
  ASSERT_EQ(document.nodes.size(), 145);
  ASSERT_EQ(document.edges.size(), 153);
  EXPECT_EQ(document.nodes[node].id, "n900");
  EXPECT_EQ(data_of(document.nodes[node]), (Properties{{"type", "node"},
                                                       {"basename", "node"},
                                                       {"name", "node0"},
                                                       {"id", "0"},
                                                       {"rank", "0"},
                                                       {"size", "1"},
                                                       {"status", "down"},
                                                       {"path.containment", "/lab0/rack0/node0"},
                                                       {"path.power", "/panel0/pdu0/node0"},
                                                       {"property.a\"<b>", "</data>&\uFFFD"}}));
  EXPECT_EQ(document.edges[4].source + ">" + document.edges[4].target, "n1>n900");
  EXPECT_EQ(data_of(document.edges.back()), (Properties{{"subsystem", "power"}}));
}

TEST(GraphOutput, AnUnknownFormatIsAnError) {
  EXPECT_THAT(graph_format_names(), testing::ElementsAre("dot", "graphml"));
  EXPECT_THAT([] { written({}, {}, "dto"); },
              testing::ThrowsMessage<Error>(HasSubstr("did you mean 'dot'?")));
}

/// Runs in an empty folder of its own.
class Grug2dot : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder);
    fs::current_path(folder);
  }
  void TearDown() override {
    fs::current_path(top);
    fs::remove_all(folder);
  }

  int run(const std::vector<std::string>& arguments) {
    out.str("");
    err.str("");
    return run_grug2dot(arguments, out, err);
  }

  const fs::path top = fs::current_path();
  const std::string recipe = top / kExample;
  const fs::path folder = test::scratch_path("grug2dot");
  std::ostringstream out;
  std::ostringstream err;
};

TEST_F(Grug2dot, WritesBasenamesAndRelationsToTheCurrentFolder) {
  EXPECT_EQ(run({recipe}), 0);
  EXPECT_EQ(out.str() + err.str(), "");
  const std::string dot = contents_of("power-and-bandwidth.dot");
  EXPECT_THAT(
      dot, AllOf(HasSubstr("label=\"lab\""), HasSubstr("supplies_to"), Not(HasSubstr("MULTIPLY"))));
  EXPECT_EQ(count(dot, " -> "), 10);
  EXPECT_EQ(count(dot, std::string(dot_colors(0).fill)), 5);
  EXPECT_EQ(count(dot, std::string(dot_colors(2).fill)), 3);
}

TEST_F(Grug2dot, MoreAddsSizesSubsystemsMethodsAndScales) {
  EXPECT_EQ(run({"--more", "-o", "-", recipe}), 0);
  EXPECT_THAT(out.str(), AllOf(HasSubstr(R"(size 100 GB/s, divisible\npfs1bw)"),
                               HasSubstr("MULTIPLY x16"), HasSubstr("ASSOCIATE_BY_PATH_IN")));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Grug2dot, TheOutputMayBeAFileOrAFolder) {
  fs::create_directory("pictures");
  EXPECT_EQ(run({recipe, "-o", "pictures"}), 0);
  EXPECT_EQ(run({recipe, "-o", "lab.gv"}), 0);
  EXPECT_EQ(contents_of("lab.gv"), contents_of("pictures/power-and-bandwidth.dot"));
  EXPECT_EQ(run({recipe, "-o", "absent/lab.dot"}), 1);
  EXPECT_THAT(err.str(), HasSubstr("absent/lab.dot: cannot write: No such file"));
}

TEST_F(Grug2dot, NeverOverwritesTheRecipe) {
  fs::copy_file(recipe, "lab.dot");
  EXPECT_EQ(run({"lab.dot"}), 1);
  EXPECT_EQ(contents_of("lab.dot"), contents_of(recipe));
}

TEST_F(Grug2dot, ABadRecipeWritesNothing) {
  std::ofstream("bad.graphml")
      << "<graphml><graph>\n<edge source='a' target='b'/></graph></graphml>";
  EXPECT_EQ(run({"bad.graphml"}), 1);
  EXPECT_THAT(err.str(), HasSubstr("bad.graphml:2: edge 'a' -> 'b'"));
  EXPECT_FALSE(fs::exists("bad.dot"));
}

TEST_F(Grug2dot, ExplainsItself) {
  EXPECT_EQ(run({"--help"}), 0);
  EXPECT_THAT(out.str(), HasSubstr("--more"));
  EXPECT_EQ(run({"--version"}), 0);
  EXPECT_THAT(out.str(), testing::MatchesRegex("grug2dot [0-9.]+\n"));
  EXPECT_EQ(run({}), 1);
  EXPECT_THAT(err.str(), HasSubstr("expected one GRUG file"));
  EXPECT_EQ(run({"--less", recipe}), 1);
  EXPECT_THAT(err.str(), HasSubstr("'--less'"));
}

}  // namespace
}  // namespace rq
