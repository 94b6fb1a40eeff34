// Verdicts on a request, and the nodes that could take it.

#include <fmt/format.h>

#include "base/idset.hpp"
#include "base/spelling.hpp"
#include "report/answers.hpp"
#include "report/slurm_answers.hpp"

namespace rq {
namespace {

/// Cancelling may not help even so, as where the pods that it must be near fill their nodes.
bool has_only_pods_in_the_way(const Explanation& explanation) {
  return !explanation.task_sets.empty() &&
         std::ranges::none_of(explanation.task_sets, [](auto& pods) {
           return std::ranges::count(pods.causes, "down", &Explanation::Cause::text) > 0;
         });
}

std::string verdict_text(const Explanation& explanation, bool queue_decides) {
  switch (explanation.verdict) {
    case Explanation::Verdict::kNow:
      return "fits now";
    case Explanation::Verdict::kLater:
      return fmt::format("fits from time {}", explanation.start);
    case Explanation::Verdict::kBlocked:
      if (queue_decides) return "would wait for ever, as things are";
      if (explanation.in_the_way.empty() && !has_only_pods_in_the_way(explanation)) {
        return "does not fit while resources are down";
      }
      return explanation.task_sets.empty() ? "does not fit while jobs without an end hold resources"
                                           : "does not fit beside the running pods";
    case Explanation::Verdict::kNever:
      return queue_decides ? "would be refused" : "can never fit";
    case Explanation::Verdict::kUnknown:
      if (!explanation.doubts.empty()) return "unknown";
      if (queue_decides) return "would wait, until a time too far ahead to work out";
      return "may fit, but the search among its competing entries gave up";
  }
  return "";
}

std::string shortfall_text(const ExplainResult& result) {
  const auto [wanted, placed] = result.pods;
  if (result.explanation.verdict != Explanation::Verdict::kNow || placed == wanted) return "";
  return fmt::format(" only in part, with {} of its {} pods", placed, wanted);
}

std::string census_text(const Explanation& explanation) {
  std::vector<std::string> parts;
  if (explanation.fitting_nodes > 0) {
    parts.push_back(fmt::format("{} could take {}", explanation.fitting_nodes,
                                explanation.fitting_nodes == 1 ? "its part" : "their part"));
  }
  for (const Explanation::Cause& cause : explanation.causes) {
    parts.push_back(fmt::format("{} {}", cause.nodes, cause.text));
  }
  return fmt::format("{}: {}", counted(explanation.nodes, "node"), fmt::join(parts, ", "));
}

/// "1 (shop/database), 4 (shop/cache) and 3 more"
std::string names_of(const JobTable& table, std::span<const JobId> jobs) {
  constexpr std::size_t kMostNamed = 5;
  const auto& records = table.all();
  std::string names;
  for (const JobId id : jobs.first(std::min(jobs.size(), kMostNamed))) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", id);
    if (records.contains(id)) names += fmt::format(" ({})", records.at(id).source);
  }
  if (jobs.size() > kMostNamed) names += fmt::format(" and {} more", jobs.size() - kMostNamed);
  return names;
}

/// Two lines for each set of pods: what it asks for, and what the nodes say to that.
std::string pod_sets_text(const Explanation& explanation) {
  std::string text;
  for (const Explanation::TaskSet& pods : explanation.task_sets) {
    text +=
        fmt::format("  {}: {}{} {}{}; room for {}{}\n", pods.name,
                    pods.least < pods.most ? fmt::format("{} to ", pods.least) : "",
                    counted(pods.most, "pod"), pods.requests.empty() ? "without requests" : "of ",
                    pods.requests, pods.may_have_more_room ? "at least " : "", pods.room);
    text +=
        fmt::format("    {}: {} with room", counted(explanation.nodes, "node"), pods.fitting_nodes);
    for (const Explanation::Cause& cause : pods.causes) {
      text += fmt::format(", {} {}", cause.nodes, cause.text);
    }
    text += '\n';
  }
  return text;
}

std::string admission_text(const Admission& admission, const JobTable& jobs) {
  std::vector<std::string> victims = admission.evicts_by_name;
  if (!admission.evicts.empty()) victims.insert(victims.begin(), names_of(jobs, admission.evicts));
  const std::string terms = terms_text(admission.flavors, admission.borrows) +
                            (victims.empty() ? "" : ", and evicts " + in_a_row(victims));
  const std::string what = admission.outcome == Admission::kRefused
                               ? "refuses it: " + admission.reason
                           : admission.outcome == Admission::kStarts ? "starts it" + terms
                           : admission.is_admitted ? "takes it" + terms + ": " + admission.reason
                                                   : "has it wait: " + admission.reason;
  return fmt::format("  the queue {} {}\n", quote_briefly(admission.queue), what);
}

}  // namespace

