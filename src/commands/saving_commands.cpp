// The commands that stop work and take it up again.

#include "commands/commands.hpp"

namespace rq {
namespace {

void save(Session& session, Arguments& arguments) {
  arguments.expect(1);
  session.flush();
  session.answer(session.site().save(arguments[0]));
}

void load(Session& session, Arguments& arguments) {
  arguments.expect(1);
  session.resume(arguments[0]);
  session.answer({});
}

constexpr Command kSavingCommands[] = {
    {"save", "", "FILE",
     "Write the machine, the jobs, the queues and the clock to a file. It needs no other file.\n"
     "`load` and --resume read it.",
     "save work.state", save},
    {"load", "", "FILE",
     "Go on from a file that `save` wrote. It replaces all that is here, unless it is refused.",
     "load data/half-full.state", load},
};

}  // namespace

std::span<const Command> saving_commands() { return kSavingCommands; }

}  // namespace rq
