#include "base/spelling.hpp"
#include "base/split.hpp"
#include "engine/explain.hpp"
#include "shell/commands.hpp"

namespace rq {
namespace {

/// Paths are as in a file system: "a/b", "..", "/".
Instance& instance_at(Session& session, std::string_view path) {
  Instance* at = path.starts_with('/') ? &session.root() : &session.instance();
  for (const std::string_view name : split(path, "/")) {
    if (name == ".") continue;
    Instance* const next = name == ".." ? at->parent() : at->child(name);
    if (next == nullptr) {
      throw Error(
          fmt::format("there is no instance '{}' at {}; see `instance list`", name, at->path()));
    }
    at = next;
  }
  return *at;
}

std::string take_policy(Session& session, Arguments& arguments) {
  const auto policy = arguments.take_option("--match-policy");
  return arguments.take_option("-P").value_or(policy.value_or(session.engine().settings().policy));
}

void print_instance(Session& session, Output& output, Instance& instance) {
  const Engine& engine = instance.engine();
  const Amount nodes = engine.tree().facts(kNode).vertices;
  const std::size_t jobs = engine.ledger().bookings().size();
  output.print("INFO: {}{}: policy {}, {}, {}, load {:.1f}%\n", printable(instance.path()),
               &instance == &session.instance() ? " (in use)" : "", engine.settings().policy,
               counted(nodes, "node"), counted(jobs, "job"), engine.load() * 100);
}

void print_tree(Session& session, Instance& instance) {
  print_instance(session, session.out(), instance);
  for (const auto& child : instance.children()) print_tree(session, *child);
}

void create(Session& session, Arguments& arguments) {
  const std::string policy = take_policy(session, arguments);
  arguments.expect(3);
  const std::shared_ptr<const Query> query = session.instance().jobspecs().get(arguments[2]);
  Instance* const child = session.instance().create_child(arguments[1], *query, policy);
  session.warn(session.engine().take_warnings());
  if (child == nullptr) {
    throw Error(arguments[2], 0, "does not fit: " + reason_for_refusal(session.engine(), *query));
  }
  print_instance(session, session.results(), *child);
}

void split_nodes(Session& session, Arguments& arguments) {
  constexpr std::int64_t kMaxParts = 1024;
  const std::string policy = take_policy(session, arguments);
  arguments.expect(2);
  const auto& children = session.instance().children();
  const std::size_t before = children.size();
  session.instance().split(parse_number(arguments[1], "the number of instances", 1, kMaxParts),
                           policy);
  for (std::size_t i = before; i < children.size(); ++i) {
    print_instance(session, session.results(), *children[i]);
  }
  if (session.engine().subsystems().size() > 1) {
    session.warn(
        "a split hands over no pools of the auxiliary subsystems, such as watts; ask for them in "
        "the jobspec of `instance create`");
  }
}

void destroy(Session& session, Arguments& arguments) {
  arguments.expect(2);
  Instance& doomed = instance_at(session, arguments[1]);
  Instance* const parent = doomed.parent();
  if (parent == nullptr) throw Error("the first instance cannot be destroyed");
  for (const Instance* above = &session.instance(); above != nullptr; above = above->parent()) {
    if (above == &doomed) session.use(*parent);
  }
  parent->destroy(doomed);
  session.queues().notice_changes_in(*parent);
}

void instance(Session& session, Arguments& arguments) {
  constexpr std::string_view kActions[] = {"create", "split", "use", "list", "destroy"};
  if (arguments.size() == 0) arguments.expect(1);
  const std::string action = arguments[0];
  check_choice("action", action, kActions);
  if (action == "create") return create(session, arguments);
  if (action == "split") return split_nodes(session, arguments);
  if (action == "destroy") return destroy(session, arguments);
  if (action == "list") {
    arguments.expect(1);
    return print_tree(session, session.root());
  }
  arguments.expect(1, 2);
  session.use(arguments.size() == 1 ? session.root() : instance_at(session, arguments[1]));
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
