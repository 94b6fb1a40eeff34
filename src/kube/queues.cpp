#include "kube/queues.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rq::kube {
namespace {

bool have_the_same_terms(const QueueSpec& a, const QueueSpec& b) {
  const auto of_quota = [](const Quota& q) {
    return std::tie(q.type, q.amount, q.unit, q.borrow, q.lend);
  };
  return std::tie(a.policy, a.cohort, a.preemption, a.reclaim) ==
             std::tie(b.policy, b.cohort, b.preemption, b.reclaim) &&
         std::ranges::equal(a.quotas, b.quotas, {}, of_quota, of_quota);
}

/// Takes the queues of a catalog into a config.
class Adoption {
 public:
  /// With a `file`, it takes only what was declared there, and replaces nothing.
  Adoption(const Catalog& catalog, const std::string* file, const Graph& graph, QueueConfig& config,
           Warnings& warnings)
      : catalog_(catalog), file_(file), graph_(graph), config_(config), warnings_(warnings) {}

  void carry_out() {
    for (const auto& [name, value] : catalog_.classes.priorities()) {
      config_.priority_classes[name] = value;
    }
    for (const auto& [name, queue] : catalog_.volcano_queues) {
      if (takes(queue.origin)) put(convert(name, queue));
    }
    for (const auto& [name, queue] : catalog_.cluster_queues) {
      if (catalog_.volcano_queues.contains(name)) {
        throw Error(
            queue.origin.located("a Volcano Queue is named " + quote_briefly(name) + " too"));
      }
      if (takes(queue.origin)) put(convert(name, queue));
    }
    add_aliases();
  }

 private:
  bool takes(const Origin& origin) const { return file_ == nullptr || origin.file == *file_; }

  void put(QueueSpec spec) {
    const auto namesake = std::ranges::find(config_.queues, spec.name, &QueueSpec::name);
    if (namesake == config_.queues.end()) {
      config_.queues.push_back(std::move(spec));
    } else if (file_ == nullptr) {
      *namesake = std::move(spec);
    } else if (!have_the_same_terms(*namesake, spec)) {
      warn(spec, fmt::format("the queue {} exists already, and keeps its terms; only --objects "
                             "replaces a queue",
                             quote_briefly(spec.name)));
    }
  }

  void add_aliases() {
    ByName<std::vector<std::size_t>> by_short_name;
    for (const auto& [name, local] : catalog_.local_queues) {
      const auto queue = std::ranges::find(config_.queues, local.cluster_queue, &QueueSpec::name);
      const bool is_new =
          takes(local.origin) || (queue != config_.queues.end() && queue->source == *file_);
      if (!is_new || config_.find_queue(name) || !is_usable(name, local)) continue;
      queue->aliases.push_back(name);
      by_short_name[name.substr(name.find('/') + 1)].push_back(queue - config_.queues.begin());
    }
    for (const auto& [name, queues] : by_short_name) {
      if (std::ranges::count(queues, queues.front()) == std::ssize(queues) &&
          !config_.find_queue(name)) {
        config_.queues[queues.front()].aliases.push_back(name);
      }
    }
  }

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
    const ClusterQueue* const queue = catalog_.behind(name);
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
        if (const Quantity* const lent = group.lending_limits.find(resource)) {
          quota.lend = quota_of(resource, *lent, spec).amount;
        }
        note_flavor_in_cohort(resource, group.flavor, spec);
      }
      spec.quotas.push_back(std::move(quota));
    }
    const auto flavor = catalog_.flavors.find(group.flavor);
    if (flavor == catalog_.flavors.end()) {
      warn(spec, fmt::format("the ResourceFlavor {} was not given, and is taken to be any node",
                             quote_briefly(group.flavor)));
    } else if (queue.groups.size() == 1 && !flavor->second.rules.selector.empty()) {
      // For jobs that come by --queue. A manifest that names the queue has the flavor already.
      spec.nodes = node_affinity_filter(flavor->second.rules.selector, std::nullopt);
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
    const auto given = catalog_.namespaces.find(name);
    return std::ranges::all_of(queue.namespaces.value_or(Term()), [&](const Requirement& test) {
      if (test.label == "kubernetes.io/metadata.name") return test.holds(&name);
      if (given == catalog_.namespaces.end()) {
        warnings_.push_back(queue.origin.located(fmt::format(
            "the Namespace {} was not given, and is taken to meet the namespaceSelector",
            quote_briefly(name))));
        return true;
      }
      const auto label = given->second.find(test.label);
      return test.holds(label == given->second.end() ? nullptr : &label->second);
    });
  }

  const Catalog& catalog_;
  const std::string* file_;
  const Graph& graph_;
  QueueConfig& config_;
  Warnings& warnings_;
  /// By cohort and resource.
  std::map<std::pair<std::string, std::string>, std::string> flavors_;
};

}  // namespace

void add_queues(const Catalog& catalog, const Graph& graph, QueueConfig& config,
                Warnings& warnings) {
  Adoption(catalog, nullptr, graph, config, warnings).carry_out();
}

void add_new_queues(const Catalog& catalog, const std::string& file, const Graph& graph,
                    QueueConfig& config, Warnings& warnings) {
  Adoption(catalog, &file, graph, config, warnings).carry_out();
}

}  // namespace rq::kube
