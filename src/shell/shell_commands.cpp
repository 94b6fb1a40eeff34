// The commands about the program itself.

#include "shell/commands.hpp"
#include "shell/installation.hpp"

namespace rq {
namespace {

void stat(Session& session, Arguments& arguments) {
  const bool resets = arguments.take_flag("reset");
  arguments.expect(0);
  if (resets) return session.answer(session.site().reset_statistics());
  session.answer(session.out(), session.site().stat());
}

void cat(Session& session, Arguments& arguments) {
  arguments.expect(1);
  // To look at an output does not make it an input.
  const Input input = read_input(arguments[0], session.options().site.max_file_bytes, Guarded::kNo);
  session.note_input();
  const bool is_shown_raw = session.wants_json || !session.out().is_terminal();
  session.say(session.out(), "text", is_shown_raw ? input.text : printable(input.text));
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
  std::string text;
  if (arguments.size() == 1) {
    const Command& command = command_named(arguments[0]);
    text = fmt::format("{} {}\n\n{}\n\nExample: {}\n", both_names(command), command.usage,
                       command.summary, command.example);
    if (command.example.find("data/") != std::string_view::npos) text += note_on_examples();
  } else {
    for (const Command* command : all_commands()) {
      text += fmt::format("{:<20} {}\n", both_names(*command), first_sentence(command->summary));
    }
    text += "\n`help COMMAND` gives its arguments and an example. Every command takes --json.\n";
  }
  session.say(session.out(), "text", text);
}

void quit(Session& session, Arguments& arguments) {
  arguments.expect(0);
  session.has_quit = true;
}

constexpr Command kShellCommands[] = {
    {"stat", "s", "[reset]",
     "Print match times in seconds, use by type and peak memory. The times cover the instances\n"
     "below this one too; `reset` forgets them.",
     "stat --json", stat},
    {"cat", "a", "FILE", "Print a file.", "cat data/pod.yaml", cat},
    {"help", "h", "[COMMAND]", "List the commands, or describe one.", "help match", help},
    {"quit", "q", "", "Leave. So does Ctrl-D, or the end of the input.", "quit", quit},
};

}  // namespace

std::span<const Command> shell_commands() { return kShellCommands; }

}  // namespace rq
