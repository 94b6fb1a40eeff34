#include "report/explain_text.hpp"

#include <fmt/format.h>

#include "base/idset.hpp"
#include "base/spelling.hpp"

namespace rq {
namespace {

std::string verdict_text(const Explanation& explanation) {
  switch (explanation.verdict) {
    case Explanation::Verdict::kNow:
      return "fits now";
    case Explanation::Verdict::kLater:
      return fmt::format("fits from time {}", explanation.start);
    case Explanation::Verdict::kBlocked:
      if (explanation.in_the_way.empty()) return "does not fit while resources are down";
      return explanation.pod_sets.empty() ? "does not fit while jobs without an end hold resources"
                                          : "does not fit beside the running pods";
    case Explanation::Verdict::kNever:
      return "can never fit";
    case Explanation::Verdict::kUnknown:
      return "may fit, but the search among its competing entries gave up";
  }
  return "";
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
std::string names_of(const JobHistory& history, std::span<const JobId> jobs) {
  constexpr std::size_t kMostNamed = 5;
  const auto& records = history.records();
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
  for (const Explanation::PodSet& pods : explanation.pod_sets) {
    text += fmt::format(
        "  {}: {}{} {}{}; room for {}\n", pods.name,
        pods.least < pods.most ? fmt::format("{} to ", pods.least) : "", counted(pods.most, "pod"),
        pods.requests.empty() ? "without requests" : "of ", pods.requests, pods.room);
    text +=
        fmt::format("    {}: {} with room", counted(explanation.nodes, "node"), pods.fitting_nodes);
    for (const Explanation::Cause& cause : pods.causes) {
      text += fmt::format(", {} {}", cause.nodes, cause.text);
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string explanation_text(std::string_view jobspec, const Explanation& explanation,
                             const JobHistory& history) {
  std::string text = fmt::format("{}: {}\n", jobspec, verdict_text(explanation));
  if (!explanation.in_the_way.empty()) {
    Idset jobs;
    for (const JobId id : explanation.in_the_way) jobs.insert(id);
    text += fmt::format(
        "  in the way: job{} {}\n", jobs.size() == 1 ? "" : "s",
        explanation.pod_sets.empty() ? jobs.text() : names_of(history, explanation.in_the_way));
  }
  if (!explanation.reason.empty()) text += fmt::format("  {}\n", explanation.reason);
  if (!explanation.pod_sets.empty()) {
    text += pod_sets_text(explanation);
  } else if (explanation.nodes > 0) {
    text += fmt::format("  {}\n", census_text(explanation));
  }
  return text;
}

}  // namespace rq
