// From file to printed answer: the kinds of request that Fluxion refuses or answers wrongly, and
// what `explain` says of those that do not fit.

#include <gtest/gtest.h>

#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

/// 2 nodes of 2 sockets, each with 2 cores and a gpu; 32 GiB on each node, and 2 ssds on the rack.
const std::string& lab() {
  static const std::string options =
      "-P low -L " + scratch_file("lab", recipe_of({{"cluster", "rack", 1},
                                                    {"rack", "node", 2},
                                                    {"rack", "ssd", 2, 6'000'000'000, "B"},
                                                    {"node", "socket", 2},
                                                    {"node", "memory", 1, 32, "GiB"},
                                                    {"socket", "core", 2},
                                                    {"socket", "gpu", 1}}));
  return options;
}

std::string cores(std::string_view count) { return entry("core", count); }
std::string on_a_node(std::string_view with) { return entry("node", "1", with); }

struct RequestCase {
  std::string resources;
  std::string expected;
};

/// Tries each on the empty machine.
void expect_alone(const std::string& options, std::initializer_list<RequestCase> cases) {
  std::string commands;
  std::string expected;
  for (const RequestCase& one : cases) {
    const std::string name = "j" + std::to_string(&one - cases.begin());
    write_job(name, one.resources);
    commands += "match without_allocating " + name + "\n";
    expected += one.expected + (one.expected.ends_with("none") ? " #1\n" : " #1 MATCHED\n");
  }
  EXPECT_FITS(answers(options, commands), expected);
}

TEST(Requests, LevelsMayBeLeftOut) {
  expect_alone(lab(), {
                          {on_a_node(slot("1", cores("1"))), "core0"},
                          {on_a_node(slot("4", cores("1"))), "core0 core1 core2 core3"},
                          {slot("1", cores("3")), "core0 core1 core2"},
                          {slot("1", cores("5")), "none"},
                          {entry("rack", "1", slot("1", entry("gpu", "1"))), "gpu0"},
                      });
}

TEST(Requests, CoresStayByTheirGpus) {
  write_job("j", on_a_node(slot("1", cores("1") + "," + entry("gpu", "1"))));
  EXPECT_EQ(answers(lab(), "M allocate j j"), "core0 gpu0 #1\ncore2 gpu1 #2\n");
}

TEST(Requests, EveryFormOfCountTakesTheMostThatFits) {
  const auto of = [](std::string_view count) { return on_a_node(slot("1", cores(count))); };
  expect_alone(lab(), {
                          {of("2-3"), "core0 core1 core2"},
                          {of("2+"), "core0 core1 core2 core3"},
                          {of("'1-9:3:*'"), "core0 core1 core2"},
                          {of("'1,2,7'"), "core0 core1"},
                          {of("{min: 1, max: 2}"), "core0 core1"},
                          {of("{min: 1, operator: +, operand: 2}"), "core0 core1 core2"},
                          {on_a_node(slot("2", cores("1+"))), "core0 core1 core2 core3"},
                          {of("9223372036854775807"), "none"},
                      });
}

TEST(Requests, UnitsAreConverted) {
  const auto memory = [](std::string_view count) { return slot("1", entry("memory", count)); };
  expect_alone(lab(), {
                          {memory("32768, unit: MiB"), "memory0[32]"},
                          {memory("32769, unit: MiB"), "none"},
                          {memory("34, unit: GB"), "memory0[32]"},
                          {memory("1, unit: TiB"), "none"},
                          {slot("1", entry("ssd", "6000000001")), "ssd0[6000000000] ssd1 ..."},
                      });
  write_job("j", memory("1, unit: W"));
  EXPECT_FITS(answers(lab(), "m allocate j"), "none #1\nERROR: j:2: cannot convert W ...\n");
}

TEST(Requests, EntriesSideBySideAreAllPlaced) {
  const std::string other = "slot, label: t";
  expect_alone(lab(),
               {
                   {on_a_node(slot("1", cores("1")) + "," + entry(other, "1", cores("2"))),
                    "core0 core2 core3"},
                   {on_a_node(slot("1", cores("3")) + "," + entry(other, "1", cores("2"))), "none"},
                   // The first choice for the first entry is the only one for the second.
                   {on_a_node(slot("1", entry("gpu", "1"))) + "," +
                        entry("node", "1, id: '0'", entry(other, "1", cores("1"))),
                    "core0 gpu0"},
                   {entry("node", "1, id: '1'", slot("1", cores("1, id: '3'"))), "core3"},
               });
}

TEST(Requests, DivisiblePoolsAreSharedOutAndChargedOutsideSlots) {
  write_job("part", entry("node", "1, id: '0'", slot("1", entry("memory", "12"))));
  write_job("beside", entry("rack", "1",
                            entry("ssd", "7, unit: GB") + "," + on_a_node(slot("1", cores("1")))));
  EXPECT_EQ(answers(lab() + " --divisible memory,ssd",
                    "M allocate part part part\nc 1\nm allocate part\nM allocate beside beside"),
            "memory0[12] #1\nmemory0[12] #2\nnone #3\nmemory0[12] #4\n"
            "core0 ssd0[6000000000] ssd1[1000000000] #5\nnone #6\n");
  EXPECT_FITS(answers(lab(), "M allocate part part\nm allocate beside"),
              "memory0[32] #1\nnone #2\nWARNING: beside:2: 'ssd' ... not booked ...\ncore0 #3\n");
}

TEST(Requests, SharingIsHonouredBothWays) {
  write_job("shared", slot("1", entry("node", "1, exclusive: false", cores("1"))));
  write_job("whole", entry("node", "2, exclusive: true"));
  EXPECT_FITS(answers(lab(), "M allocate shared shared whole\nc 1\nc 2\nm allocate whole"),
              "core0 #1\ncore1 #2\nnone #3\n"
              "core0 core1 gpu0 socket0 core2 core3 gpu1 socket1 memory0[32] node0 ... node1 #4\n");
}

TEST(Requests, LocalityTakesTheShortestRunThatHolds) {
  scratch_file("row", recipe_of({{"cluster", "node", 10}}));
  write_job("j", slot("2", entry("node", "1")));
  EXPECT_EQ(answers("-L row -P locality",
                    "t /cluster0/node1 down\nt /cluster0/node5 down\nt /cluster0/node8 down\n"
                    "M allocate j j j"),
            "node6 node7 #1\nnode2 node3 #2\nnode0 node4 #3\n");
}

TEST(Requests, WattsRunOutBeforeCores) {
  const std::string text =
      answers("-G data/power-and-bandwidth.graphml -S ALL -P low",
              "m allocate data/power-job.yaml\nfill data/power-job.yaml\n"
              "explain data/power-job.yaml\nstat\nshow\nc 1\nfill data/power-job.yaml");
  EXPECT_FITS(text,
              "power0[250] power0[250] bandwidth0[5] core0 core1 core2 core3 #1\n"
              "INFO: Placed 7 jobs ...\n...\n"
              "  needs 250 W of power; /panel0 has 0 W left\n"
              "  8 nodes: 6 lack 250 W of free power, 2 lack 4 free cores\n...\n"
              "INFO: Use of core: 32 of 128 (25.0%)\n...\n"
              "INFO: Use of power: 2000 of 2000 W (100.0%)\n"
              "INFO: Use of bandwidth: 40 of 100 GB/s (40.0%)\n...\n"
              "panel0 ... power 2000 W used, 0 W free ...\n...\n"
              "INFO: Placed 1 job; ...\n");
  EXPECT_FITS(transcript("-G data/power-and-bandwidth.graphml", "explain data/power-job.yaml"),
              "...\n... (there is some in the subsystem 'power'; add that to -S)\n...\n");
}

TEST(Requests, ThoseThatMeanNothingAreNeverSatisfiable) {
  scratch_file("cut", "version: 1\nresources: [{type: node,\n");
  write_job("type", slot("1", entry("cores", "1")));
  write_job("ranks", slot("1", cores("1")), "constraints: {ranks: [x]}");
  write_job("typo", slot("1", cores("1")), "constraint: {ranks: ['1']}");
  EXPECT_FITS(answers(lab(),
                      "m satisfiability cut\nm satisfiability type\nm satisfiability ranks\n"
                      "m satisfiability typo\nm allocate type\nlist"),
              "ERROR: cut: ... invalid YAML ...\n...\nUnsatisfiable\n"
              "ERROR: type:2: the machine has no resource of type 'cores'; did you mean 'core'?\n"
              "ERROR: ranks:4: invalid idset 'x' ...\nERROR: typo:4: ... 'constraints' ...\n"
              "none #1\nERROR: type:2: ...\n");
}

TEST(Requests, TasksPlayNoPart) {
  scratch_file("j", R"({"version": 1, "attributes": {"system": {"duration": 0.5}},
    "resources": [{"type": "slot", "count": 2, "label": "a", "with": [{"type": "core", "count": 1}]}],
    "tasks": [{"command": ["x"], "slot": "a", "count": {"per_resource": {"type": "core", "count": 2}},
               "attributes": {"environment": {"A": "b"}}}]})");
  EXPECT_EQ(answers(lab(), "m allocate j"), "core0 core0 #1\n");
}

