// The what-ifs on a Kubernetes cluster.
#include <algorithm>

#include "commands/commands.hpp"
#include "report/fleet_tables.hpp"

namespace rq {
namespace {

int status_of(kube::Fit fit) { return fit == kube::Fit::kYes ? 0 : fit == kube::Fit::kNo ? 2 : 3; }

void check_manifests(Session& session, Arguments& arguments) {
  const bool counts_growth = arguments.take_flag("--autoscale");
  arguments.expect_at_least(1);
  const CheckResult result = session.site().check(arguments.from(0));
  for (const std::string& warning : result.warnings) session.warn(warning);
  kube::Fit worst = kube::Fit::kYes;
  for (std::size_t i = 0; i < result.workloads.size(); ++i) {
    const kube::CheckedWorkload& workload = result.workloads[i];
    const std::optional<Growth>& growth = result.growths[i];
    worst = std::max(worst, counts_growth && growth ? growth->fit() : workload.fits);
    if (session.wants_json) {
      std::string text;
      JsonWriter json(text);
      write_members(json.begin_object(), workload, *result.jobs);
      if (growth) write_growth(json, *growth);
      json.end_object();
      session.results().print("{}\n", text);
      continue;
    }
    print(session.results(), workload, *result.jobs);
    if (growth) session.results().print("  {}\n", printable(growth_text(*growth)));
    for (const std::string& warning : workload.warnings) session.warn(warning);
  }
  session.verdict_status = status_of(worst);
}

void drain_nodes(Session& session, Arguments& arguments) {
  const bool is_each = arguments.take_flag("--each");
  is_each ? arguments.expect(0, 1) : arguments.expect_at_least(1);
  const DrainResult result =
      is_each ? session.site().drain_each(arguments.size() == 0 ? "node" : arguments[0])
              : session.site().drain(arguments.from(0));
  session.answer(session.results(), result);
  session.verdict_status = status_of(kube::worst_of(result.drains));
}

void list_pending(Session& session, Arguments& arguments) {
  arguments.expect(0);
  session.answer(session.results(), session.site().pending());
}

void add_nodes(Session& session, Arguments& arguments) {
  constexpr Amount kMostNodes = 100'000;
  const std::optional<std::string> model = arguments.take_option("--like");
  arguments.expect(1);
  if (!model) throw UsageError("--like must name a node");
  const Amount count = parse_number(arguments[0], "number of nodes", 1, kMostNodes);
  session.answer(session.results(), session.site().add_nodes(count, *model));
}

constexpr Command kClusterCommands[] = {
    {"check", "", "FILE|FOLDER|-... [--autoscale]",
     "Say whether the Kubernetes workloads of some manifests fit, all together.\n"
     "Books nothing. A run that ends with it exits 0 if all fit, 2 if one does not, and 3 if\n"
     "one is unknown.\n"
     "  --autoscale  count what fits once node groups have grown as fitting",
     "check data/kubernetes/job.yaml", check_manifests},
    {"drain", "", "PATH... | --each [LABEL]",
     "Say where the pods of some nodes would go, and which could not.\n"
     "Changes nothing. --each tries every node in turn, or every zone or other value of a\n"
     "label. The exit status is as for `check`.",
     "drain cpu-east-1", drain_nodes},
    {"pending", "", "", "Explain each pod that was loaded without a node.", "pending",
     list_pending},
    {"add-nodes", "", "N --like PATH",
     "Add Kubernetes nodes like one that is there, with its DaemonSets' pods.",
     "add-nodes 2 --like gpu-east-1", add_nodes},
};

}  // namespace

std::span<const Command> cluster_commands() { return kClusterCommands; }

}  // namespace rq
