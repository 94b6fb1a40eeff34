#include "commands/commands.hpp"

#include <utility>

#include "base/spelling.hpp"

namespace rq {

std::span<const CommandGroup> command_groups() {
  static const CommandGroup groups[] = {
      {"Ask where jobs would go", match_commands()},
      {"Ask about a Kubernetes cluster", cluster_commands()},
      {"Look at jobs, and release them", job_commands()},
      {"Queue jobs on a virtual clock", queue_commands()},
      {"Replay a workload, and plan a purchase", replay_commands()},
      {"Look at the machine, and change it", graph_commands()},
      {"Divide the machine", instance_commands()},
      {"Stop work, and go on later", saving_commands()},
      {"Run the program", program_commands()}};
  return groups;
}

std::span<const Command* const> all_commands() {
  static const std::vector<const Command*> all = [] {
    std::vector<const Command*> commands;
    for (const CommandGroup& group : command_groups()) {
      for (const Command& command : group.commands) commands.push_back(&command);
    }
    return commands;
  }();
  return all;
}

const Command* find_command(std::string_view name) {
  // What other prompts have taught people to type.
  if (name == "exit") name = "quit";
  if (name == "?") name = "help";
  for (const Command* command : all_commands()) {
    if (command->name == name || (!name.empty() && command->short_name == name)) return command;
  }
  return nullptr;
}

const Command& command_named(std::string_view name) {
  if (const Command* const command = find_command(name)) return *command;
  std::vector<std::string_view> names;
  for (const Command* command : all_commands()) names.push_back(command->name);
  const std::string hint = did_you_mean(name, names);
  throw Error(fmt::format("unknown command '{}'{}", name.substr(0, 80),
                          hint.empty() ? "; `help` lists them" : hint));
}

void run_command(Session& session, std::vector<std::string> words, bool as_json) {
  constexpr int kFailedGate = 1;
  if (words.size() == 2 && words[1] == "--help") words = {"help", words[0]};
  const int earlier_status = std::exchange(session.verdict_status, 0);
  const Command& command = command_named(words.front());
  // A gate that fails must not look like one that has passed.
  if (command.name == "check" || command.name == "drain" || command.name == "plan") {
    session.verdict_status = kFailedGate;
  }
  words.erase(words.begin());
  try {
    Arguments arguments(std::move(words));
    session.wants_json = arguments.take_flag("--json") || as_json;
    command.run(session, arguments);
  } catch (const UsageError& error) {
    throw Error(fmt::format("{}; usage: {} {}", error.what(), command.name, command.usage));
  }
  if (command.name == "quit") session.verdict_status = earlier_status;
}

}  // namespace rq
