#include "kube/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/nodes.hpp"
#include "kube/pod_groups.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

/// A machine that is no cluster has no `pods`.
std::vector<Entry> entries_for(const ResourceList& resources, const Graph& graph, int line) {
  std::vector<Entry> entries;
  entries.reserve(resources.items().size());
  for (Units& written : to_units(resources)) {
    if (written.type == kPodsType && !is_cluster(graph)) continue;
    Units units = units_on(graph, std::move(written));
    entries.push_back({.type = std::move(units.type),
                       .count = Count(units.amount),
                       .unit = std::string(units.unit),
                       .line = line});
  }
  return entries;
}

/// The filter of these rules. But if an entry is of a type unknown to the graph, the entry is
/// removed, with a warning, and the filter admits no node.
FilterPtr filter_for(std::vector<Entry>& entries, NodeRules rules, const Field& place,
                     const Graph& graph, Warnings& warnings) {
  std::erase_if(entries, [&](const Entry& entry) {
    if (graph.find_type(entry.type)) return false;
    place.warn(warnings, fmt::format("no node has {}", quote_briefly(entry.type)));
    rules.veto = "without " + entry.type;
    return true;
  });
  if (entries.empty()) entries.push_back({.type = "core", .line = place->line()});
  return rules.filter();
}

Entry slot_for(const PodSet& pods, const Graph& graph, Warnings& warnings) {
  const int line = pods.place->line();
  std::vector<Entry> members = entries_for(pods.request, graph, line);
  auto filter = filter_for(members, pods.rules, pods.place, graph, warnings);
  const auto up_to = [&](Amount most) {
    return Count::series(std::max(pods.least, pods.step), most, '+', pods.step);
  };
  return {.type = "slot",
          .count = up_to(pods.most),
          .label = pods.name,
          .with = std::move(members),
          .line = line,
          .on_one_node = true,
          .constraint = std::move(filter),
          .is_optional = pods.least == 0,
          .resize_range = pods.ceiling ? std::optional(up_to(*pods.ceiling)) : std::nullopt};
}

/// The narrowest level that any part of a request asks to lie within.
class Confinement {
 public:
  explicit Confinement(const Graph& graph) : levels_(levels_of(graph)) {}

  /// `name` is a type or a label. False if the graph has no such level.
  bool ask_for(std::string_view name) {
    const std::optional<std::size_t> depth = depth_of(name, levels_);
    if (depth) narrow_to(*depth);
    return depth.has_value();
  }

  bool ask_by_annotation(const Field& label) {
    if (label && !ask_for(label.text())) {
      label->fail(
          fmt::format("the machine has no level for the label {}; load the nodes with "
                      "--topology {}",
                      quote_briefly(label.text()), label.text()));
    }
    return static_cast<bool>(label);
  }

  /// Tier 1 is the level just above the nodes. A tier above all levels confines nothing.
  bool ask_by_tier(const Field& topology) {
    if (!topology) return false;
    if (const Field name = topology["highestTierName"]) return ask_by_annotation(name);
    const Amount above_nodes = std::ssize(levels_) - 1;
    const Amount tier = topology["highestTierAllowed"].count(1);
    if (above_nodes == 0) {
      topology->fail("a hard networkTopology needs levels; load the nodes with --topology");
    }
    if (tier <= above_nodes) narrow_to(above_nodes - tier);
    return true;
  }

  /// Null if nothing was asked for.
  const Level* level() const { return depth_ ? &levels_[*depth_] : nullptr; }
  bool is_unanimous() const { return is_unanimous_; }

 private:
  void narrow_to(std::size_t depth) {
    is_unanimous_ &= depth_.value_or(depth) == depth;
    depth_ = std::max(depth_.value_or(0), depth);
  }

  std::vector<Level> levels_;
  std::optional<std::size_t> depth_;
  bool is_unanimous_ = true;
};

/// One slot for each set of pods, side by side, below the level that they must share, if any.
std::vector<Entry> slots_for(std::span<const Workload> workloads, std::string_view gang_level,
                             const Graph& graph, Warnings& warnings) {
  Confinement confinement(graph);
  std::vector<Entry> slots;
  // Whether the pods asked to lie together as a whole, and not each set by itself.
  bool asked_as_one = workloads.size() == 1;
  for (const Workload& workload : workloads) {
    const bool by_annotation = confinement.ask_by_annotation(required_topology_of(workload.place));
    asked_as_one &= confinement.ask_by_tier(workload.network_topology) || by_annotation;
    for (const PodSet& pods : workload.sets) {
      if (pods.most == 0) continue;
      confinement.ask_by_annotation(required_topology_of(pods.place));
      slots.push_back(slot_for(pods, graph, warnings));
    }
  }
  if (slots.empty()) workloads.front().place->fail("it asks for no pods");
  if (std::ranges::all_of(slots, &Entry::is_optional)) slots.front().is_optional = false;
  if (!gang_level.empty()) {
    check_level(graph, gang_level);
    asked_as_one = confinement.ask_for(gang_level);
  }

  const Level* const level = confinement.level();
  if (level == nullptr) return slots;
  if (slots.size() > 1 && !(asked_as_one && confinement.is_unanimous())) {
    workloads.front().place.warn(
        warnings, fmt::format("a podset-required-topology for each set of pods by itself is not "
                              "modelled: all the pods are placed in one {}",
                              level->type));
  }
  const int line = slots.front().line;
  return {{.type = level->type, .with = std::move(slots), .line = line}};
}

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
