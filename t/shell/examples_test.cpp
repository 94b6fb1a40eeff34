// The examples in the manual and in `help` are run, so that they stay true.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "commands/commands.hpp"
#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

struct Example {
  int line;
  std::string command;
  std::string output = {};
};

/// Each `$ ` line of a ```console block, with the lines that follow it.
std::vector<Example> examples_in(const std::string& markdown) {
  std::vector<Example> examples;
  std::istringstream lines(markdown);
  bool in_block = false;
  bool goes_on = false;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.starts_with("```")) {
      in_block = line == "```console";
    } else if (in_block && (goes_on || line.starts_with("$ "))) {
      if (!goes_on) examples.push_back({number, ""});
      examples.back().command += line.substr(goes_on ? 0 : 2) + '\n';
      goes_on = line.ends_with('\\');
    } else if (in_block && !examples.empty()) {
      examples.back().output += line + '\n';
    }
  }
  return examples;
}

/// A stand-in for the top of the repository, whose build/ has the programs under test.
void make_scratch_checkout() {
  std::filesystem::create_directories(scratch_path("build"));
  for (const auto& file : std::filesystem::directory_iterator(build_folder())) {
    const bool is_program = file.is_regular_file() && !file.path().has_extension();
    if (!is_program) continue;
    std::filesystem::create_symlink(file, scratch_path("build") / file.path().filename());
  }
}

TEST(Examples, PatternsStandForLinesAndText) {
  EXPECT_TRUE(fits("a\n...\nd ... f\n... h\ni ...\n", "a\nb\nc\nd=e f\ng h\ni j\n"));
  EXPECT_TRUE(fits("a\n...\n", "a\n"));
  EXPECT_FALSE(fits("a\n", "a\nb\n"));
  EXPECT_FALSE(fits("a ... c\n", "a\nc\n"));
  EXPECT_FALSE(fits("...\na ... c\n", "a b d\n"));
  EXPECT_FALSE(fits("a...\n", "ab\n"));
}

TEST(Examples, ThoseOfTheManualPrintWhatItSays) {
  make_scratch_checkout();
  std::vector<std::filesystem::path> pages;
  for (const char* const folder : {".", "docs"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() == ".md") pages.push_back(file);
    }
  }
  std::ranges::sort(pages);
  int count = 0;
  for (const std::filesystem::path& page : pages) {
    for (const Example& example : examples_in(contents_of(page))) {
      SCOPED_TRACE(page.string() + ":" + std::to_string(example.line) + ": " + example.command);
      // With pipefail, a `| grep` does not hide the program's status.
      const Outcome outcome = run_there("bash -o pipefail -c \"$(cat)\" 2>&1", example.command);
      EXPECT_FITS(outcome.out, example.output);
      EXPECT_EQ(outcome.status, occurrences('\n' + example.output, "\nERROR: ") > 0 ? 1 : 0);
      ++count;
    }
  }
  EXPECT_GT(count, 5);
}

TEST(Examples, TheFilesThatTheManualShowsAreRead) {
  struct Shown {
    std::string page;
    std::string language;
    std::string use;
    std::string_view answer;
  };
  const Shown files[] = {
      {"grug", "xml", "-L shown -e show", "... core 0 used, 64 free\n...\n"},
      {"jgf", "json", "-L shown -e show", "...\n... elm7 ...\n"},
      {"rv1", "json", "-L shown -e show", "... core 0 used, 24 free; gpu 0 used, 6 free\n...\n"},
      {"jobspec", "yaml", "-L data/kube-high-lod.graphml -e 'explain shown'",
       "...\n  29 nodes: 29 are ruled out by a constraint\n"},
      {"queues", "yaml", "-L data/kube-high-lod.graphml --queues shown -e 'submit data/pod.yaml'",
       "... joined the queue research\n...\n"},
      {"compare", "yaml", "-e 'replay data/traces/small.swf --queues shown'",
       "...\nMachine: 160 cores on 10 nodes ...\n...\n"},
      {"traces", "csv", "-L data/kube-high-lod.graphml -e 'replay shown'",
       "Trace: shown (csv), 2 jobs\n...\n"},
  };
  for (const Shown& file : files) {
    SCOPED_TRACE(file.page);
    const std::string page = contents_of("docs/" + file.page + ".md");
    const std::size_t start = page.find('\n', page.find("```" + file.language)) + 1;
    scratch_file("shown", page.substr(start, page.find("```", start) - start));
    const Outcome outcome = run_there("resource-query " + file.use + " 2>&1");
    EXPECT_FITS(outcome.out, file.answer);
    EXPECT_EQ(outcome.status, 0);
  }
}

