// No run loses a file: what is written, where, and what a run that fails leaves behind.

#include <gtest/gtest.h>

#include <filesystem>

#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

/// Runs the line in a new folder that holds a machine m, a jobspec j and a trace t.
Outcome in_a_folder(const std::string& line) {
  return run_there(
      "rm -rf outputs; mkdir outputs; cp data/small.graphml outputs/m; cp data/pod.yaml outputs/j;"
      "cd outputs; printf 'submit,run,cores\\n0,5,1\\n' >t; " +
      line);
}

TEST(Outputs, OneThatNamesAnInputIsRefused) {
  for (const std::string arguments :
       {"-L m -t m", "-L m -t ./m", "-L m -t link", "-L m -t j -e 'match allocate j'",
        "-e 'replay t --cores 4 --jobs-csv t'", "-e 'replay t --cores 4 --report t'",
        "-L m -e 'replay t --jobs-csv m'", "-t script -e script", "-L m.dot -o m"}) {
    const Outcome outcome = in_a_folder(
        "ln -s m link; cp m m.dot; echo stat >script; cat * >../before; resource-query " +
        arguments + " >/dev/null; echo $?; cat * | cmp - ../before && ls -A | wc -l");
    EXPECT_EQ(outcome.out, "1\n6\n") << arguments;
    EXPECT_FITS(outcome.err, "ERROR: ... this run also reads or writes that file; ...\n...\n");
  }
}

TEST(Outputs, ARunThatFailsLeavesTheOldFileWhole) {
  for (const std::string line :
       {"resource-query -L m -t old -e 'show; find status=up; cancel 7'",
        "trap '' XFSZ; ulimit -f 1; resource-query -L m -t old -e 'find status=up'",
        "trap '' XFSZ; ulimit -f 1; resource-query -e 'replay t --cores 4 --report old'"}) {
    const Outcome outcome =
        in_a_folder("echo kept >old; (" + line + ") >/dev/null; echo $?; cat old; ls -A");
    EXPECT_EQ(outcome.out, "1\nkept\nj\nm\nold\nt\n") << line;
  }
}

TEST(Outputs, ARunThatFailsLeavesNoEmptyFile) {
  EXPECT_EQ(in_a_folder("resource-query -L m -t new -e 'cancel 7'; ls -A").out, "j\nm\nt\n");
}

TEST(Outputs, ALinkAndTheModeOfItsFileStay) {
  EXPECT_EQ(in_a_folder("echo old >real; chmod 640 real; ln -s real link;"
                        "resource-query -L m -t link -e 'find names=node0';"
                        "readlink link; stat -c %a real; grep -c 'node0.1' real")
                .out,
            "real\n640\n1\n");
}

TEST(Outputs, ADashIsStandardOutput) {
  EXPECT_FITS(in_a_folder("resource-query -L m -t - -e 'find names=node0'; ls -A").out,
              "... ---------node0[1:x]\n...\nj\nm\nt\n");
  EXPECT_FITS(in_a_folder("resource-query -L m -o - -e quit; ls -A").out,
              "digraph ...\n...\nj\nm\nt\n");
  EXPECT_EQ(
      in_a_folder("resource-query -e 'replay t --cores 4 --jobs-csv -' | grep -c ^job_id,; ls -A")
          .out,
      "1\nj\nm\nt\n");
}

TEST(Input, ALineBeyondTheLimitIsRefused) {
  EXPECT_EQ(run_there("head -c 70000000 /dev/zero | tr '\\0' x | resource-query").err,
            "ERROR: standard input: a line has more than 64 MiB\n");
}

}  // namespace
}  // namespace rq::test
