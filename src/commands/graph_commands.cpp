// The commands that look at resources, or change them.

#include <fmt/format.h>

#include "base/spelling.hpp"
#include "commands/commands.hpp"

namespace rq {
namespace {

/// Fluxion has these errors among its results.
[[noreturn]] void report(Session& session, const std::string& message) {
  if (session.wants_json) throw Error(message);
  session.results().print("{}\n", message);
  throw ReportedError(message);
}

/// `could_not` is for the one command whose message Fluxion words differently.
Resources find_or_report(Session& session, const std::string& path,
                         std::string_view could_not = "Could not") {
  try {
    return session.site().resources(path);
  } catch (const NoSuchResource&) {
    report(session, fmt::format("{} find path {} in resource graph.", could_not, path));
  }
}

void find(Session& session, Arguments& arguments) {
  arguments.expect_at_least(1);
  session.answer(session.results(),
                 session.site().find(fmt::format("{}", fmt::join(arguments.from(0), " "))));
}

void show(Session& session, Arguments& arguments) {
  arguments.expect(0, 1);
  session.answer(
      session.out(),
      session.site().show(arguments.size() == 0 ? std::nullopt : std::optional(arguments[0])));
}

void set_status(Session& session, Arguments& arguments) {
  constexpr std::string_view kStatuses[] = {"up", "down"};
  arguments.expect(2);
  const Resources resources = find_or_report(session, arguments[0]);
  check_choice("status", arguments[1], kStatuses);
  session.answer(session.site().set_status(resources, arguments[1] == "down"));
}

void get_status(Session& session, Arguments& arguments) {
  arguments.expect(1);
  session.answer(session.results(), find_or_report(session, arguments[0]), Aspect::kStatus);
}

void set_property(Session& session, Arguments& arguments) {
  arguments.expect(2);
  const std::string& property = arguments[1];
  const std::size_t equals = property.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == property.size()) {
    report(session,
           "Incorrect input format. \nPlease use `set-property <resource> PROPERTY=VALUE`.");
  }
  session.answer(session.site().set_property(find_or_report(session, arguments[0], "Couldn't"),
                                             property.substr(0, equals),
                                             property.substr(equals + 1)));
}

void get_property(Session& session, Arguments& arguments) {
  arguments.expect(1);
  session.answer(session.results(), find_or_report(session, arguments[0]), Aspect::kProperties);
}

void attach(Session& session, Arguments& arguments) {
  arguments.expect(1);
  session.answer(session.site().attach(arguments[0]));
}

void remove(Session& session, Arguments& arguments) {
  constexpr std::string_view kIsPath[] = {"true", "false"};
  arguments.expect(2);
  check_choice("answer to 'is it a path'", arguments[1], kIsPath);
  Site& site = session.site();
  session.answer(site.remove(arguments[1] == "true" ? site.resources(arguments[0])
                                                    : site.resources(Idset::parse(arguments[0]))));
}

constexpr Command kGraphCommands[] = {
    {"show", "", "[PATH]",
     "Draw the machine as a tree, with what is used and free. Equal siblings are folded.", "show",
     show},
    {"find", "f", "EXPRESSION",
     "Print the resources that meet an expression. It joins status=up|down,\n"
     "sched-now=allocated|free, sched-future=reserved|free, names=HOSTLIST, "
     "property=NAME[=VALUE],\n"
     "agfilter=true, jobid-alloc=ID, jobid-reserved=ID, jobid-span=ID and jobid-tag=ID with\n"
     "`and`, `or` and parentheses.",
     "find names=node[0-3] and sched-now=free", find},
    {"set-status", "t", "PATH up|down", "Mark a resource up or down. Jobs on it keep running.",
     "set-status /kube0/rack0/node3 down", set_status},
    {"get-status", "e", "PATH", "Print a resource's own status.", "get-status /kube0/rack0/node3",
     get_status},
    {"set-property", "p", "PATH NAME=VALUE", "Give a resource a property.",
     "set-property /kube0/rack0/node3 perf_class=1", set_property},
    {"get-property", "g", "PATH", "Print a resource's properties.",
     "get-property /kube0/rack0/node3", get_property},
    {"attach", "j", "FILE",
     "Add the resources of a JGF file that the graph lacks, or Kubernetes nodes.",
     "attach data/new-node.jgf.json", attach},
    {"remove", "", "PATH true|false",
     "Remove a resource and all below it. With `false`, PATH is a set of ranks. Jobs keep the\n"
     "rest of what they hold.",
     "remove /kube0/rack0/node3 true", remove},
};

}  // namespace

std::span<const Command> graph_commands() { return kGraphCommands; }

}  // namespace rq
