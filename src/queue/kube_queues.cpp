#include "queue/kube_queues.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rq::kube {
namespace {

class Converter {
 public:
  Converter(const QueueObjects& objects, const Graph& graph, Warnings& warnings)
      : objects_(objects), graph_(graph), warnings_(warnings) {}

  QueueSpec convert(const std::string& name, const VolcanoQueue& queue) {
    QueueSpec spec = named(name, queue.origin, queue.is_fifo);
    for (const auto& [resource, most] : queue.capability.items()) {
      spec.quotas.push_back(quota_of(resource, most, spec));
    }
    if (!queue.is_open) close(spec, "its state is not Open");
    return spec;
  }

  QueueSpec convert(const std::string& name, const ClusterQueue& queue) {
    QueueSpec spec = named(name, queue.origin, queue.is_strict);
    spec.cohort = queue.cohort;
    spec.preemption = queue.preempts_within ? Preemption::kOwnQueue : Preemption::kNever;
    if (queue.reclaim != "Never") {
      spec.reclaim = queue.reclaim == "Any" ? Reclaim::kAny : Reclaim::kLowerPriority;
    }
    for (const ResourceGroup& group : queue.groups) add_group(queue, group, spec);
    forbid_the_uncovered(spec);
    if (!queue.namespaces) close(spec, "it has no namespaceSelector");
    if (queue.is_held) close(spec, "its stopPolicy holds it");
    return spec;
  }

  /// Whether work can reach its ClusterQueue through it. Says why not.
  bool is_usable(const std::string& name, const LocalQueue& local) {
    const ClusterQueue* const queue = objects_.behind(name);
    std::string fault;
    if (queue == nullptr) {
      fault = fmt::format("its ClusterQueue {} was not given", quote_briefly(local.cluster_queue));
    } else if (local.is_held) {
      fault = "its stopPolicy holds it";
    } else if (!admits_namespace(*queue, name.substr(0, name.find('/')))) {
      fault = "its ClusterQueue's namespaceSelector leaves its namespace out";
    }
    if (fault.empty()) return true;
    warnings_.push_back(local.origin.located(
        fmt::format("the LocalQueue {} admits nothing: {}", quote_briefly(name), fault)));
    return false;
  }

 private:
  static QueueSpec named(const std::string& name, const Origin& origin, bool is_strict) {
    return {.name = name,
            .policy = is_strict ? "fcfs" : "best-effort",
            .source = origin.file,
            .line = origin.line};
  }

  void warn(const QueueSpec& spec, std::string_view text) {
    warnings_.push_back(Error::located(spec.source, spec.line, text));
  }

  Quota quota_of(std::string_view resource, Quantity quantity, const QueueSpec& spec) const {
    Units units = units_on(graph_, to_units(resource, quantity));
    return {.type = std::move(units.type),
            .amount = units.amount,
            .unit = std::string(units.unit),
            .is_optional = true,
            .line = spec.line};
  }

  void add_group(const ClusterQueue& queue, const ResourceGroup& group, QueueSpec& spec) {
    for (const auto& [resource, nominal] : group.nominal.items()) {
      Quota quota = quota_of(resource, nominal, spec);
      if (!queue.cohort.empty()) {
        const Quantity* const limit = group.borrowing_limits.find(resource);
        quota.borrow = limit == nullptr ? kUnbounded : quota_of(resource, *limit, spec).amount;
        note_flavor_in_cohort(resource, group.flavor, spec);
      }
      spec.quotas.push_back(std::move(quota));
    }
    const auto flavor = objects_.flavors.find(group.flavor);
    if (flavor == objects_.flavors.end()) {
      warn(spec, fmt::format("the ResourceFlavor {} was not given, and is taken to be any node",
                             quote_briefly(group.flavor)));
    } else if (queue.groups.size() == 1 && !flavor->second.rules.selector.empty()) {
      // For jobs that come by --queue. A manifest that names the queue has the flavor already.
      spec.nodes = make_predicate(
          {.selector = flavor->second.rules.selector, .tolerations = {Toleration()}});
    }
  }