TEST(Requests, ARecipeVertexWithTwoParentsIsMadeUnderBoth) {
  scratch_file("two", recipe_of({{"cluster", "node", 1},
                                 {"cluster", "node.big", 1},
                                 {"node", "core", 1},
                                 {"node.big", "core", 3}}));
  write_job("three", on_a_node(slot("1", cores("3"))));
  EXPECT_FITS(answers("-L two", "match allocate three"),
              "WARNING: two: more than one vertex has the path /cluster0/node0, ...\n"
              "core0 core1 core2 #1\n");
}

TEST(Explain, NamesTheLevelThatFails) {
  write_job("wide", entry("socket", "1", slot("1", cores("3"))));
  write_job("many", entry("node", "3", slot("1", cores("1"))));
  write_job("host", on_a_node(slot("1", cores("1"))), "constraints: {hostlist: [elm7]}");
  write_job("type", slot("1", entry("fpga", "1")));
  EXPECT_EQ(
      transcript(lab(), "explain wide; explain many; explain host; explain type"),
      "wide: can never fit\n  needs 3 cores on one socket; the most is 2\n"
      "  2 nodes: 2 lack 3 cores on one socket\n"
      "many: can never fit\n  needs 3 nodes with 1 core; the machine has 2\n"
      "  2 nodes: 2 could take their part\n"
      "host: can never fit\n"
      "  needs 1 node with 1 core; the machine has none (counting the nodes that it may use)\n"
      "  2 nodes: 2 are ruled out by a constraint\n"
      "type: can never fit\n  type:2: the machine has no resource of type 'fpga'\n");
}