void write_census(JsonWriter& json, Amount fitting, std::span<const Explanation::Cause> causes) {
  json.member("fitting_nodes", fitting).key("causes").begin_array();
  for (const Explanation::Cause& cause : causes) {
    json.begin_object().member("nodes", cause.nodes).member("cause", cause.text).end_object();
  }
  json.end_array();
}

std::string_view verdict_name(Explanation::Verdict verdict) {
  constexpr std::string_view kNames[] = {"now", "later", "blocked", "never", "unknown"};
  return kNames[static_cast<int>(verdict)];
}

std::string text_of(const ExplainResult& result) {
  if (result.slurm) return text_of(*result.slurm, result.jobspec);
  const Explanation& explanation = result.explanation;
  const std::optional<Admission>& admission = result.admission;
  std::string text = fmt::format("{}: {}{}\n", result.jobspec,
                                 verdict_text(explanation, admission && admission->decides),
                                 shortfall_text(result));
  for (const std::string& doubt : explanation.doubts) text += fmt::format("  {}\n", doubt);
  if (admission) text += admission_text(*admission, *result.jobs);
  if (result.growth) text += fmt::format("  {}\n", growth_text(*result.growth));
  if (!result.victims.empty()) {
    text += fmt::format("  {}\n", victims_text(result.victims, *result.jobs));
  }
  if (!explanation.in_the_way.empty()) {
    Idset jobs;
    for (const JobId id : explanation.in_the_way) jobs.insert(id);
    text +=
        fmt::format("  in the way: job{} {}\n", jobs.size() == 1 ? "" : "s",
                    explanation.task_sets.empty() ? jobs.text()
                                                  : names_of(*result.jobs, explanation.in_the_way));
  }
  if (!explanation.reason.empty()) text += fmt::format("  {}\n", explanation.reason);
  if (!explanation.task_sets.empty()) {
    text += pod_sets_text(explanation);
  } else if (explanation.nodes > 0) {
    text += fmt::format("  {}\n", census_text(explanation));
  }
  return text;
}

void write_members(JsonWriter& json, const ExplainResult& result) {
  const Explanation& explanation = result.explanation;

  json.member("jobspec", result.jobspec).member("fits", verdict_name(explanation.verdict));
  if (explanation.verdict == Explanation::Verdict::kNow ||
      explanation.verdict == Explanation::Verdict::kLater) {
    json.member("start", explanation.start);
  }
  if (result.pods.wanted > 0) {
    json.member("wanted", result.pods.wanted).member("placed", result.pods.placed);
  }
  if (const std::optional<Admission>& admission = result.admission) {
    constexpr std::string_view kOutcomes[] = {"starts", "waits", "refused"};
    json.key("queue")
        .begin_object()
        .member("name", admission->queue)
        .member("outcome", kOutcomes[admission->outcome]);
    json.member("reason", admission->reason).member("evicts", admission->evicts);
    json.member("evicts_workloads", admission->evicts_by_name)
        .member("admitted", admission->is_admitted);
    json.member("flavors", admission->flavors).member("borrows", admission->borrows).end_object();
  }
  if (!explanation.doubts.empty()) json.member("unknown", explanation.doubts);
  if (!result.victims.empty()) write_victims(json, result.victims, *result.jobs);
  if (result.growth) write_growth(json, *result.growth);
  if (!result.slurm) json.member("in_the_way", explanation.in_the_way);
  if (!explanation.reason.empty()) json.member("reason", explanation.reason);
  if (result.slurm) return write_members(json, *result.slurm);
  if (const std::optional<Explanation::Level>& level = explanation.level) {
    json.key("level").begin_object().member("type", level->type).member("unit", level->unit);
    json.member("scope", level->scope).member("needed", level->needed).member("most", level->most);
    json.end_object();
  }
  json.member("nodes", explanation.nodes);
  write_census(json, explanation.fitting_nodes, explanation.causes);
  if (explanation.task_sets.empty()) return;
  json.key("pods").begin_array();
  for (const Explanation::TaskSet& pods : explanation.task_sets) {
    json.begin_object().member("name", pods.name).member("least", pods.least);
    json.member("most", pods.most).member("requests", pods.requests).member("room", pods.room);
    write_census(json, pods.fitting_nodes, pods.causes);
    json.end_object();
  }
  json.end_array();
}

void print(Output& out, const NodeList& list) {
  for (const std::string& name : list.names) out.print("{}\n", printable(name));
}

void write_members(JsonWriter& json, const NodeList& list) {
  json.member("nodes", list.names);
  if (!list.doubts.empty()) json.member("unknown", list.doubts);
}

}  // namespace rq
