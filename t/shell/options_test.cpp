// Options, scripts and limits.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "commands/arguments.hpp"
#include "shell/shell.hpp"
#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

/// On data/small.graphml, the jobspec "j" is two slots of a core.
std::string small_with(const std::string& options) {
  write_job("j", slot("2", entry("core", "1")));
  return "-G data/small.graphml " + options;
}

TEST(Options, ThePluginReadsNoClusterBesideASavedState) {
  const std::vector<std::string> expected = {"--resume", "work.state", "--execute='pending' "};
  EXPECT_EQ(arguments_of_plugin({"--resume", "work.state", "pending"}), expected);
}

TEST(Options, BadOnesAreNamedAndEndTheRun) {
  scratch_file("empty", "");
  run_there("mkdir -p man", "");
  const std::pair<std::string, std::string> cases[] = {
      {"-T flexibel", "--traverser-policy (-T): ... (valid: simple, flexible)"},
      {"-P policy", "--match-policy (-P): unknown match policy 'policy' ..."},
      {"-P 'policy=low node_centric=1'", "--match-policy (-P): ... (valid: true, false)"},
      {"-S XX", "--match-subsystems: unknown subsystem 'XX' (valid: containment)"},
      {"-F json", "--match-format (-F): unknown format 'json' ..."},
      {"-f yaml", "--load-format (-f): unknown format 'yaml' ..."},
      {"-g png", "--graph-format (-g): unknown format 'png' (valid: dot, graphml)"},
      {"-p core", "the prune filter 'core' is not HIGH:LOW, such as ALL:core"},
      {"-r many", "--reserve-vtx-vec (-r): 'many' is not a whole number ..."},
      {"--divisible mem", "--divisible: unknown type 'mem' ..."},
      {"--divisible socket", "/tiny0/rack0/node0/socket0 has children, so it cannot be divisible"},
      {"-t no/out", "no/out: cannot write: No such file or directory"},
      {"-o no/out", "no/out.dot: cannot write: No such file or directory"},
      {"--match-polcy low", "unknown option '--match-polcy'; did you mean '--match-policy'?"},
      {"-P", "... '--match-policy' is missing; see --help"},
      {"data/small.graphml", "unexpected argument ... a machine is loaded with -L FILE"},
      {"-G a -L b", "-G and -L each load a machine; give only one"},
      {"-L empty", "empty: the file is empty"},
      {"-G data", "data: is a directory, not a file"},
      {"-L man", "man: the folder has no .yaml, .yml or .json file"},
      {"-e no/script", "no/script: there is no such file of commands"},
  };
  for (const auto& [options, message] : cases) {
    EXPECT_FITS(transcript(options), "ERROR: " + message + "\nstatus 1\n");
  }
}

TEST(Options, BadRecipesAreRefusedByBothPrograms) {
  const std::string good = recipe_of({{"cluster", "node", 2}, {"node", "core", 4}});
  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(good).replace(good.rfind(from), from.size(), to);
  };
  const std::pair<std::string, std::string> cases[] = {
      {with("</edge>", "<data key='gen_method'>TIMES</data></edge>"), "gen_method 'TIMES'"},
      {with("target='core'", "target='cpu'"), "edge 'node' -> 'cpu'"},
      {with(">4<", ">four<"), "multi_scale 'four'"},
      {with("</edge>", "</edge><edge source='core' target='node'/>"), "closes a cycle"},
  };
  for (const auto& [text, cause] : cases) {
    scratch_file("bad", text);
    EXPECT_FITS(
        run_there("exec 2>&1; resource-query -L bad; echo $?; grug2dot bad; echo $?").out,
        fmt::format("ERROR: bad:4: ... {0} ...\n1\ngrug2dot: bad:4: ... {0} ...\n1\n", cause));
  }
}

TEST(Options, PoliciesChooseAmongEqualOffers) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "core6 core7"},
      {"-P low", "core0 core0"},
      {"--match-policy=lonode", "core0 core1"},
      {"-P high -P hinode", "core6 core7"},
      {"-P lonodex", "core0 core1 ... socket1 node0"},
      {"-P 'policy=low node_centric=true'", "core0 core1"},
      {"-P lonode -p ALL:core -p node:gpu -r 500 -d -S ca", "core0 core1"},
  };
  for (const auto& [options, placed] : cases) {
    EXPECT_FITS(answers(small_with(options), "m allocate j"), placed + " #1\n");
  }
}

TEST(Options, TheFlexibleTraverserTakesSlotsForAlternatives) {
  write_job("either", entry("xor_slot, label: a", "1", entry("gpu", "9")) + "," +
                          entry("xor_slot, label: s", "1", entry("gpu", "1")));
  EXPECT_EQ(answers(small_with("-T flexible -P low"), "m allocate either"), "gpu0 #1\n");
  EXPECT_FITS(answers(small_with(""), "m allocate either"),
              "...\nERROR: either:2: ... flexible ...\n");
}

TEST(Options, TheMachineComesInAnyFormat) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "tiny0 ... core 0 used, 32 free; ..."},
      {"-L data/small.jgf.json", "small0 ... core 0 used, 8 free; ..."},
      {"-f rv1exec -L data/small.r.json", "cluster0 ... core 0 used, 32 free; gpu ..."},
      {"-G data/small.graphml -W node,gpu", "small0 ... gpu 0 used, 8 free"},
      {"-G data/power-and-bandwidth.graphml -S PA", "panel0 ... node 0 used, 8 free"},
      {"-L - <data/small.graphml", "small0 ..."},
  };
  for (const auto& [options, top] : cases) {
    EXPECT_FITS(transcript("-e show " + options), top + "\n...\n");
  }
}

