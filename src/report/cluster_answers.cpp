// The answers of `check`, `drain` and `pending`.
#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "report/answers.hpp"

namespace rq {
namespace {

using Eviction = kube::Drain::Eviction;

/// In the order of the enumeration.
constexpr std::string_view kFates[] = {"moves", "stays", "stranded", "held", "unknown"};

std::string pod_name(const JobTable& jobs, JobId id) {
  const auto job = jobs.all().find(id);
  if (job == jobs.all().end()) return fmt::format("job {}", id);
  return job->second.name.empty() ? fmt::format("job {} ({})", id, job->second.source)
                                  : job->second.name;
}

std::optional<bool> truth_of(kube::Fit fit) {
  return fit == kube::Fit::kUnknown ? std::nullopt : std::optional(fit == kube::Fit::kYes);
}

Amount count_of(const kube::Drain& drain, Eviction::Fate fate) {
  return std::ranges::count(drain.evictions, fate, &Eviction::fate);
}

bool is_trouble(const Eviction& eviction) { return eviction.fate >= Eviction::kStranded; }

std::string fate_text(const Eviction& eviction, const Graph& graph) {
  std::string text(eviction.fate == Eviction::kMoves ? "to " + graph.name(eviction.node)
                                                     : kFates[eviction.fate]);
  if (!eviction.reason.empty()) text += "; " + eviction.reason;
  if (eviction.fate == Eviction::kMoves && !eviction.has_controller) {
    text += ", if it is made again: it has no controller";
  }
  return text;
}

/// "node-1: 3 of 5 pods move; 1 stranded, 1 held"
std::string summary_of(const kube::Drain& drain) {
  std::string text =
      fmt::format("{}: {} of {} move", drain.name, count_of(drain, Eviction::kMoves),
                  counted(std::ssize(drain.evictions) - count_of(drain, Eviction::kStays), "pod"));
  std::string_view separator = "; ";
  for (const auto fate : {Eviction::kStranded, Eviction::kHeld, Eviction::kUnknown}) {
    const Amount count = count_of(drain, fate);
    if (count > 0) {
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), count, kFates[fate]);
    }
  }
  if (drain.fits == kube::Fit::kUnknown && separator == "; ") text += "; unknown";
  return text;
}

}  // namespace

std::string victims_text(std::span<const kube::Victim> victims, const JobTable& jobs) {
  std::vector<std::string> names;
  for (const kube::Victim& victim : victims) {
    names.push_back(fmt::format("{} (from {}{}{})", pod_name(jobs, victim.job), victim.node,
                                victim.budget.empty() ? "" : ", against the disruption budget ",
                                victim.budget));
  }
  return "by its priority, it would evict " + in_a_row(names);
}

void write_victims(JsonWriter& json, std::span<const kube::Victim> victims, const JobTable& jobs) {
  json.key("evicts").begin_array();
  for (const kube::Victim& victim : victims) {
    json.begin_object().member("id", victim.job).member("pod", pod_name(jobs, victim.job));
    json.member("node", victim.node);
    if (!victim.budget.empty()) json.member("breaks_budget", victim.budget);
    json.end_object();
  }
  json.end_array();
}

std::string growth_text(const Growth& growth) {
  if (!growth.is_enough) {
    return growth.doubts.empty() ? "no room, not even at the greatest size of each node group"
                                 : "no node group was found to help; " + growth.doubts.front();
  }
  if (growth.steps.empty()) return "would fit without the workloads before it that never can";
  std::vector<std::string> parts;
  for (const Growth::Step& step : growth.steps) {
    parts.push_back(fmt::format("{} of {}", counted(step.nodes, "more node"), step.group));
  }
  std::string text = (growth.doubts.empty() ? "fits after " : "may fit after ") + in_a_row(parts);
  if (!std::ranges::all_of(growth.steps, &Growth::Step::has_known_limit)) {
    text += ", if it may grow so far";
  }
  for (const std::string& doubt : growth.doubts) text += "; " + doubt;
  return text;
}

void write_growth(JsonWriter& json, const Growth& growth) {
  json.key("growth").begin_object().member("fits", truth_of(growth.fit()));
  json.key("add").begin_object();
  for (const Growth::Step& step : growth.steps) json.member(step.group, step.nodes);
  json.end_object().member("text", growth_text(growth)).end_object();
}

