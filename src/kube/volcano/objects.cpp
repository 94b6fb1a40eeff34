#include "kube/volcano/objects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.hpp"
#include "kube/queueing/parents.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube::volcano {
namespace {

using Action = Configuration::Action;
using Plugin = Configuration::Plugin;

/// Both in the order of their enumerations.
constexpr std::string_view kActions[] = {"enqueue", "allocate",    "preempt",
                                         "reclaim", "gangpreempt", "gangreclaim"};
constexpr std::string_view kPlugins[] = {"priority", "gang",       "conformance", "overcommit",
                                         "drf",      "proportion", "capacity"};
/// These only choose among the nodes, or do what kube-scheduler's filters do.
constexpr std::string_view kPluginsOfNodes[] = {"predicates", "nodeorder", "binpack",
                                                "network-topology-aware", "resource-strategy-fit"};

Queue read_queue(const Object& object, const Origin& origin) {
  const Field spec = object.spec();
  const std::string_view state = object.root["status"]["state"].text();
  const std::string_view parent = spec["parent"].text(kRoot);
  Queue queue{.origin = origin,
              .parent = std::string(parent == kRoot ? "" : parent),
              .weight = std::max<Amount>(spec["weight"].count(1), 1),
              .priority = spec["priority"].count(0),
              .capability = ResourceList::read(spec["capability"]),
              .deserved = ResourceList::read(spec["deserved"]),
              .guarantee = ResourceList::read(spec["guarantee"]["resource"]),
              .is_fifo = spec["dequeueStrategy"].choice({"traverse", "fifo"}) == "fifo",
              .is_open = state != "Closed" && state != "Closing",
              .is_reclaimable = !spec["reclaimable"] || spec["reclaimable"].is_true(),
              .key = key_of(spec)};
  if (object.name() == kRoot && !queue.parent.empty()) {
    spec["parent"]->fail("the root queue can have no parent");
  }
  doubt_unmodelled(spec["affinity"], "a Queue's affinity", queue.doubts);
  return queue;
}

HyperNode read_hyper_node(const Field& spec, const Origin& origin) {
  HyperNode hyper_node{origin, spec.required("tier").count(0),
                       std::string(spec["tierName"].text())};
  spec["members"].for_each_item([&](const Field& member) {
    const Field selector = member.required("selector");
    if (selector->members().size() != 1 ||
        !(selector["exactMatch"] || selector["regexMatch"] || selector["labelMatch"])) {
      selector->fail("a member needs one of exactMatch, regexMatch and labelMatch");
    }
    hyper_node.members.push_back({{origin.file, selector->line()},
                                  member.required("type").choice({"Node", "HyperNode"}) == "Node",
                                  std::string(selector["exactMatch"]["name"].text()),
                                  std::string(selector["regexMatch"]["pattern"].text()),
                                  Selector::read(selector["labelMatch"])});
  });
  return hyper_node;
}

void read_switches(const Field& item, Plugin& plugin, Configuration& configuration) {
  for (const auto [key, value] : item->members()) {
    if (!key.text().starts_with("enable")) continue;
    const bool is_on = Field(value).is_true();
    if (key.text() == "enablePreemptable") {
      plugin.judges_preemption = is_on;
    } else if (key.text() == "enableReclaimable") {
      plugin.judges_reclaim = is_on;
    } else if (key.text() == "enableHierarchy" && plugin.kind == Plugin::Kind::kCapacity) {
      configuration.is_hierarchical = is_on;
    } else if (is_on == (key.text() == "enableHierarchy")) {
      doubt_unmodelled(value, fmt::format("{}: {}", key.text(), is_on), configuration.doubts);
    }
  }
}

void read_plugin(const Field& item, Configuration& configuration) {
  const Field name = item.required("name");
  const auto* const known = std::ranges::find(kPlugins, name.text());
  if (known == std::end(kPlugins)) {
    if (std::ranges::count(kPluginsOfNodes, name.text()) > 0) return;
    return doubt_unmodelled(name, "the plugin " + quote_briefly(name.text()), configuration.doubts);
  }
  Plugin& plugin =
      configuration.tiers.back().emplace_back(Plugin{static_cast<Plugin::Kind>(known - kPlugins)});
  read_switches(item, plugin, configuration);
  const Field arguments = item["arguments"];
  if (const Field factor = arguments["overcommit-factor"]; factor && factor->number() >= 1) {
    configuration.overcommit_factor = factor->number();
  }
  if (arguments["ancestorReclaimLevel"].text("0") != "0") {
    doubt_unmodelled(arguments["ancestorReclaimLevel"], "ancestorReclaimLevel",
                     configuration.doubts);
  }
}

Configuration read_configuration(const Field& root) {
  Configuration configuration;
  const Field actions = root.required("actions");
  for (const std::string_view name : split(actions.text(), ", \n")) {
    if (const auto* const known = std::ranges::find(kActions, name); known != std::end(kActions)) {
      configuration.actions.push_back(static_cast<Action>(known - kActions));
    } else if (!name.empty() && name != "backfill") {
      doubt_unmodelled(actions, "the action " + quote_briefly(name), configuration.doubts);
    }
  }
  root["tiers"].for_each_item([&](const Field& tier) {
    configuration.tiers.emplace_back();
    tier["plugins"].for_each_item([&](const Field& item) { read_plugin(item, configuration); });
  });
  if (!configuration.has(Action::kAllocate)) {
    actions->fail("without the action allocate, nothing is scheduled");
  }
  if (!configuration.has(Plugin::Kind::kGang) || !configuration.has(Plugin::Kind::kPriority)) {
    root.warn(configuration.doubts,
              "Volcano without its gang and priority plugins is not modelled");
  }
  if (configuration.has(Plugin::Kind::kProportion) && configuration.has(Plugin::Kind::kCapacity)) {
    root.warn(configuration.doubts, "proportion together with capacity is not modelled");
  }
  return configuration;
}

}  // namespace

