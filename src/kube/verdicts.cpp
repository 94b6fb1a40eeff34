#include "kube/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "kube/pod_set.hpp"
#include "kube/referee.hpp"

namespace rq::kube {
namespace {

/// Why a set's next pod has no node: "lack cpu".
std::string lack_of(Engine& engine, const Request& request, const Entry& set, bool is_plural) {
  const Query one(one_pod_of(request, set));
  const Explanation next = survey(engine, one);
  if (next.fitting_nodes > 0) {
    const Entry& top = request.resources.front();
    return fmt::format("{} no room {}", is_plural ? "have" : "has",
                       top.on_one_node ? "as a whole group" : "in the same " + top.type);
  }
  // The commonest shortage tells all, unless other pods keep it from nodes that have room.
  const auto shortage =
      std::ranges::find_if(next.causes, [](auto& c) { return !c.lacking.empty(); });
  Request plain = one.request();
  plain.resources.front().tag = nullptr;
  if (shortage != next.causes.end() && !engine.place(Query(plain), Window::from(engine.now(), 0))) {
    const auto scarce = std::ranges::find_if(
        next.causes, [](auto& c) { return !c.lacking.empty() && !c.is_absent; });
    return fmt::format("lack{} {}", is_plural ? "" : "s",
                       (scarce == next.causes.end() ? shortage : scarce)->lacking);
  }
  return fmt::format("find{} no node ({})", is_plural ? "" : "s", causes_text(next.causes));
}

/// `placed` is by the number of an entry.
std::string shortfall_of(Engine& engine, const Request& request,
                         std::map<std::uint16_t, Amount>& placed) {
  std::vector<std::string> parts;
  const std::vector<Entry>& sets = slots_among(request.resources);
  for (const Entry& set : sets) {
    const Amount missing = set.count.max() - placed[set.number];
    if (missing == 0) continue;
    parts.push_back(fmt::format("{}{} {}", missing,
                                sets.size() > 1 ? " of " + quote_briefly(set.label) : "",
                                lack_of(engine, request, set, missing != 1)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

/// Of a gang that cannot start.
std::string refusal_of(Engine& engine, const Query& query) {
  const Explanation gang = survey(engine, query);
  return gang.causes.empty() ? gang.reason
                             : fmt::format("{} ({})", gang.reason, causes_text(gang.causes));
}

Request with_all_pods(Request request) {
  for (Entry& set : slots_among(request.resources)) {
    set.count = Count(set.count.max());
    set.is_optional = false;
  }
  return request;
}

void check_one(Engine& engine, Request asked, bool names_victims, CheckedWorkload& checked) {
  asked.duration = 0;
  const Query query(itemized(std::move(asked)));
  const Request& request = query.request();
  const Window always = Window::from(engine.now(), 0);
  Amount quorum = 0;
  for (const Entry& set : slots_among(request.resources)) {
    checked.wanted += set.count.max();
    quorum += set.is_optional ? 0 : set.count.min();
  }
  checked.doubts = engine.doubts_about(query);

  std::map<std::uint16_t, Amount> placed;
  const auto place = [&](const Query& what) {
    std::optional<Placement> placement = engine.place(what, always);
    if (!placement) return placement;
    placed.clear();
    checked.placed = 0;
    for_each_grant(placement->grants, [&](const Grant& grant) {
      if (!grant.tag) return;
      ++placed[grant.entry];
      ++checked.placed;
    });
    return placement;
  };
  std::optional<Placement> placement = place(query);
  bool gave_up = !placement && engine.gave_up();
  if (checked.placed < checked.wanted) {
    // Growing from its quorum may have led it into a corner, such as too small a zone.
    const Query whole(with_all_pods(request));
    if (placement) {
      if (std::optional<Placement> all = place(whole)) placement = std::move(all);
      gave_up = engine.gave_up();
    }
    if (checked.placed < checked.wanted && names_victims) {
      checked.victims = victims_of(engine, whole.request(), checked.warnings);
    }
  }
  if (placement) engine.hold(spare_job_id(engine), {always, std::move(*placement)});
  if (checked.placed == checked.wanted) return;

  checked.fits = gave_up ? Fit::kUnknown : Fit::kNo;
  if (gave_up) checked.doubts.emplace_back("the search for a way to place all its pods gave up");
  checked.shortfall = checked.placed == 0 && (quorum > 1 || !request.resources.front().on_one_node)
                          ? refusal_of(engine, query)
                          : shortfall_of(engine, request, placed);
}

}  // namespace

std::string causes_text(std::span<const Explanation::Cause> causes) {
  std::string text;
  for (const Explanation::Cause& cause : causes) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", cause.nodes, cause.text);
  }
  return text;
}

std::vector<CheckedWorkload> check_workloads(Engine& engine, std::vector<WorkloadRequest> workloads,
                                             const AskQueue& ask_queue) {
  PodReferee::of(engine);
  const Engine::Trial undone(engine);
  return book_workloads(engine, std::move(workloads), true, ask_queue);
}

std::vector<CheckedWorkload> book_workloads(Engine& engine, std::vector<WorkloadRequest> workloads,
                                            bool names_victims, const AskQueue& ask_queue) {
  std::vector<CheckedWorkload> all;
  for (WorkloadRequest& workload : workloads) {
    CheckedWorkload& checked = all.emplace_back(CheckedWorkload{workload.name, workload.kind});
    Request& request = workload.request;
    checked.doubts = request.doubts;
    checked.warnings = request.warnings;
    if (!request.resources.empty() && !(ask_queue && ask_queue(request, all))) {
      check_one(engine, std::move(request), names_victims, checked);
    }
    if (checked.fits == Fit::kYes && !checked.doubts.empty()) checked.fits = Fit::kUnknown;
    if (workload.runs_in_waves && checked.placed > 0 && checked.placed < checked.wanted) {
      checked.shortfall += ", so it would run in waves";
    }
  }
  return all;
}

std::vector<PendingPod> explain_pending(Engine& engine, const CatalogPtr& catalog,
                                        std::span<const std::shared_ptr<const FoundPod>> pods,
                                        Warnings& warnings) {
  const auto explain_one = [&](const FoundPod& pod) -> PendingPod {
    const Query query(request_like(pod, catalog, engine.graph()));
    Explanation nodes = survey(engine, query);
    PendingPod pending{"", Fit::kNo, "no node can take it: " + causes_text(nodes.causes),
                       nodes.fitting_nodes, nodes.causes};
    if (nodes.fitting_nodes == 0) {
      pending.victims = victims_of(engine, query.request(), warnings);
    } else if (const Warnings doubts = engine.doubts_about(query); !doubts.empty()) {
      pending.fits = Fit::kUnknown;
      pending.reason = fmt::format("unknown: {}", fmt::join(doubts, "; "));
    } else {
      pending.fits = Fit::kYes;
      pending.reason = "it fits now on " + counted(nodes.fitting_nodes, "node");
    }
    if (pod.pod->is_gated) {
      pending.reason.insert(0, "it has schedulingGates; once they are lifted, ");
    }
    return pending;
  };

  PodReferee::of(engine);
  std::map<const Pod*, PendingPod> by_likeness;
  std::vector<PendingPod> all;
  for (const auto& pod : pods) {
    if (pod->is_nominated) {
      all.push_back(
          {pod->name, Fit::kYes, "it waits for the pods that it evicted from " + pod->node});
      continue;
    }
    auto known = by_likeness.find(pod->pod.get());
    if (known == by_likeness.end()) {
      known = by_likeness.emplace(pod->pod.get(), explain_one(*pod)).first;
    }
    all.emplace_back(known->second).name = pod->name;
  }
  return all;
}

}  // namespace rq::kube
