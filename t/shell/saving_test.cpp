// Saving and resuming: the file, and the program's own output given back to it.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "io/input.hpp"
#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

constexpr const char* kExample = "-G data/kube-high-lod.graphml ";

TEST(Saving, TheHalfFilledExampleTakesTheOtherPodsWithoutItsFiles) {
  const Outcome outcome = run_there(
      "cp data/kube-high-lod.graphml gone.graphml && "
      "resource-query -G gone.graphml -e 'fill data/pod.yaml --to 50; save half.state' && "
      "rm gone.graphml && resource-query --resume half.state -e 'fill data/pod.yaml'");
  EXPECT_EQ(outcome.out,
            "INFO: Placed 58 jobs; the load is 50.0%\nINFO: Placed 58 jobs; the load is 100.0%\n");
}

TEST(Saving, TheFileThatWasResumedCanBeSavedOver) {
  run_there("resource-query -e 'save again.state'");
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(transcript("--resume again.state -e 'advance 10; save again.state'"),
              fmt::format("INFO: t={}: 0 running, 0 waiting\n", 10 + 10 * run));
  }
}

TEST(Saving, OnlyThePolicyAndTheFormatCanBeChanged) {
  transcript(std::string(kExample) + "-P high -F rlite -e 'save high.state'");
  EXPECT_EQ(transcript("--resume high.state", "match allocate data/pod.yaml"),
            transcript(std::string(kExample) + "-P high -F rlite", "match allocate data/pod.yaml"));
  EXPECT_EQ(transcript("--resume high.state -P low -F simple", "match allocate data/pod.yaml"),
            transcript(std::string(kExample) + "-P low", "match allocate data/pod.yaml"));
  EXPECT_FITS(transcript("--resume high.state --divisible memory"),
              "ERROR: --divisible does not go with --resume, ...\nstatus 1\n");
  EXPECT_FITS(transcript(std::string(kExample) + "--resume high.state"),
              "ERROR: --resume brings its own machine; ...\nstatus 1\n");
}

TEST(Saving, ABadFileIsRefusedAndChangesNothing) {
  transcript(std::string(kExample) + "-e 'fill data/pod.yaml --to 10; save good.state'");
  const std::string bytes = contents_of(scratch_path("good.state"));
  const std::string json = decode_input("", bytes, 1 << 20).text;
  const auto edited = [&](std::string_view from, std::string_view to) {
    return std::string(json).replace(json.find(from), from.size(), to);
  };
  const std::string pods =
      decode_input("", contents_of("t/shell/saved/kubernetes.state"), 1 << 20).text;
  std::string flipped = bytes;
  flipped[bytes.size() / 2] ^= 1;
  const std::pair<std::string, std::string_view> cases[] = {
      {bytes.substr(0, bytes.size() / 2), "the gzip data is cut short"},
      {flipped, "damaged gzip data"},
      {"", "no file that `save` wrote"},
      {contents_of("data/small.jgf.json"), "no file that `save` wrote"},
      {edited(R"("version": 1)", R"("version": 2, "more": 1)"), "version 2 of the format"},
      {edited(R"("in_use")", R"("odd")"), "there is no member 'odd'"},
      {edited(R"("edges": [)", R"("edges": [[2, 0, 1], )"), "form a cycle"},
      {edited(R"("edges": [)", R"("edges": [[0, 5076, 2], )"), "a vertex that it does not have"},
      {edited(R"("bookings": [)", R"("bookings": [{"end": 9, "vertices": [[0, 1]]}, )"),
       "two bookings hold the same resource"},
      {edited(R"("bookings": [)", R"("bookings": [{"end": 9, "grants": [{"entry": 1}]}, )"),
       "a slot has nothing in it"},
      {std::string(pods).insert(pods.find(R"({"id": 1, "end")"),
                                R"({"end": 3153600000, "task": 0}, )"),
       "a pod is on no node"},
      {edited(R"("subsystems": [)", R"("subsystems": [)" + repeated(R"({"name": "a"}, )", 128)),
       "over 128 subsystems"},
      {edited(R"("bookings": [)", R"("bookings": [{"end": 9, "vertices": [)" +
                                      repeated("[0, 5000], ", 40'000) + "[0, 1]]}, "),
       "over 200000000 vertices in all"},
      {edited(R"("vertices": [)", R"("vertices": [[0, 0, 0, 4000000000], )"), "--max-vertices"}};
  for (const auto& [text, cause] : cases) {
    scratch_file("bad.state", text);
    const std::string said = transcript("", "advance 5\nload bad.state\nadvance 5");
    EXPECT_NE(said.find(cause), std::string::npos) << said;
    EXPECT_FITS(said, "...\nERROR: ... bad.state: ...\nINFO: t=10: ...\n");
  }
}

TEST(Saving, TheMembersMayComeInAnotherOrder) {
  transcript("-e 'advance 7; save ordered.state'");
  std::string json = decode_input("", contents_of(scratch_path("ordered.state")), 1 << 20).text;
  const std::string format = R"("format": "resource-query state")";
  json.erase(json.find(format), format.size() + 1);
  scratch_file("reordered.state", json.insert(json.rfind('}'), ", " + format));
  EXPECT_EQ(transcript("--resume reordered.state -e 'advance 1'"),
            "INFO: t=8: 0 running, 0 waiting\n");
}

TEST(Saving, ASaveThatFailsLeavesTheOldFile) {
  transcript("-e 'save kept.state'");
  const std::string before = contents_of(scratch_path("kept.state"));
  // A limit on the size of files stands in for a full disk; without the trap it kills.
  for (const std::string_view trap : {"trap '' XFSZ; ", ""}) {
    const Outcome outcome = run_there(
        fmt::format("{}ulimit -f 1; resource-query {} -e 'save kept.state'", trap, kExample));
    EXPECT_NE(outcome.status, 0);
    EXPECT_EQ(contents_of(scratch_path("kept.state")), before);
  }
}

// These files are as version 1 wrote them, and must never be written anew.
TEST(Saving, FilesOfVersion1GoOnAsTheyDid) {
  for (const std::string name : {"flux", "kubernetes", "slurm"}) {
    const std::string base = "t/shell/saved/" + name;
    scratch_file("old.state", contents_of(base + ".state"));
    EXPECT_EQ(transcript("--resume old.state", contents_of(base + ".rq")),
              contents_of(base + ".out"));
  }
}

TEST(OwnOutput, WhatFindPrintsLoadsAgain) {
  for (const std::string format : {"jgf", "jgf_shorthand", "rv1", "rv1_nosched"}) {
    transcript("-F " + format + " -t found.txt -e 'find status=up'");
    EXPECT_FITS(transcript("-L found.txt -e 'explain data/queues/5-workers.yaml'"),
                "...\ndata/queues/5-workers.yaml: fits now\n...\n");
  }
}

TEST(OwnOutput, TheRestIsRefusedWithWhatDoesLoad) {
  transcript("-o drawn -e 'save some.state'");
  transcript("-o drawn -g graphml -e list");
  for (const std::string format : {"simple", "pretty_simple", "rlite"}) {
    transcript(fmt::format("-F {0} -t drawn.{0} -e 'find status=up'", format));
  }
  for (const std::string kind : {"dot", "graphml", "simple", "pretty_simple", "rlite"}) {
    EXPECT_FITS(transcript("-L drawn." + kind),
                "ERROR: ... under -F jgf loads as a machine, ...\nstatus 1\n");
  }
  EXPECT_FITS(transcript("-L some.state"),
              "ERROR: some.state: ... use --resume for it\nstatus 1\n");
}

}  // namespace
}  // namespace rq::test
