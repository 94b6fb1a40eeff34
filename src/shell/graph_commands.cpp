#include <fmt/format.h>

#include "base/spelling.hpp"
#include "flux/jgf.hpp"
#include "report/show.hpp"
#include "shell/answers.hpp"
#include "shell/commands.hpp"
#include "site/find.hpp"

namespace rq {
namespace {

[[noreturn]] void report(Session& session, const std::string& message) {
  session.results().print("{}\n", message);
  throw ReportedError(message);
}

/// Completion leaves a '/' after a resource that has children.
std::string_view without_last_slash(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return path;
}

std::vector<VertexId> vertices_at(Session& session, std::string_view path) {
  return session.engine().paths().find(without_last_slash(path));
}

/// `could_not` is for the one command whose message Fluxion words differently.
std::vector<VertexId> find_or_report(Session& session, const std::string& path,
                                     std::string_view could_not = "Could not") {
  std::vector<VertexId> vertices = vertices_at(session, path);
  if (vertices.empty()) {
    report(session, fmt::format("{} find path {} in resource graph.", could_not, path));
  }
  return vertices;
}

std::vector<VertexId> find_or_fail(Session& session, const std::string& path) {
  std::vector<VertexId> vertices = vertices_at(session, path);
  if (vertices.empty()) throw Error(fmt::format("no resource has the path {}", path));
  return vertices;
}

void find(Session& session, Arguments& arguments) {
  arguments.expect_at_least(1);
  const std::string expression = fmt::format("{}", fmt::join(arguments.from(0), " "));
  std::string text;
  write_found(session.engine(), FindExpression::parse(expression), session.instance().writer(),
              text);
  session.results().write(text);
  session.results().print("{0}INFO: EXPRESSION=\"{1}\"\n{0}", kRule, expression);
}

void show(Session& session, Arguments& arguments) {
  arguments.expect(0, 1);
  Engine& engine = session.engine();
  const Graph& graph = engine.graph();
  const auto draw = [&](SubsystemId subsystem, VertexId top) {
    session.out().write(
        draw_outline(graph, outline_of(engine, subsystem, top), session.out().is_coloured()));
  };
  if (arguments.size() == 0) {
    for (const SubsystemId s : engine.subsystems()) draw(s, graph.root(s));
    return;
  }
  find_or_fail(session, arguments[0]);
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (const VertexId v : engine.paths().find(s, without_last_slash(arguments[0]))) draw(s, v);
  }
}

void set_status(Session& session, Arguments& arguments) {
  constexpr std::string_view kStatuses[] = {"up", "down"};
  arguments.expect(2);
  const std::vector<VertexId> vertices = find_or_report(session, arguments[0]);
  check_choice("status", arguments[1], kStatuses);
  for (const VertexId v : vertices) session.instance().check_not_lent_at(v);
  for (const VertexId v : vertices) session.engine().set_down(v, arguments[1] == "down");
  // What goes down takes reservations with it, which frees the rest of them.
  session.resources_were_freed();
}

void get_status(Session& session, Arguments& arguments) {
  arguments.expect(1);
  for (const VertexId v : find_or_report(session, arguments[0])) {
    session.results().print("{} is {}\n", arguments[0],
                            session.engine().graph().is_down(v) ? "down" : "up");
  }
}

void set_property(Session& session, Arguments& arguments) {
  arguments.expect(2);
  const std::string& property = arguments[1];
  const std::size_t equals = property.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == property.size()) {
    report(session,
           "Incorrect input format. \nPlease use `set-property <resource> PROPERTY=VALUE`.");
  }
  for (const VertexId v : find_or_report(session, arguments[0], "Couldn't")) {
    session.engine().set_property(v, property.substr(0, equals), property.substr(equals + 1));
  }
  session.resources_were_freed();
}

void get_property(Session& session, Arguments& arguments) {
  arguments.expect(1);
  const Graph& graph = session.engine().graph();
  for (const VertexId v : find_or_report(session, arguments[0])) {
    if (graph.properties(v).empty()) {
      session.results().print("No properties were found for {} (vtx's uniq_id={}).\n", arguments[0],
                              graph.serial(v));
    }
    for (const auto& [key, value] : graph.properties(v)) {
      session.results().print("{}={}\n", key, value);
    }
  }
}

void attach(Session& session, Arguments& arguments) {
  arguments.expect(1);
  const Input input = session.read(arguments[0]);
  Graph larger = session.engine().graph();
  Warnings warnings;
  attach_jgf(larger, input, session.options().load, warnings);
  session.engine().grow(std::move(larger));
  session.warn(warnings);
  session.resources_were_freed();
}

void remove(Session& session, Arguments& arguments) {
  constexpr std::string_view kIsPath[] = {"true", "false"};
  arguments.expect(2);
  check_choice("answer to 'is it a path'", arguments[1], kIsPath);
  const std::vector<VertexId> vertices =
      arguments[1] == "true" ? find_or_fail(session, arguments[0])
                             : session.engine().vertices_of(Idset::parse(arguments[0]));
  for (const VertexId v : vertices) session.instance().check_not_lent_at(v);
  for (const JobId id : session.engine().shrink(vertices)) {
    if (session.queues().owns(id)) continue;  // Its queue takes it back.
    session.instance().history().end(id, "CANCELED");
    session.warn(fmt::format("job {} has lost all its resources, and is canceled", id));
  }
  session.resources_were_freed();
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
    {"attach", "j", "FILE", "Add the resources of a JGF file that the graph lacks.",
     "attach data/new-node.jgf.json", attach},
    {"remove", "", "PATH true|false",
     "Remove a resource and all below it. With `false`, PATH is a set of ranks. Jobs keep the\n"
     "rest of what they hold.",
     "remove /kube0/rack0/node3 true", remove},
};

}  // namespace

std::span<const Command> graph_commands() { return kGraphCommands; }

}  // namespace rq
