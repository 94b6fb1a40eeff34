// The program as it is at a terminal.

#include <gtest/gtest.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

class Terminal {
 public:
  /// `settings` are those of env(1).
  explicit Terminal(const std::string& options, const std::string& settings = "") {
    link_data();
    const std::string line = "cd '" + scratch_path("") +
                             "' && exec env -u NO_COLOR TERM=dumb INPUTRC=/dev/null "
                             "RESOURCE_QUERY_HISTORY=history " +
                             settings + " '" + build_folder() + "/resource-query' " + options;
    winsize size{.ws_row = 100, .ws_col = 200, .ws_xpixel = 0, .ws_ypixel = 0};
    child_ = forkpty(&descriptor_, nullptr, nullptr, &size);
    if (child_ < 0) throw std::runtime_error("cannot make a terminal");
    if (child_ == 0) _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
    opening_ = wait_for("> ");
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    if (child_ > 0 && kill(child_, SIGKILL) == 0) waitpid(child_, nullptr, 0);
    close(descriptor_);
  }

  /// All up to the first prompt.
  const std::string& opening() const { return opening_; }

  /// Types the keys, and returns all that is shown until the text appears.
  std::string type(std::string_view keys, std::string_view until = "\nresource-query> ") {
    EXPECT_EQ(write(descriptor_, keys.data(), keys.size()), static_cast<ssize_t>(keys.size()));
    return wait_for(until);
  }

  /// Presses Ctrl-D.
  int leave() {
    type("\x04", "\n");
    int status = -1;
    if (!testing::Test::HasFailure()) waitpid(std::exchange(child_, 0), &status, 0);
    return status;
  }

 private:
  std::string wait_for(std::string_view text) {
    constexpr int kPatienceMs = 60'000;
    while (screen_.find(text) == std::string::npos) {
      char chunk[4096];
      pollfd input{descriptor_, POLLIN, 0};
      const ssize_t count =
          poll(&input, 1, kPatienceMs) > 0 ? read(descriptor_, chunk, sizeof chunk) : 0;
      if (count <= 0) throw std::runtime_error(std::string(text) + " is not in: " + screen_);
      screen_.append(chunk, count);
      std::erase(screen_, '\r');
    }
    std::string shown = screen_.substr(0, screen_.find(text) + text.size());
    screen_.erase(0, shown.size());
    return shown;
  }

  pid_t child_ = 0;
  int descriptor_ = -1;
  std::string screen_;
  std::string opening_;
};

TEST(Prompt, CompletesWordsOfEveryKind) {
  write_job("a big job", slot("1", entry("core", "9")));
  Terminal terminal("-G data/small.graphml");
  EXPECT_FITS(terminal.type("mat\tallocate_w\t\"a b\t\n"),
              "match allocate_with_satisfiability \"a big job\" \n...\n"
              "a big job: needs 9 cores on one node; the most is 8\nresource-query> ");
  EXPECT_FITS(terminal.type("set-s\t/\track1\tnode3\t d\t; e /small0/rack1/node3\n"),
              "...\n/small0/rack1/node3 is down\n...\n");
  EXPECT_FITS(terminal.type("find status=d\tand nam\tnode3\n"),
              "...\nINFO: EXPRESSION=\"status=down and names=node3\"\n...\n");
  EXPECT_FITS(terminal.type("stat --j\t; stat r\t\n"),
              "stat --json ; stat reset \n{\"matched ...\n...\n");
  terminal.type("instance sp\t1\n");
  terminal.type("instance use p\t\n", "\nresource-query /part0> ");
  EXPECT_EQ(terminal.leave(), 0);
}

TEST(Prompt, CompletesTheWhatIfsOnACluster) {
  Terminal terminal("-G data/small.graphml");
  EXPECT_FITS(terminal.type("drain /\track1\t /\track0\t\n"),
              "drain /small0/rack1/ /small0/rack0/\n...\n");
  EXPECT_FITS(terminal.type("add-nodes 2 --l\t\n"), "add-nodes 2 --like \n...\n");
  EXPECT_EQ(terminal.leave(), 0);
}

TEST(Prompt, OpensWithWhatWasLoaded) {
  EXPECT_EQ(Terminal("-G data/small.graphml").opening(),
            "data/small.graphml has 4 nodes. `help` lists the commands.\nresource-query> ");
}

TEST(Prompt, KeepsItsHistoryBetweenRuns) {
  scratch_file("history", "");
  Terminal first("");
  EXPECT_FITS(first.type("shwo\n"),
              "shwo\nERROR: unknown command 'shwo'; did you mean 'show'?\n...\n");
  first.type("e /tiny0\n");
  first.type("e /tiny0\n");
  EXPECT_EQ(first.leave(), 0);
  EXPECT_EQ(contents_of(scratch_path("history")), "shwo\ne /tiny0\n");
  EXPECT_FITS(Terminal("").type("\x10\n"), "e /tiny0\n/tiny0 is up\n...\n");
}

TEST(Prompt, CtrlCDropsTheLineOrStopsTheCommand) {
  scratch_file("ocean", recipe_of({{"cluster", "memory", 1, 1'000'000'000'000'000}}));
  write_job("drop", slot("1", entry("memory", "1")), "odd: 1");
  Terminal terminal("-L ocean --divisible memory");
  terminal.type("quit", "quit");
  terminal.type("\x03");
  // The warning shows that the line is being run.
  terminal.type("m allocate drop; fill drop; quit\n", "WARNING");
  EXPECT_FITS(terminal.type("\x03"), "...\n... Interrupted.\nresource-query> ");

  const std::string stat = terminal.type("stat\n");
  const std::string jobs = std::to_string(std::stol(stat.substr(stat.find("Matched: ") + 9)));
  EXPECT_FITS(stat, "...\nINFO: Use of memory: " + jobs + " of ...\n...\n");
  EXPECT_EQ(terminal.leave(), 0);
}

TEST(Prompt, ShowIsColouredUnlessThatIsRefused) {
  EXPECT_GT(occurrences(Terminal("").type("show\n"), "\x1b[32m"), 0U);
  EXPECT_EQ(occurrences(Terminal("", "NO_COLOR=1").type("show\n"), "\x1b"), 0U);
}

}  // namespace
}  // namespace rq::test
