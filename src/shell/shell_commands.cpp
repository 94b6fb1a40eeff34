#include "shell/commands.hpp"
#include "shell/installation.hpp"

namespace rq {
namespace {

void cat(Session& session, Arguments& arguments) {
  arguments.expect(1);
  const Input input = session.read(arguments[0]);
  session.out().write(session.out().is_terminal() ? printable(input.text) : input.text);
  if (!input.text.empty() && input.text.back() != '\n') session.out().write("\n");
}

std::string both_names(const Command& command) {
  if (command.short_name.empty()) return std::string(command.name);
  return fmt::format("{} ({})", command.name, command.short_name);
}

std::string_view first_sentence(std::string_view text) {
  const std::size_t stop = std::min(text.find(". "), text.find(".\n"));
  return stop == std::string_view::npos ? text : text.substr(0, stop + 1);
}

void help(Session& session, Arguments& arguments) {
  arguments.expect(0, 1);
  if (arguments.size() == 1) {
    const Command& command = command_named(arguments[0]);
    session.out().print("{} {}\n\n{}\n\nExample: {}\n", both_names(command), command.usage,
                        command.summary, command.example);
    if (command.example.find("data/") != std::string_view::npos) {
      session.out().write(note_on_examples());
    }
    return;
  }
  for (const Command* command : all_commands()) {
    session.out().print("{:<20} {}\n", both_names(*command), first_sentence(command->summary));
  }
  session.out().write("\n`help COMMAND` gives its arguments and an example.\n");
}

void quit(Session& session, Arguments& arguments) {
  arguments.expect(0);
  session.quit();
}

constexpr Command kShellCommands[] = {
    {"cat", "a", "FILE", "Print a file.", "cat data/pod.yaml", cat},
    {"help", "h", "[COMMAND]", "List the commands, or describe one.", "help match", help},
    {"quit", "q", "", "Leave. So does Ctrl-D, or the end of the input.", "quit", quit},
};

}  // namespace

std::span<const Command> shell_commands() { return kShellCommands; }

}  // namespace rq
