#include "shell/prompt.hpp"

#include <sys/select.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
// readline's headers need <cstdio> first.
#include <readline/history.h>
#include <readline/readline.h>

#include "shell/completion.hpp"

namespace rq {
namespace {

constexpr int kHistoryLines = 1000;

Prompt* active_prompt = nullptr;
std::vector<std::string> completions;

char* next_completion(const char* /*word*/, int index) {
  const auto at = static_cast<std::size_t>(index);
  return at < completions.size() ? strdup(completions[at].c_str()) : nullptr;
}

/// False if a signal came first. Ctrl-C is held back until the wait begins, so that none is missed.
bool wait_for_key(const std::atomic<bool>& interrupted) {
  sigset_t interrupt;
  sigset_t usual;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, &usual);
  fd_set input;
  FD_ZERO(&input);
  FD_SET(STDIN_FILENO, &input);
  const bool has_key =
      !interrupted && pselect(STDIN_FILENO + 1, &input, nullptr, nullptr, nullptr, &usual) > 0;
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return has_key;
}

std::string history_file() {
  if (const char* const chosen = std::getenv("RESOURCE_QUERY_HISTORY")) return chosen;
  const char* const home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.resource-query_history";
}

}  // namespace

Prompt::Prompt(Session& session, bool is_shown)
    : session_(session), is_shown_(is_shown), history_file_(history_file()) {
  static char word_breaks[] = " \t;\"'";
  active_prompt = this;
  rl_readline_name = "resource-query";
  rl_catch_signals = 0;
  rl_attempted_completion_function = complete_word;
  rl_completer_word_break_characters = word_breaks;
  rl_completer_quote_characters = "\"'";
  rl_filename_quote_characters = " \t;#";
  using_history();
  stifle_history(kHistoryLines);
  if (!history_file_.empty()) read_history(history_file_.c_str());
}

Prompt::~Prompt() {
  if (!history_file_.empty()) history_truncate_file(history_file_.c_str(), kHistoryLines);
  active_prompt = nullptr;
}

std::optional<std::string> Prompt::read_line() {
  const std::string place = session_.site().parent() == nullptr ? "" : " " + session_.site().path();
  const std::string prompt = is_shown_ ? "resource-query" + printable(place) + "> " : "";
  has_line_ = false;
  rl_callback_handler_install(prompt.c_str(), take_line);
  while (!has_line_) {
    if (wait_for_key(session_.interrupted())) {
      rl_callback_read_char();
    } else if (session_.interrupted().exchange(false)) {
      rl_free_line_state();
      rl_callback_sigcleanup();
      rl_echo_signal_char(SIGINT);
      rl_callback_handler_remove();
      rl_crlf();
      return "";
    }
  }
  if (!line_) {
    rl_crlf();
    return line_;
  }

  const HIST_ENTRY* const last = history_get(history_base + history_length - 1);
  if (!line_->empty() && (last == nullptr || *line_ != last->line)) {
    add_history(line_->c_str());
    // Line by line, so that sessions side by side keep each other's.
    if (!history_file_.empty() && append_history(1, history_file_.c_str()) == ENOENT) {
      write_history(history_file_.c_str());
    }
  }
  return line_;
}

void Prompt::take_line(char* line) {
  rl_callback_handler_remove();
  active_prompt->has_line_ = true;
  active_prompt->line_ = line == nullptr ? std::nullopt : std::optional<std::string>(line);
  std::free(line);
}

char** Prompt::complete_word(const char* word, int start, int /*end*/) {
  auto found = complete(active_prompt->session_.site(),
                        {rl_line_buffer, static_cast<std::size_t>(start)}, word);
  if (!found) return nullptr;
  completions = std::move(*found);
  rl_attempted_completion_over = 1;
  const bool goes_on =
      completions.size() == 1 && (completions[0].ends_with('/') || completions[0].ends_with('='));
  rl_completion_suppress_append = goes_on ? 1 : 0;
  return rl_completion_matches(word, next_completion);
}

}  // namespace rq
