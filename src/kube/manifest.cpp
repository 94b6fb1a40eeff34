#include "kube/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/filter/rule.hpp"
#include "kube/nodes.hpp"
#include "kube/pod_groups.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

/// With a warning for each resource that the graph lacks.
Entry slot_at(const Field& place, const ResourceList& request, const NodeRules& rules,
              const Graph& graph, Warnings& warnings) {
  std::vector<std::string> absent;
  Entry slot = slot_for(request, rules, graph, absent);
  for (const std::string& type : absent) {
    place.warn(warnings, fmt::format("no node has {}", quote_briefly(type)));
  }
  slot.line = place->line();
  for (Entry& member : slot.with) member.line = slot.line;
  return slot;
}

/// Takes the set's pod.
Entry slot_of(PodSet& pods, const CatalogPtr& catalog, const Graph& graph, Request& request) {
  Entry slot = slot_at(pods.place, pods.pod.request, pods.pod.rules, graph, request.warnings);
  const auto up_to = [&](Amount most) {
    return Count::series(std::max(pods.least, pods.step), most, '+', pods.step);
  };
  slot.is_dormant = pods.most == 0;
  slot.count = up_to(slot.is_dormant ? *pods.ceiling : pods.most);
  slot.label = pods.name;
  slot.is_optional = pods.least == 0;
  if (pods.ceiling) {
    const Amount floor = std::max(pods.floor.value_or(pods.least), pods.step);
    slot.resize_range = Count::series(floor, *pods.ceiling, '+', pods.step);
  }

  const auto tag = std::make_shared<PodTag>();
  tag->pod = std::make_shared<const Pod>(std::move(pods.pod));
  tag->catalog = catalog;
  tag->own_quorum = pods.own_quorum;
  if (has_rules(*tag) || !tag->pod->labels.empty()) tag->origin = pods.place->located("");
  if (is_cluster(graph)) {
    slot.tag = tag;
  } else if (has_rules(*tag)) {
    pods.place.warn(request.doubts,
                    "rules on other pods, volumes, devices and quotas need "
                    "Kubernetes nodes; load them with -L");
  }
  return slot;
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
  bool ask_by_tier(const NetworkTopology& topology) {
    if (!topology.place) return false;
    if (topology.tier_name) return ask_by_annotation(topology.tier_name);
    const Amount above_nodes = std::ssize(levels_) - 1;
    const Amount tier = topology.tier.count(1);
    if (above_nodes == 0) {
      topology.place->fail(
          "a hard networkTopology needs levels; give the HyperNodes, or load the nodes with "
          "--topology");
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
std::vector<Entry> slots_for(std::span<Workload> workloads, const CatalogPtr& catalog,
                             const Graph& graph, Request& request) {
  const std::string& gang_level = catalog->gang_level;
  Confinement confinement(graph);
  std::vector<Entry> slots;
  // Whether the pods asked to lie together as a whole, and not each set by itself.
  bool asked_as_one = workloads.size() == 1;
  for (Workload& workload : workloads) {
    // A queue that finds the domains needs no levels, and keeps each set to its own.
    const auto ask = [&](const Field& object, bool is_for_all) {
      const Field label = required_topology_of(object);
      if (!workload.has_topology_flavor) return confinement.ask_by_annotation(label);
      return label && is_for_all && workloads.size() == 1 && confinement.ask_for(label.text());
    };
    const bool by_annotation = ask(workload.place, true);
    asked_as_one &= confinement.ask_by_tier(workload.network_topology) || by_annotation;
    for (PodSet& pods : workload.sets) {
      if (pods.most == 0 && pods.ceiling.value_or(0) > 0) {
        request.dormant.push_back(slot_of(pods, catalog, graph, request));
      }
      if (pods.most == 0) continue;
      ask(pods.place, workload.sets.size() == 1);
      slots.push_back(slot_of(pods, catalog, graph, request));
    }
  }
  if (slots.empty()) return slots;
  if (std::ranges::all_of(slots, &Entry::is_optional)) slots.front().is_optional = false;
  if (!gang_level.empty()) {
    check_level(graph, gang_level);
    asked_as_one = confinement.ask_for(gang_level);
  }

  const Level* const level = confinement.level();
  if (level == nullptr) return slots;
  if (slots.size() > 1 && !(asked_as_one && confinement.is_unanimous())) {
    workloads.front().place.warn(
        request.warnings,
        fmt::format("a podset-required-topology for each set of pods by itself is not "
                    "modelled: all the pods are placed in one {}",
                    level->type));
  }
  const int line = slots.front().line;
  return {{.type = level->type, .with = std::move(slots), .line = line}};
}

void take_notes(Workload& workload, Request& request) {
  std::ranges::move(workload.warnings, std::back_inserter(request.warnings));
  std::ranges::move(workload.doubts, std::back_inserter(request.doubts));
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
  read_gang_spec(group.spec(), catalog.classes, gang);
  take_notes(gang, request);
  take_terms({&gang, 1}, catalog.classes, request);
  warn_unmodelled(gang.network_topology.place, "networkTopology without pods", "it is ignored",
                  request.warnings);
  if (!catalog.gang_level.empty()) {
    warn_unmodelled(group.root, "--gang-within without pods", "it is ignored", request.warnings);
  }
  group.root.warn(request.warnings,
                  "a PodGroup has no pod template, so only its totals are looked for; put its pods "
                  "in the same file");
  Entry slot = slot_at(group.root, totals_of(group), {}, graph, request.warnings);
  request.resources = std::move(slot.with);
  request.constraint = std::move(slot.constraint);
  for (Entry& entry : request.resources) {
    if (!is_cluster(graph)) entry.exclusive = true;
  }
}

/// The objects of some files, by what they are.
struct Sorted {
  /// With their declarations, if they have any.
  CatalogPtr catalog;
  std::vector<Workload> workloads = {};
  std::vector<Object> groups = {};
  std::vector<Object> others = {};
};

Sorted sort_out(std::span<const Document> documents, CatalogPtr catalog, const Graph& graph) {
  std::vector<Object> objects;
  std::shared_ptr<Catalog> extended;
  for (const Document& document : documents) {
    const std::vector<Object> own = objects_in(document);
    // Most files are a workload alone, and are spared the copy.
    if (!extended && own.size() + documents.size() > 2) {
      extended = std::make_shared<Catalog>(*catalog);
    }
    for (const Object& object : own) {
      if (extended && extended->add(object, document.name())) {
        catalog = extended;
      } else {
        objects.push_back(object);
      }
    }
  }
  Sorted sorted{std::move(catalog)};
  for (const Object& object : objects) {
    if (is_pod_group(object)) {
      sorted.groups.push_back(object);
    } else if (std::optional<Workload> workload = read_workload(object, *sorted.catalog, graph)) {
      sorted.workloads.push_back(std::move(*workload));
    } else {
      sorted.others.push_back(object);
    }
  }
  return sorted;
}

/// Makes one job of the workloads. It has no resources if they make no pods.
void ask_for_pods(std::span<Workload> workloads, const CatalogPtr& catalog, const Graph& graph,
                  Request& request) {
  for (Workload& workload : workloads) take_notes(workload, request);
  take_terms(workloads, catalog->classes, request);
  if (workloads.front().place["metadata"]["name"]) request.name = workloads.front().name;
  request.resources = slots_for(workloads, catalog, graph, request);
  // Other pods' rules need to know which of several sets went where.
  if (!request.resources.empty() && slots_among(request.resources).size() > 1 &&
      is_cluster(graph)) {
    request = itemized(std::move(request));
  }
}

void give_units(std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    if (entry.unit.empty() && entry.type == "core") entry.unit = kCpuUnit;
    if (entry.unit.empty() && entry.type == "memory") entry.unit = "GB";
    give_units(entry.with);
  }
}

}  // namespace

Manifest read_manifest(const Document& document, const CatalogPtr& catalog, const Graph& graph) {
  Request request{document.name()};
  auto [known, workloads, groups, others] = sort_out({&document, 1}, catalog, graph);
  if (!workloads.empty()) {
    form_gangs(workloads, groups, known->classes, Merge::kAll, request.warnings);
    ask_for_pods(workloads, known, graph, request);
  } else if (!groups.empty()) {
    ask_for_totals(groups, *known, graph, request);
  } else {
    throw none_of_kind(document, others, "workload",
                       "one that makes pods, such as a Pod, Deployment, Job or RayCluster; classes "
                       "and queues go to --objects");
  }
  if (request.resources.empty()) {
    if (request.doubts.empty()) workloads.front().place->fail("it asks for no pods");
    // All its pods are in doubt. This one stands for them, and fits wherever any could.
    ResourceList nothing;
    nothing[kPodsType] = Quantity::of(1);
    request.resources = {
        slot_at(workloads.front().place, nothing, {.tolerations = {{}}}, graph, request.warnings)};
    request.resources.front().label = "unknown";
  }
  return {std::move(request), known == catalog ? nullptr : known};
}

std::vector<WorkloadRequest> read_each_workload(std::span<const Document> documents,
                                                const CatalogPtr& catalog, const Graph& graph,
                                                Warnings& warnings, CatalogPtr* larger) {
  Sorted sorted = sort_out(documents, catalog, graph);
  if (larger != nullptr) *larger = sorted.catalog;
  form_gangs(sorted.workloads, sorted.groups, sorted.catalog->classes, Merge::kThoseOfAGang,
             warnings);
  std::vector<WorkloadRequest> requests;
  for (Workload& workload : sorted.workloads) {
    const std::string place = workload.place->located("");
    Request request{place.substr(0, place.rfind(':'))};
    ask_for_pods({&workload, 1}, sorted.catalog, graph, request);
    requests.push_back({workload.name.empty() ? request.source : workload.name,
                        std::string(workload.kind), workload.runs_in_waves, std::move(request)});
  }
  return requests;
}

void adapt_to_cluster(Request& jobspec) {
  give_units(jobspec.resources);
  jobspec.constraint = both(taint_filter({}), std::move(jobspec.constraint));
}

}  // namespace rq::kube
