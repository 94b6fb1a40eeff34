#include "kube/pod_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

std::optional<Standing> read_standing(const Field& spec, const Classes& classes,
                                      Warnings& warnings) {
  std::optional<Standing> standing;
  if (spec["priority"]) {
    standing = {std::to_string(spec["priority"].integer())};
  } else if (!spec["priorityClassName"].text().empty()) {
    standing = classes.priority_class(spec["priorityClassName"], warnings);
  }
  if (!allows_preemption(spec)) {
    if (!standing) standing = classes.default_standing();
    standing->may_preempt = false;
  }
  return standing;
}

std::vector<Container> containers_of(const Field& spec, Additions& additions) {
  std::vector<Container> containers = read_containers(spec, {});
  auto app = std::ranges::find(containers, Container::Role::kApp, &Container::role);
  spec["containers"].for_each_item([&](const Field& item) {
    if (additions.resources && item["name"].text() == additions.resized) {
      *app = read_container(additions.resources);
    }
    ++app;
  });
  std::ranges::move(additions.containers, std::back_inserter(containers));
  return containers;
}

/// Whether the toleration would open a node to the pod.
bool would_open_a_node(const Toleration& toleration, const NodeRules& rules, const Graph& graph) {
  const Taint taint{toleration.key, "", toleration.effect};
  const auto is_alike = [&](const Toleration& own) { return own.key == taint.key && !own.value; };
  if (std::ranges::any_of(rules.tolerations, is_alike)) return false;
  NodeRules wider = rules;
  wider.tolerations.push_back(toleration);
  const FilterPtr before = rules.filter();
  const FilterPtr after = wider.filter();
  const std::string property = property_of(taint);
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode || !graph.properties(v).contains(property)) continue;
    if (after->admits(graph, v) && !before->admits(graph, v)) return true;
  }
  return false;
}

/// ExtendedResourceToleration: a pod tolerates the taint that is named after a resource it wants.
void tolerate_extended_resources(PodSet& pods, const ReadContext& context) {
  for (const ResourceList::Item& item : pods.pod.request.items()) {
    if (!is_extended(item.name)) continue;
    const Toleration toleration{item.name, std::nullopt, "NoSchedule"};
    if (context.catalog.tolerates_extended_resources) {
      pods.pod.rules.tolerations.push_back(toleration);
    } else if (would_open_a_node(toleration, pods.pod.rules, context.graph)) {
      pods.place.warn(
          context.warnings,
          fmt::format("it does not tolerate the taint {}; if the API server adds that, as managed "
                      "clusters do, give --enable-admission-plugins ExtendedResourceToleration",
                      item.name));
    }
  }
}

void doubt_what_was_not_listed(const Field& pod, const Catalog& catalog, Warnings& doubts) {
  for (const std::string_view kind : {"Pod", "LimitRange", "ResourceQuota"}) {
    if (catalog.forbidden.contains(kind)) pod.warn(doubts, catalog.may_bear(kind));
  }
}

}  // namespace

PodSet read_pod_set(const Field& pod, const std::string& name_space, Additions additions,
                    const ReadContext& context) {
  const Field spec = pod["spec"];
  const Classes& classes = context.catalog.classes;
  PodSet pods{pod, {name_space, pod["metadata"]["labels"].strings()}};
  Pod& made = pods.pod;
  made.labels.merge(additions.labels);

  const auto added_inits =
      std::ranges::count(additions.containers, Container::Role::kInit, &Container::role);
  std::vector<Container> containers = containers_of(spec, additions);
  const auto* const ranges = find_named(context.catalog.limit_ranges, name_space);
  std::string veto = ranges == nullptr ? "" : apply_limit_ranges(*ranges, containers);
  made.read_rules(spec, containers);
  made.read_eviction_terms(pod["metadata"], spec);
  made.has_controller =
      pod["kind"].text() != "Pod" || pod["metadata"]["ownerReferences"].has_content();
  made.rules.veto = std::move(veto);
  made.queueing = QueueFacts::read(pod["metadata"]);
  std::ranges::move(additions.volumes, std::back_inserter(made.volumes));

  const RuntimeClass* const runtime = classes.runtime_class(spec, context.doubts);
  if (runtime != nullptr) made.rules.add(runtime->rules);
  const ResourceList overhead = runtime != nullptr ? runtime->overhead : ResourceList();
  made.request = effective_request(spec, containers, false, overhead);
  if (added_inits > 0) {
    containers.erase(containers.end() - added_inits, containers.end());
    made.queueing.declared = effective_request(spec, containers, false, overhead);
  }
  tolerate_extended_resources(pods, context);

  pods.standing = read_standing(spec, classes, context.warnings);
  const Standing standing = pods.standing.value_or(classes.default_standing());
  made.priority = parse_integer(standing.priority).value_or(0);
  made.may_preempt = standing.may_preempt;
  if (made.quota.priority_class.empty()) made.quota.priority_class = classes.default_name();

  doubt_what_was_not_listed(pod, context.catalog, context.doubts);
  note_unmodelled_in_pod(pod["metadata"], spec, context.warnings, context.doubts);
  warn_of_other_scheduler(spec, context.warnings);
  return pods;
}

Entry slot_for(const ResourceList& request, NodeRules rules, const Graph& graph,
               std::vector<std::string>& absent) {
  Entry slot{.type = "slot", .on_one_node = true};
  slot.with.reserve(request.items().size());
  for (Units& written : to_units(request)) {
    // A machine that is no cluster has no `pods`.
    if (written.type == kPodsType && !is_cluster(graph)) continue;
    Units units = units_on(graph, std::move(written));
    if (!graph.find_type(units.type)) {
      rules.veto = "without " + units.type;
      absent.push_back(std::move(units.type));
      continue;
    }
    slot.with.push_back({std::move(units.type), Count(units.amount), std::string(units.unit)});
  }
  if (slot.with.empty()) slot.with.push_back({.type = "core"});
  slot.constraint = rules.filter();
  return slot;
}

Request request_like(const PodTag& tag, CatalogPtr catalog, const Graph& graph,
                     std::span<const VertexId> leaves) {
  const auto own = std::make_shared<PodTag>();
  own->pod = tag.pod;
  own->catalog = std::move(catalog);
  own->leaves = leaves;
  std::vector<std::string> absent;
  Request request{tag.name, {slot_for(tag.pod->request, tag.pod->rules, graph, absent)}};
  request.resources.front().label = "pod";
  request.resources.front().tag = own;
  return request;
}

}  // namespace rq::kube
