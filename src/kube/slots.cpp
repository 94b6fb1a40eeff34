#include "kube/slots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/topology.hpp"

namespace rq::kube {
namespace {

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
  explicit Confinement(const Graph& graph) : graph_(graph) {}

  /// `name` is a type or a label. False if the graph has no such level.
  bool ask_for(std::string_view name) {
    const auto found =
        std::ranges::find_if(levels(), [&](const Level& level) { return level.is_named(name); });
    if (found != levels_.end()) narrow_to(found - levels_.begin());
    return found != levels_.end();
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
    const Amount above_nodes = std::ssize(levels()) - 1;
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
  const std::vector<Level>& levels() {
    if (levels_.empty()) levels_ = levels_of(graph_);
    return levels_;
  }

  void narrow_to(std::size_t depth) {
    is_unanimous_ &= depth_.value_or(depth) == depth;
    depth_ = std::max(depth_.value_or(0), depth);
  }

  const Graph& graph_;
  std::vector<Level> levels_;
  std::optional<std::size_t> depth_;
  bool is_unanimous_ = true;
};

}  // namespace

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

}  // namespace rq::kube