TEST(Explain, NamesTheJobsInTheWayAndBooksNothing) {
  write_job("gpu", on_a_node(slot("1", entry("gpu", "1"))));
  write_job("gpus", entry("node", "2", slot("1", entry("gpu", "1"))));
  write_job("forever", on_a_node(slot("1", entry("gpu", "2"))), "");
  EXPECT_FITS(
      answers(lab(),
              "explain gpus; candidates gpu; M allocate gpu gpu; candidates gpu\n"
              "explain --json gpus; candidates gpus; m allocate forever; explain gpus\n"
              "c 3; t /cluster0/rack0/node1 down; explain gpus; m allocate gpu"),
      "gpus: fits now\n  2 nodes: 2 could take their part\nnode0\nnode1\ngpu0 #1\ngpu1 #2\nnode1\n"
      R"({"jobspec": "gpus", "fits": "later", "start": 100, "in_the_way": [1], )"
      R"("reason": "needs 2 nodes with 1 gpu; the machine has 1 free", )"
      R"("level": {"type": "node", "unit": "", "scope": "", "needed": 2, "most": 1}, )"
      R"("nodes": 2, "fitting_nodes": 1, "causes": [{"nodes": 1, "cause": "lacks a free gpu"}], )"
      R"("warnings": []})"
      "\ngpu0 gpu1 #3\ngpus: does not fit while jobs without an end hold resources\n"
      "  in the way: jobs 1,3\n...\n"
      "gpus: does not fit while resources are down\n...\n"
      "  2 nodes: 1 is down, 1 lacks a free gpu\nnone #4\n");
}

}  // namespace
}  // namespace rq::test
