// The commands about the program itself.

#include "base/split.hpp"
#include "commands/commands.hpp"
#include "commands/installation.hpp"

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

void run_lines(Session& session, const Input& script) {
  const bool as_json = session.wants_json;
  int line = 0;
  for (std::string_view rest = script.text; !rest.empty();) {
    ++line;
    try {
      for (std::vector<std::string>& words : split_commands(take_until(rest, '\n'))) {
        if (session.has_quit || session.interrupted()) return;
        run_command(session, std::move(words), as_json);
      }
    } catch (const Error& error) {
      throw Error(script.name, line, error.what());
    }
  }
}

void source(Session& session, Arguments& arguments) {
  constexpr int kMaxDepth = 8;
  arguments.expect(1);
  if (session.scripts_open == kMaxDepth) {
    throw Error(fmt::format("scripts may run one another only {} deep", kMaxDepth));
  }
  const Input script = read_input(arguments[0], session.options().site.max_file_bytes);
  session.note_input();
  ++session.scripts_open;
  const std::unique_ptr<Session, void (*)(Session*)> closer(&session,
                                                            [](Session* s) { --s->scripts_open; });
  run_lines(session, script);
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
    for (const CommandGroup& group : command_groups()) {
      text += fmt::format("{}:\n", group.task);
      for (const Command& command : group.commands) {
        text += fmt::format("{:<20} {}\n", both_names(command), first_sentence(command.summary));
      }
      text += '\n';
    }
    text += "`help COMMAND` gives its arguments and an example. Every command takes --json.\n";
  }
  session.say(session.out(), "text", text);
}

void quit(Session& session, Arguments& arguments) {
  arguments.expect(0);
  session.has_quit = true;
}

constexpr Command kProgramCommands[] = {
    {"stat", "s", "[reset]",
     "Print match times in seconds, use by type and peak memory. The times cover the instances\n"
     "below this one too; `reset` forgets them.",
     "stat --json", stat},
    {"cat", "a", "FILE", "Print a file.", "cat data/pod.yaml", cat},
    {"source", "", "FILE",
     "Run a file of commands. It stops at the first that fails, and what was done stays done.",
     "source data/script.txt", source},
    {"help", "h", "[COMMAND]", "List the commands, or describe one.", "help match", help},
    {"quit", "q", "", "Leave. So does Ctrl-D, or the end of the input.", "quit", quit},
};

}  // namespace

std::span<const Command> program_commands() { return kProgramCommands; }

}  // namespace rq
