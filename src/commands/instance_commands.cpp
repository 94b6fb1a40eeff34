// The command that makes nested instances, and moves between them.

#include "base/spelling.hpp"
#include "commands/commands.hpp"

namespace rq {
namespace {

std::string take_policy(Session& session, Arguments& arguments) {
  const auto policy = arguments.take_option("--match-policy");
  return arguments.take_option("-P").value_or(
      policy.value_or(session.site().engine().settings().policy));
}

void destroy(Session& session, Site& target) {
  Site* const parent = target.parent();
  if (parent == nullptr) throw Error("the first instance cannot be destroyed");
  for (const Site* above = &session.site(); above != nullptr; above = above->parent()) {
    if (above == &target) session.use(*parent);
  }
  session.answer(parent->destroy(target));
}

void instance(Session& session, Arguments& arguments) {
  constexpr std::string_view kActions[] = {"create", "split", "use", "list", "destroy"};
  constexpr std::int64_t kMaxParts = 1024;
  if (arguments.size() == 0) arguments.expect(1);
  const std::string action = arguments[0];
  check_choice("action", action, kActions);
  Site& site = session.site();
  if (action == "create") {
    const std::string policy = take_policy(session, arguments);
    arguments.expect(3);
    session.answer(session.results(), site.create_instance(arguments[1], {arguments[2]}, policy));
  } else if (action == "split") {
    const std::string policy = take_policy(session, arguments);
    arguments.expect(2);
    const std::size_t parts = parse_number(arguments[1], "the number of instances", 1, kMaxParts);
    session.answer(session.results(), site.split(parts, policy));
  } else if (action == "destroy") {
    arguments.expect(2);
    destroy(session, site.instance_at(arguments[1]));
  } else if (action == "list") {
    arguments.expect(1);
    session.answer(session.out(), site.instances());
  } else {
    arguments.expect(1, 2);
    session.use(site.instance_at(arguments.size() == 1 ? "/" : arguments[1]));
    session.answer({});
  }
}

constexpr Command kInstanceCommands[] = {
    {"instance", "", "create|split|use|list|destroy ...",
     "Hand resources to nested instances, each with its own policy and jobs.\n"
     "  instance create NAME JOBSPEC [-P POLICY]   allocate a jobspec to a new instance\n"
     "  instance split N [-P POLICY]               divide the idle nodes among N new ones\n"
     "  instance use NAME                          send commands there; .. is the parent, / the "
     "first\n"
     "  instance list\n"
     "  instance destroy NAME                      end its jobs and take its resources back",
     "instance split 2 -P low", instance},
};

}  // namespace

std::span<const Command> instance_commands() { return kInstanceCommands; }

}  // namespace rq
