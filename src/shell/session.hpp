#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "io/output.hpp"
#include "shell/options.hpp"
#include "shell/queue_desk.hpp"
#include "site/instance.hpp"

namespace rq {

/// All that commands work on: the instances, and where text goes.
class Session {
 public:
  /// Loads the machine. Throws if that fails.
  Session(Options options, Output& out, Output& err);

  const Options& options() const { return options_; }
  /// The one in use.
  Instance& instance() { return *current_; }
  Engine& engine() { return current_->engine(); }
  Instance& root() { return *root_; }
  void use(Instance& instance) {
    current_ = &instance;
    note_input();  // It does not know which pipes the others have waited for.
  }
  QueueDesk& queues() { return *queues_; }

  /// For placements and other answers: the -t file, or else standard output.
  Output& results() { return results_file_ ? *results_file_ : out_; }
  bool results_go_to_a_file() const { return results_file_.has_value(); }
  /// For timings, statistics, lists and help.
  Output& out() { return out_; }
  /// Flushes the others first, so that a message appears where it belongs.
  void write_to_stderr(std::string_view text);
  void warn(std::string_view text);
  void warn(const Warnings& warnings);
  bool has_terminal() const { return err_.is_terminal(); }
  void flush();

  /// Reads a file under the limit on size.
  Input read(const std::string& path);
  /// When a file or a command was last read. No command that is yet to run was given after that,
  /// so one look at a jobspec since then serves them all.
  Instant last_input() const { return last_input_; }
  void note_input() { last_input_ = this_instant(); }

  /// Set by Ctrl-C. A long command looks at it, stops where the state is whole, and says so.
  static std::atomic<bool>& interrupted();

  /// Called after a command has freed or added resources in the instance in use.
  void resources_were_freed() { queues_->notice_changes_in(instance()); }

  void quit() { has_quit_ = true; }
  bool has_quit() const { return has_quit_; }
  /// Writes what is due on exit.
  void finish();

 private:
  void print_load_figures(double seconds);

  Options options_;
  Output& out_;
  Output& err_;
  std::optional<Output> results_file_;
  std::optional<Output> graph_file_;
  std::unique_ptr<Instance> root_;
  Instance* current_ = nullptr;
  std::unique_ptr<QueueDesk> queues_;
  Instant last_input_ = this_instant();
  bool has_quit_ = false;
};

}  // namespace rq