  void note_flavor_in_cohort(const std::string& resource, const std::string& flavor,
                             const QueueSpec& spec) {
    const std::string& first = flavors_.try_emplace({spec.cohort, resource}, flavor).first->second;
    if (first == flavor) return;
    warn(spec, fmt::format("borrowing among several flavors is not modelled: the cohort lends {} "
                           "of {} and {} alike",
                           resource, quote_briefly(first), quote_briefly(flavor)));
  }

  /// Kueue admits no workload that asks for a resource which its queue does not list.
  void forbid_the_uncovered(QueueSpec& spec) const {
    for (TypeId type = 0; type < graph_.type_count(); ++type) {
      const std::string& name = graph_.type_name(type);
      if (type != kCore && type != kGpu && !is_requestable(name)) continue;
      if (std::ranges::find(spec.quotas, name, &Quota::type) != spec.quotas.end()) continue;
      spec.quotas.push_back({.type = name, .is_optional = true, .line = spec.line});
    }
  }

  void close(QueueSpec& spec, std::string_view cause) {
    warn(spec, fmt::format("the queue {} admits nothing: {}", quote_briefly(spec.name), cause));
    const std::string type(is_cluster(graph_) ? kPodsType : "core");
    std::erase_if(spec.quotas, [&](const Quota& quota) { return quota.type == type; });
    spec.quotas.push_back({.type = type, .is_optional = true, .line = spec.line});
  }

  bool admits_namespace(const ClusterQueue& queue, const std::string& name) {
    const auto given = objects_.namespaces.find(name);
    return std::ranges::all_of(queue.namespaces.value_or(Term()), [&](const Requirement& test) {
      if (test.label == "kubernetes.io/metadata.name") return test.holds(&name);
      if (given == objects_.namespaces.end()) {
        warnings_.push_back(queue.origin.located(fmt::format(
            "the Namespace {} was not given, and is taken to meet the namespaceSelector",
            quote_briefly(name))));
        return true;
      }
      const auto label = given->second.find(test.label);
      return test.holds(label == given->second.end() ? nullptr : &label->second);
    });
  }

  const QueueObjects& objects_;
  const Graph& graph_;
  Warnings& warnings_;
  /// By cohort and resource.
  std::map<std::pair<std::string, std::string>, std::string> flavors_;
};

void put(QueueSpec spec, QueueConfig& config) {
  const auto namesake = std::ranges::find(config.queues, spec.name, &QueueSpec::name);
  if (namesake == config.queues.end()) {
    config.queues.push_back(std::move(spec));
  } else {
    *namesake = std::move(spec);
  }
}

void add_aliases(const QueueObjects& objects, Converter& converter, QueueConfig& config) {
  ByName<std::vector<std::size_t>> by_short_name;
  for (const auto& [name, local] : objects.local_queues) {
    if (!converter.is_usable(name, local)) continue;
    const auto queue = std::ranges::find(config.queues, local.cluster_queue, &QueueSpec::name);
    queue->aliases.push_back(name);
    by_short_name[name.substr(name.find('/') + 1)].push_back(queue - config.queues.begin());
  }
  for (const auto& [name, queues] : by_short_name) {
    if (std::ranges::count(queues, queues.front()) == std::ssize(queues) &&
        !config.find_queue(name)) {
      config.queues[queues.front()].aliases.push_back(name);
    }
  }
}

}  // namespace

void add_queues(const Catalog& catalog, const Graph& graph, QueueConfig& config,
                Warnings& warnings) {
  for (const auto& [name, value] : catalog.classes.priorities()) {
    config.priority_classes.insert_or_assign(name, value);
  }
  const QueueObjects& objects = catalog.queues;
  Converter converter(objects, graph, warnings);
  for (const auto& [name, queue] : objects.volcano_queues)
    put(converter.convert(name, queue), config);
  for (const auto& [name, queue] : objects.cluster_queues) {
    if (objects.volcano_queues.contains(name)) {
      throw Error(queue.origin.located("a Volcano Queue is named " + quote_briefly(name) + " too"));
    }
    put(converter.convert(name, queue), config);
  }
  add_aliases(objects, converter, config);
}

}  // namespace rq::kube
