#include "kube/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/pod_groups.hpp"
#include "kube/slots.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

/// The first workload to name a queue or a priority speaks for all, which last as the longest does.
void take_terms(std::span<const Workload> workloads, const Classes& classes, Request& request) {
  std::optional<Standing> standing;
  bool all_end = true;
  for (const Workload& workload : workloads) {
    if (request.queue.empty()) request.queue = workload.queue;
    if (!standing) standing = workload.standing;
    request.duration = std::max(request.duration, workload.deadline);
    all_end &= workload.deadline > 0;
  }
  for (const Workload& workload : workloads) {
    if (workload.queue == request.queue && workload.standing == standing) continue;
    workload.place.warn(request.warnings,
                        "the workloads of a file are one job, with the first queue and priority "
                        "that any of them names; this one's differ");
  }
  if (!all_end) request.duration = 0;
  if (!standing) standing = classes.default_standing();
  request.priority = standing->priority;
  request.may_preempt = standing->may_preempt;
}

void ask_for_totals(std::span<const Object> groups, const Catalog& catalog, const Graph& graph,
                    Request& request) {
  const Object& group = groups.front();
  if (groups.size() > 1) groups[1].root->fail("a file without pods can have only one PodGroup");
  Workload gang{group.root};
  read_gang_spec(group.spec(), catalog.classes, gang, request.warnings);
  take_terms({&gang, 1}, catalog.classes, request);
  warn_unmodelled(gang.network_topology, "networkTopology without pods", "it is ignored",
                  request.warnings);
  if (!catalog.gang_level.empty()) {
    warn_unmodelled(group.root, "--gang-within without pods", "it is ignored", request.warnings);
  }
  group.root.warn(request.warnings,
                  "a PodGroup has no pod template, so only its totals are looked for; put its pods "
                  "in the same file");
  request.resources = entries_for(totals_of(group), graph, group.root->line());
  for (Entry& entry : request.resources) {
    if (!is_cluster(graph)) entry.exclusive = true;
  }
  request.constraint = filter_for(request.resources, {}, group.root, graph, request.warnings);
}

/// Moves the classes and queues among `objects` into a copy of the catalog, if there are any.
std::shared_ptr<const Catalog> take_declarations(std::vector<Object>& objects,
                                                 const Catalog& catalog, Request& request) {
  // Most files are a workload alone, and are spared the copy.
  if (objects.size() < 2) return nullptr;
  auto extended = std::make_shared<Catalog>(catalog);
  const std::size_t taken = std::erase_if(objects, [&](const Object& object) {
    return extended->add(object, request.source, request.warnings);
  });
  return taken > 0 ? extended : nullptr;
}

void give_units(std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    if (entry.unit.empty() && entry.type == "core") entry.unit = kCpuUnit;
    if (entry.unit.empty() && entry.type == "memory") entry.unit = "GB";
    give_units(entry.with);
  }
}

}  // namespace

Manifest read_manifest(const Document& document, const Catalog& catalog, const Graph& graph) {
  Request request{document.name()};
  std::vector<Object> objects = objects_in(document);
  std::shared_ptr<const Catalog> extended = take_declarations(objects, catalog, request);
  const Catalog& known = extended ? *extended : catalog;

  std::vector<Workload> workloads;
  std::vector<Object> groups;
  for (const Object& object : objects) {
    if (std::optional<Workload> workload = read_workload(object, known, request.warnings)) {
      workloads.push_back(std::move(*workload));
    } else if (is_pod_group(object)) {
      groups.push_back(object);
    } else {
      warn_if_it_limits_pods(object, request.warnings);
      warn_if_it_makes_pods(object, request.warnings);
    }
  }

  if (!workloads.empty()) {
    form_gangs(workloads, groups, known.classes, request.warnings);
    take_terms(workloads, known.classes, request);
    if (const Object first{"", "", workloads.front().place}; first.metadata()["name"]) {
      request.name = first.full_name();
    }
    request.resources = slots_for(workloads, known.gang_level, graph, request.warnings);
  } else if (!groups.empty()) {
    ask_for_totals(groups, known, graph, request);
  } else {
    throw none_of_kind(document, objects, "workload",
                       "a Pod, Deployment, ReplicaSet or StatefulSet (apps), Job (batch or "
                       "batch.volcano.sh), RayCluster or RayJob (ray.io); classes and queues go "
                       "to --objects");
  }
  return {std::move(request), std::move(extended)};
}

void adapt_to_cluster(Request& jobspec) {
  give_units(jobspec.resources);
  jobspec.constraint = both(taint_filter({}), std::move(jobspec.constraint));
}

}  // namespace rq::kube