TEST(Options, ResultsTimesAndTheGraphGoToTheirPlaces) {
  const Outcome outcome = run_there(
      "resource-query " + small_with("-e -F pretty_simple -t results -o picture -P lonode"),
      "m allocate j\ni 1\ne /none");
  EXPECT_FITS(
      outcome.out,
      "INFO: Graph Load Time: ...\nINFO: Vertex Count: 71\nINFO: Edge Count: 70\n"
      "INFO: ELAPSE= ...\nINFO: PREORDER VISIT COUNT= ...\nINFO: POSTORDER VISIT COUNT= ...\n"
      "INFO: 1, ALLOCATED, 0, j, ...\n");
  EXPECT_EQ(outcome.err, "ERROR: standard input:3: Could not find path /none in resource graph.\n");
  EXPECT_FITS(contents_of(scratch_path("results")),
              "      ---small0[1:shared]\n...\n      ---------------core0[1:exclusive]\n"
              "INFO: =============================\nINFO: JOBID=1\n...\n");
  EXPECT_EQ(occurrences(contents_of(scratch_path("picture.dot")), " -> "), 70U);
  EXPECT_EQ(transcript(small_with("-o picture -g graphml"), "remove /small0/rack1 true"), "");
  EXPECT_EQ(occurrences(contents_of(scratch_path("picture.graphml")), "<node "), 36U);
  EXPECT_FITS(transcript("--version"), "resource-query ...\n");
  EXPECT_FITS(transcript("-t /dev/full -e 'find status=up'"),
              "ERROR: /dev/full: cannot write: No space left on device\nstatus 1\n");
}

TEST(Scripts, EndAtTheFirstFailureButNotAtARefusal) {
  write_job("too many", slot("99", entry("core", "1")));
  scratch_file("script", "# Comment\n\nm allocate \"too many\"  # why\ncancel 1\nhelp\n");
  EXPECT_EQ(answers(small_with("-P lonode -e 'm allocate j; c 1' --execute script -e help"), ""),
            "core0 core1 #1\nnone #2\nERROR: script:4: nonexistent job 1\nstatus 1\n");
  EXPECT_EQ(transcript("-e 'quit; nonsense' -e nonsense"), "");
}

TEST(Scripts, AreReadAsPeopleSaveThem) {
  const std::string text = "cat\tnote \r\n\r\n  a note\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16 += {c, '\0'};
  scratch_file("note", "\xEF\xBB\xBFhello\r\n");
  scratch_file("plain", text);
  run_there("gzip -c plain >packed");
  for (const std::string& bytes :
       {text, "\xEF\xBB\xBF" + text, utf16, contents_of(scratch_path("packed"))}) {
    scratch_file("script.txt", bytes);
    EXPECT_EQ(transcript("-e script.txt"), "hello\nhello\n");
    EXPECT_EQ(transcript("", bytes), "hello\nhello\n");
  }
}

TEST(Scripts, SplitAtSemicolonsAndBlanksOutsideQuotes) {
  using Split = std::vector<std::vector<std::string>>;
  EXPECT_EQ(split_commands(" a\tb;;c 'd; e'\"'\" '' f#g # h; i"),
            (Split{{"a", "b"}, {"c", "d; e'", "", "f#g"}}));
  EXPECT_EQ(split_commands(" ; # a"), Split());
}

TEST(Limits, AreEnforcedBeforeMemoryIsSpent) {
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  scratch_file("aliases", aliases);
  scratch_file("vast", recipe_of({{"cluster", "node", 2'000'000'000}, {"node", "core", 64}}));
  scratch_file("heavy", recipe_of({{"cluster", "ssd", 2, 9'000'000'000'000'000'000}}));
  scratch_file("ranks", R"({"version": 1, "execution": {"nodelist": ["n[0-2000000000]"],
                            "R_lite": [{"rank": "0-2000000000", "children": {"core": "0"}}]}})");
  scratch_file("deep", repeated("- ", 100'000));
  scratch_file("parentheses", "find " + repeated("(", 100'000));
  write_job("long", slot("1", entry("core", "1")), "duration: 1e30");
  write_job("wide", slot("18446744073709551616", entry("core", "1")));
  run_there("yes | head -c 1000000 | gzip >bomb");

  const std::pair<std::string, std::string> cases[] = {
      {"-L vast", "the limit is 20000000 (raise it with --max-vertices)"},
      {"-G data/small.graphml --max-vertices 70", "71 vertices; the limit is 70"},
      {"-L heavy", "overflow"},
      {"-L ranks", "more than 20000000 vertices"},
      {"-L bomb --max-file-size 100000", "the limit is 100000 bytes after gunzip"},
      {"-e 'explain /dev/zero'", "the limit is 16 MiB"},
      {"-e 'explain aliases'", "too many keys and values"},
      {"-e 'explain deep'", "the limit is 200 levels"},
      {"-e parentheses", "the limit is 100 parentheses"},
      {"-e 'explain long'", "from 0 to 3153600000"},
      {"-e 'explain wide'", "fits in 64 bits"},
      {"-e 'remove 0-9000000000000000000 false'", "no rank 2"},
  };
  // The sanitizers reserve terabytes of addresses.
  const std::string cap = std::getenv("RQ_SANITIZED") != nullptr ? "" : "ulimit -v 1000000; ";
  for (const auto& [options, cause] : cases) {
    const Outcome outcome = run_there(fmt::format("{}resource-query {}", cap, options));
    EXPECT_EQ(outcome.status, 1) << options;
    EXPECT_FITS(outcome.err, "ERROR: ... " + cause + " ...\n...\n");
  }
}

}  // namespace
}  // namespace rq::test
