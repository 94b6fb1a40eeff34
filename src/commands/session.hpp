// What commands work on: the site with its instance in use, and where answers go.
#pragma once

#include <unordered_set>

#include "commands/session_options.hpp"
#include "io/output_file.hpp"
#include "report/answers.hpp"
#include "site/site.hpp"

namespace rq {

/// What a program that embeds a session gets of each command, besides its answer.
struct Extras {
  Warnings warnings = {};
  /// If this is set, an answer in JSON is also written there as text.
  Output* text = nullptr;
  GivenRanks order = {};
  /// If this is set, a replay is moved there.
  std::optional<Replayed>* replayed = nullptr;
};

class Session {
 public:
  /// Loads the machine, as Site::open does. Throws if that fails. With `extras`, warnings go there
  /// and not to `err`.
  Session(SessionOptions options, Output& out, Output& err, std::atomic<bool>& interrupted,
          Extras* extras = nullptr, const Input* machine = nullptr);

  const SessionOptions& options() const { return options_; }
  /// Null at the prompt.
  Extras* extras() const { return extras_; }
  /// The instance in use.
  Site& site() { return *current_; }
  void use(Site& instance) {
    current_ = &instance;
    note_input();  // It does not know which pipes the others have waited for.
  }

  /// Replaces the site with a saved one, unless that throws.
  void resume(const std::string& file);

  /// For placements and other answers: the -t file, or else standard output.
  Output& results() { return results_file_ ? results_file_->out() : out_; }
  bool results_go_to_a_file() const { return results_file_.has_value(); }
  /// For timings, statistics, lists and help.
  Output& out() { return out_; }
  /// Null unless -e asks for times.
  Output* times() { return options_.shows_times ? &out_ : nullptr; }

  /// Prints a result as text or as JSON, with its events and warnings. `how` is for `print`.
  template <typename Result, typename... How>
  void answer(Output& to, const Result& result, How... how) {
    for (const std::string& warning : result.request_warnings) {
      if (extras_ != nullptr || shown_.insert(warning).second) warn(warning);
    }
    const auto write_text = [&](Output& events, Output& rest) {
      for (const Event& event : result.events) print(events, event);
      if constexpr (!std::is_same_v<Result, Notes>) print(rest, result, how...);
    };
    if (wants_json) {
      to.print("{}\n", json_of(result));
      if (extras_ != nullptr && extras_->text != nullptr) {
        write_text(*extras_->text, *extras_->text);
      }
    } else {
      write_text(results(), to);
    }
    for (const std::string& warning : result.warnings) warn(warning);
  }
  void answer(const Notes& notes) { answer(results(), notes); }
  /// As a line of its own or, in JSON, as that member of an object.
  void say(Output& to, std::string_view member, std::string_view text);

  /// Flushes the others first, so that a message appears where it belongs.
  void write_to_stderr(std::string_view text);
  void warn(std::string_view text);
  bool has_terminal() const { return err_.is_terminal(); }
  void flush();

  /// No command that is yet to run was given after the last input, so one look at a jobspec since
  /// then serves them all.
  Jobspec jobspec(const std::string& file) const { return {file, nullptr, last_input_}; }
  void note_input() { last_input_ = this_instant(); }

  /// Set by Ctrl-C. A long command looks at it, stops where the state is whole, and says so.
  std::atomic<bool>& interrupted() { return interrupted_; }

  /// Writes the graph, and puts the output files in their places.
  void finish(bool has_succeeded);
  /// For a process that is about to end: freeing a large site would be a tenth of its run.
  void abandon_site();

  /// Of the command that is running.
  bool wants_json = false;
  bool has_quit = false;
  /// The exit status that the last command gives a run which ends with it.
  int verdict_status = 0;
  /// How many `source` commands are under way.
  int scripts_open = 0;

 private:
  void print_load_figures(double seconds);

  SessionOptions options_;
  Output& out_;
  Output& err_;
  std::atomic<bool>& interrupted_;
  Extras* extras_;
  std::optional<OutputFile> results_file_;
  std::optional<OutputFile> graph_file_;
  std::unique_ptr<Site> root_;
  Site* current_ = nullptr;
  std::unordered_set<std::string> shown_;
  Instant last_input_ = this_instant();
};

}  // namespace rq
