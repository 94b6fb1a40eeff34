#include <fmt/format.h>

#include "base/json_writer.hpp"
#include "engine/explain.hpp"
#include "match/plan.hpp"
#include "shell/commands.hpp"
#include "shell/kube.hpp"

namespace rq {
namespace {

using Verdict = Explanation::Verdict;

std::string verdict_of(const Explanation& explanation) {
  switch (explanation.verdict) {
    case Verdict::kNow:
      return "fits now";
    case Verdict::kLater:
      return fmt::format("fits from time {}", explanation.start);
    case Verdict::kBlocked:
      if (explanation.in_the_way.empty()) return "does not fit while resources are down";
      return explanation.pod_sets.empty() ? "does not fit while jobs without an end hold resources"
                                          : "does not fit beside the running pods";
    case Verdict::kNever:
      return "can never fit";
    case Verdict::kUnknown:
      return "may fit, but the search among its competing entries gave up";
  }
  return "";
}

std::string census_of(const Explanation& explanation) {
  std::vector<std::string> parts;
  if (explanation.fitting_nodes > 0) {
    parts.push_back(fmt::format("{} could take {}", explanation.fitting_nodes,
                                explanation.fitting_nodes == 1 ? "its part" : "their part"));
  }
  for (const Explanation::Cause& cause : explanation.causes) {
    parts.push_back(fmt::format("{} {}", cause.nodes, cause.text));
  }
  return fmt::format("{} node{}: {}", explanation.nodes, explanation.nodes == 1 ? "" : "s",
                     fmt::join(parts, ", "));
}

std::string as_text(Session& session, const std::string& jobspec, const Explanation& explanation) {
  std::string text = fmt::format("{}: {}\n", jobspec, verdict_of(explanation));
  if (!explanation.in_the_way.empty()) {
    Idset jobs;
    for (const JobId id : explanation.in_the_way) jobs.insert(id);
    text += fmt::format(
        "  in the way: job{} {}\n", jobs.size() == 1 ? "" : "s",
        explanation.pod_sets.empty() ? jobs.text() : names_of(session, explanation.in_the_way));
  }
  if (!explanation.reason.empty()) text += fmt::format("  {}\n", explanation.reason);
  if (!explanation.pod_sets.empty()) {
    text += pod_sets_text(explanation);
  } else if (explanation.nodes > 0) {
    text += fmt::format("  {}\n", census_of(explanation));
  }
  return printable(text);
}

std::string as_json(const std::string& jobspec, const Explanation& explanation) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().member("jobspec", jobspec);
  write_members(json, explanation);
  json.end_object();
  return text + '\n';
}

void explain_jobspec(Session& session, Arguments& arguments) {
  const bool json = arguments.take_flag("--json");
  arguments.expect(1);
  const Query& query = *session.instance().jobspecs().get(arguments[0]);
  const Explanation explanation = explain_even_if_unknown(session.engine(), query);
  session.warn(session.engine().take_warnings());
  session.results().write(json ? as_json(arguments[0], explanation)
                               : as_text(session, arguments[0], explanation));
  qualify_verdict(session, query, explanation);
}

void list_candidates(Session& session, Arguments& arguments) {
  arguments.expect(1);
  const Query& query = *session.instance().jobspecs().get(arguments[0]);
  const std::vector<VertexId> nodes = candidates(session.engine(), query);
  session.warn(session.engine().take_warnings());
  for (const VertexId node : nodes) {
    session.results().print("{}\n", printable(session.engine().graph().name(node)));
  }
}

constexpr Command kExplainCommands[] = {
    {"explain", "", "[--json] JOBSPEC",
     "Say whether and when a jobspec fits, and what is in its way. Books nothing.",
     "explain data/pod.yaml", explain_jobspec},
    {"candidates", "", "JOBSPEC",
     "Name each node that could take a jobspec, or its part of it, now.",
     "candidates data/pod.yaml", list_candidates},
};

}  // namespace

std::span<const Command> explain_commands() { return kExplainCommands; }

}  // namespace rq
