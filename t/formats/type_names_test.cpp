// A machine's own type names, as explanations put them in the plural.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "t/support/program.hpp"

namespace rq::test {
namespace {

TEST(TypeNames, HaveEnglishPlurals) {
  const std::pair<std::string, std::string> plurals[] = {
      {"chassis", "chassis"}, {"switch", "switches"}, {"proxy", "proxies"}, {"tray", "trays"},
      {"box", "boxes"},       {"bus", "buses"},       {"pdus", "pdus"},     {"mesh", "meshes"},
      {"class", "classes"},   {"blade", "blades"}};
  for (const auto& [type, plural] : plurals) {
    const std::string machine =
        scratch_file("plural.graphml",
                     "<graphml><graph><node id='c'><data key='type'>cluster</data><data "
                     "key='root'>1</data></node>"
                     "<node id='t'><data key='type'>" +
                         type + "</data></node><edge source='c' target='t'/></graph></graphml>");
    const std::string job = scratch_file(
        "plural.yaml",
        "version: 1\nresources: [{type: slot, label: s, count: 1, with: [{type: " + type +
            ", count: 4}]}]\n"
            "tasks: [{command: [app], slot: s, count: {per_slot: 1}}]\n"
            "attributes: {system: {duration: 60}}\n");
    EXPECT_THAT(run_shell("resource-query -L " + machine + " -e \"$(cat)\"", "explain " + job).out,
                testing::ContainsRegex("4 " + plural + "[^a-z]"));
  }
}

}  // namespace
}  // namespace rq::test