void print(Output& out, const kube::CheckedWorkload& workload, const JobTable& jobs) {
  std::vector<std::string> parts;
  if (workload.fits == kube::Fit::kUnknown) {
    parts.emplace_back("unknown");
    parts.insert(parts.end(), workload.doubts.begin(), workload.doubts.end());
  } else {
    parts.push_back(fmt::format("{} of {}", workload.placed, counted(workload.wanted, "pod")));
    if (!workload.shortfall.empty()) parts.push_back(workload.shortfall);
  }
  if (const auto& admission = workload.admission;
      admission && (workload.placed > 0 || !admission->flavors.empty())) {
    parts.push_back(
        fmt::format("in the queue {}{}{}", quote_briefly(admission->queue),
                    terms_text(admission->flavors, admission->borrows),
                    admission->evicts.empty() ? "" : ", it evicts " + in_a_row(admission->evicts)));
  }
  if (!workload.victims.empty()) parts.push_back(victims_text(workload.victims, jobs));
  out.print("{}\n", printable(fmt::format("{}: {}", workload.name, fmt::join(parts, "; "))));
}

void write_members(JsonWriter& json, const kube::CheckedWorkload& workload, const JobTable& jobs) {
  Warnings warnings = workload.doubts;
  if (!workload.shortfall.empty()) warnings.insert(warnings.begin(), workload.shortfall);
  if (!workload.victims.empty()) warnings.push_back(victims_text(workload.victims, jobs));
  warnings.insert(warnings.end(), workload.warnings.begin(), workload.warnings.end());
  json.member("name", workload.name)
      .member("kind", workload.kind)
      .member("fits", truth_of(workload.fits));
  json.member("wanted", workload.wanted)
      .member("placed", workload.placed)
      .member("warnings", warnings);
  if (const std::optional<kube::QueueVerdict>& admission = workload.admission) {
    json.key("queue")
        .begin_object()
        .member("name", admission->queue)
        .member("flavors", admission->flavors);
    json.member("borrows", admission->borrows).member("evicts", admission->evicts).end_object();
  }
}

void print(Output& out, const DrainResult& result) {
  for (const kube::Drain& drain : result.drains) {
    out.print("{}\n", printable(summary_of(drain)));
    for (const Eviction& eviction : drain.evictions) {
      if (result.is_each && !is_trouble(eviction)) continue;
      out.print("  {}\n", printable(pod_name(*result.jobs, eviction.job) + ": " +
                                    fate_text(eviction, *result.graph)));
    }
  }
}

void write_members(JsonWriter& json, const DrainResult& result) {
  json.member("fits", truth_of(kube::worst_of(result.drains))).key("drains").begin_array();
  for (const kube::Drain& drain : result.drains) {
    json.begin_object().member("name", drain.name).member("fits", truth_of(drain.fits));
    json.member("moved", count_of(drain, Eviction::kMoves)).key("pods").begin_array();
    for (const Eviction& eviction : drain.evictions) {
      if (result.is_each && !is_trouble(eviction)) continue;
      json.begin_object()
          .member("id", eviction.job)
          .member("pod", pod_name(*result.jobs, eviction.job));
      json.member("fate", kFates[eviction.fate]);
      if (eviction.fate == Eviction::kMoves) {
        json.member("node", result.graph->name(eviction.node))
            .member("has_controller", eviction.has_controller);
      }
      if (!eviction.reason.empty()) json.member("reason", eviction.reason);
      json.end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

void print(Output& out, const PendingList& list) {
  for (const kube::PendingPod& pod : list.pods) {
    const std::string evictions =
        pod.victims.empty() ? "" : "; " + victims_text(pod.victims, *list.jobs);
    out.print("{}\n", printable(fmt::format("{}: {}{}", pod.name, pod.reason, evictions)));
  }
  if (list.pods.empty()) out.write("No pod is pending.\n");
}

void write_members(JsonWriter& json, const PendingList& list) {
  json.key("pods").begin_array();
  for (const kube::PendingPod& pod : list.pods) {
    json.begin_object()
        .member("name", pod.name)
        .member("fits", truth_of(pod.fits))
        .member("reason", pod.reason);
    write_census(json, pod.fitting_nodes, pod.causes);
    write_victims(json, pod.victims, *list.jobs);
    json.end_object();
  }
  json.end_array();
}

}  // namespace rq