TEST(Examples, EveryCommandHasHelpWithOneThatRuns) {
  // Job 1 is there to be cancelled, resized or asked about.
  const auto setting_of = [](std::string_view name) -> std::string {
    if (name == "check" || name == "drain" || name == "pending" || name == "add-nodes") {
      return "-L data/kubernetes/nodes.yaml --pods data/kubernetes/pods.yaml";
    }
    if (name == "resize") {
      return "-G data/queues/15-cpus.graphml -e 'submit data/queues/elastic.yaml; resize 1 5'";
    }
    return "-G data/kube-high-lod.graphml -e 'match allocate data/pod.yaml'";
  };
  std::string asking;
  for (const Command* command : all_commands()) asking += fmt::format("h {}\n", command->name);
  const Outcome asked = run_program("", "help\n" + asking);
  EXPECT_EQ(asked.status, 0) << asked.err;
  const std::string& help = asked.out;
  const std::string manual = contents_of("man/resource-query.1");

  for (const Command* command : all_commands()) {
    SCOPED_TRACE(command->name);
    EXPECT_FITS(help, fmt::format("...\n{0} ...\n...\nExample: {1}\n...\n", command->name,
                                  command->example));
    EXPECT_TRUE(command->example.starts_with(command->name));
    std::string in_roff = "\\fB";
    for (const char c : command->name) in_roff += c == '-' ? "\\-" : std::string(1, c);
    EXPECT_GT(occurrences(manual, in_roff + "\\fR"), 0U) << "not in the manual page";

    const Outcome outcome = run_there(
        fmt::format("mkdir -p build; resource-query {} -e \"$(cat)\"", setting_of(command->name)),
        command->example);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

// A node that is removed stays in the graph until an operation purges it, as `find` does.
TEST(Examples, NoCommandSeesANodeThatWasRemoved) {
  const auto answer_to = [](const std::string& commands) {
    return run_there(
               "resource-query -G data/kube-high-lod.graphml -e 'match allocate data/pod.yaml' "
               "-e \"$(cat)\" 2>&1 | sed -E 's/[0-9]+\\.[0-9e-]+|_bytes.: [0-9]+//g'",
               commands)
        .out;
  };
  const std::string remove = "remove /kube0/rack0/node2 true; ";
  const std::string find = "find names=none; ";
  for (const Command* command : all_commands()) {
    const std::string lazy = answer_to(fmt::format("{}{}{}", find, remove, command->example));
    EXPECT_GT(occurrences(lazy, "names=none"), 0U) << lazy;
    EXPECT_EQ(lazy, answer_to(fmt::format("{}{}{}", remove, find, command->example)))
        << command->name;
  }
}

TEST(Examples, TheManualPageHasEveryOption) {
  std::string manual = contents_of("man/resource-query.1");
  std::erase(manual, '\\');
  const Outcome asked = run_program("--help");
  EXPECT_EQ(asked.status, 0) << asked.err;
  std::istringstream help(asked.out);
  int count = 0;
  for (std::string word; help >> word;) {
    if (!word.starts_with("--")) continue;
    EXPECT_GT(occurrences(manual, word.substr(0, word.find_first_of(",;:.)"))), 0U) << word;
    ++count;
  }
  EXPECT_GT(count, 20);
}

}  // namespace
}  // namespace rq::test
