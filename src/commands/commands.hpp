#pragma once

#include <span>
#include <string_view>

#include "commands/arguments.hpp"
#include "commands/session.hpp"

namespace rq {

/// A command fails by throwing an Error, having changed nothing; `source` keeps what its earlier
/// lines did.
struct Command {
  std::string_view name;
  /// May be "".
  std::string_view short_name;
  /// Completion follows it: OP, PATH, COMMAND and a|b complete as such, and the rest as files.
  std::string_view usage;
  std::string_view summary;
  std::string_view example;
  void (*run)(Session& session, Arguments& arguments);
};

/// An error that the command has written to the results already, where Fluxion's users expect it.
class ReportedError : public Error {
 public:
  using Error::Error;
};

/// From --queue, --priority, --user and --account.
inline QueueChoice take_queue_choice(Arguments& arguments) {
  return {arguments.take_option("--queue"), arguments.take_option("--priority"),
          arguments.take_option("--user").value_or(""),
          arguments.take_option("--account").value_or("")};
}

/// The one word that is left, or the value of --sbatch, or both. That option is to be taken first,
/// since its value looks like options.
inline Jobspec jobspec_in(const Arguments& arguments, std::optional<std::string> typed) {
  static const std::string no_script;
  arguments.expect(typed ? 0 : 1, 1);
  return {.name = arguments.size() > 0 ? arguments[0] : no_script, .sbatch = std::move(typed)};
}

/// Each group is one file.
std::span<const Command> match_commands();
std::span<const Command> cluster_commands();
std::span<const Command> job_commands();
std::span<const Command> queue_commands();
std::span<const Command> graph_commands();
std::span<const Command> instance_commands();
std::span<const Command> replay_commands();
std::span<const Command> saving_commands();
std::span<const Command> program_commands();

struct CommandGroup {
  /// What a user wants to do.
  std::string_view task;
  std::span<const Command> commands;
};

/// Both in the order of `help`.
std::span<const CommandGroup> command_groups();
std::span<const Command* const> all_commands();
/// By either name. Null if there is none.
const Command* find_command(std::string_view name);
/// The same, but throws with a suggestion.
const Command& command_named(std::string_view name);

/// Runs the command that the words name, and throws if it fails. It answers in JSON if `as_json`
/// or if its words say so.
void run_command(Session& session, std::vector<std::string> words, bool as_json);

}  // namespace rq
