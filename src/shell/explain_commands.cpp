#include "io/json_writer.hpp"
#include "report/explain_json.hpp"
#include "report/explain_text.hpp"
#include "shell/commands.hpp"
#include "shell/kube.hpp"

namespace rq {
namespace {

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
  session.results().write(
      json ? as_json(arguments[0], explanation)
           : printable(explanation_text(arguments[0], explanation, session.instance().history())));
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