Configuration Configuration::standard() {
  using enum Plugin::Kind;
  return {{Action::kEnqueue, Action::kAllocate},
          {{{kPriority}, {kGang}, {kConformance}}, {{kOvercommit}, {kDrf}, {kProportion}}}};
}

bool Configuration::has(Action action) const { return std::ranges::count(actions, action) > 0; }

bool Configuration::has(Plugin::Kind kind) const {
  return std::ranges::any_of(
      tiers, [&](const auto& tier) { return std::ranges::count(tier, kind, &Plugin::kind) > 0; });
}

bool is_hyper_node(const Object& object) { return object.is("topology.volcano.sh", "HyperNode"); }

bool Objects::add(const Object& object, const Origin& origin) {
  if (object.is("scheduling.volcano.sh", "Queue")) {
    queues[object.name()] = read_queue(object, origin);
  } else if (is_hyper_node(object)) {
    hyper_nodes[object.name()] = read_hyper_node(object.root.required("spec"), origin);
  } else if (const auto inner = file_in(object, "volcano-scheduler.conf", origin)) {
    configuration = read_configuration(root_of(*inner));
  } else {
    return false;
  }
  return true;
}

bool Objects::add_pod_group(const Object& object) {
  if (!object.is("scheduling.volcano.sh", "PodGroup")) return false;
  const Field spec = object.spec();
  pod_groups[object.full_name()] = {std::string(spec["queue"].text("default")),
                                    spec["minMember"].count(1),
                                    std::string(spec["priorityClassName"].text())};
  return true;
}

void Objects::fill_from(const Objects& other) {
  queues.insert(other.queues.begin(), other.queues.end());
  pod_groups.insert(other.pod_groups.begin(), other.pod_groups.end());
  if (!configuration) configuration = other.configuration;
}

void Objects::check() const {
  check_parents(queues, "Queue");
  for (const auto& [name, queue] : queues) {
    if (queue.parent.empty() || queues.contains(queue.parent)) continue;
    queue.origin.fail("its parent, the Queue " + quote_briefly(queue.parent) + ", was not given");
  }
}

}  // namespace rq::kube::volcano
