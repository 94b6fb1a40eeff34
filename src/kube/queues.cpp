#include "kube/queues.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/kueue/controller.hpp"
#include "kube/volcano/controller.hpp"

namespace rq::kube {
namespace {

/// Takes the queues of a catalog into a config.
class QueueImporter {
 public:
  /// With `files`, it replaces nothing.
  QueueImporter(const Catalog& catalog, std::span<const std::string> files, QueueConfig& config,
                Warnings& warnings)
      : catalog_(catalog), files_(files), config_(config), warnings_(warnings) {
    for (std::size_t i = 0; i < config.queues.size(); ++i) {
      indices_[config.queues[i].name] = i;
      for (const std::string& alias : config.queues[i].aliases) indices_[alias] = i;
    }
  }

  void run() {
    for (const auto& values :
         {catalog_.classes.priorities(), catalog_.classes.workload_priorities()}) {
      for (const auto& [name, value] : values) config_.priority_classes[name] = value;
    }
    for (const auto& [name, queue] : catalog_.kueue.cluster_queues) {
      if (catalog_.volcano.queues.contains(name)) {
        queue.origin.fail("a Volcano Queue is named " + quote_briefly(name) + " too");
      }
    }
    if (!catalog_.volcano.queues.empty()) add_volcano();
    if (!catalog_.kueue.cluster_queues.empty()) add_kueue();
    add_aliases();
    config_.hints =
        std::make_shared<const std::unordered_map<std::string, std::size_t>>(std::move(indices_));
  }

 private:
  bool is_new(const Origin& origin) const {
    return files_.empty() || std::ranges::count(files_, origin.file) > 0;
  }

  /// With the objects that stay as they are. `queues` are among those.
  template <class System, class Objects, class Queue>
  const System& add_system(const Objects& given, ByName<Queue> Objects::*queues,
                           ByName<std::int64_t> priorities) {
    std::shared_ptr<const QueueSystem>& system = config_.systems[System::kName];
    Objects objects =
        system && !files_.empty() ? static_cast<const System&>(*system).objects : Objects();
    objects.fill_from(given);
    for (const auto& [name, queue] : given.*queues) {
      const auto known = indices_.find(name);
      const bool is_kept =
          !files_.empty() && known != indices_.end() && config_.queues[known->second].name == name;
      if (!is_kept || !is_new(queue.origin) ||
          (config_.queues[known->second].system == System::kName &&
           (objects.*queues).at(name).key == queue.key)) {
        continue;
      }
      warnings_.push_back(queue.origin.located(fmt::format(
          "the queue {} exists already, and keeps its terms; only --objects replaces a queue",
          quote_briefly(name))));
    }
    system = std::make_shared<System>(std::move(objects), std::move(priorities));
    return static_cast<const System&>(*system);
  }

  void add_volcano() {
    using Kind = volcano::Configuration::Plugin::Kind;
    const auto& system = add_system<volcano::System>(catalog_.volcano, &volcano::Objects::queues,
                                                     catalog_.classes.priorities());
    const volcano::Configuration& configuration = system.configuration;
    for (const auto& [name, queue] : system.objects.queues) {
      if (!put(name, queue, queue.is_fifo, volcano::System::kName, configuration.doubts)) continue;
      const auto warn = [&, &origin = queue.origin](std::string_view text) {
        warnings_.push_back(origin.located(text));
      };
      if (!queue.is_open) warn(closed(name, "its state is not Open"));
      if (!queue.deserved.items().empty() && !configuration.has(Kind::kCapacity)) {
        warn("deserved has no effect without the capacity plugin in Volcano's ConfigMap");
      }
      if (!queue.parent.empty() && !configuration.is_hierarchical) {
        warn(
            "parent has no effect without the capacity plugin's enableHierarchy in Volcano's "
            "ConfigMap");
      }
    }
  }

  void add_kueue() {
    const kueue::Objects& objects =
        add_system<kueue::System>(catalog_.kueue, &kueue::Objects::cluster_queues,
                                  catalog_.classes.workload_priorities())
            .objects;
    const Warnings doubts = objects.configuration ? objects.configuration->doubts : Warnings();
    for (const auto& [name, queue] : objects.cluster_queues) {
      if (!put(name, queue, queue.is_strict, kueue::System::kName, doubts)) continue;
      if (const std::string_view cause = why_closed(queue); !cause.empty()) {
        warnings_.push_back(queue.origin.located(closed(name, cause)));
      }
      if (queue.weight != 1 &&
          (!objects.configuration || objects.configuration->strategies.empty())) {
        warnings_.push_back(queue.origin.located(
            "its weight has no effect without fairSharing in Kueue's Configuration"));
      }
    }
  }

  static std::string closed(const std::string& name, std::string_view cause) {
    return fmt::format("the queue {} admits nothing: {}", quote_briefly(name), cause);
  }

  /// False if a namesake stays.
  bool put(const std::string& name, const auto& queue, bool is_strict, const char* system,
           Warnings doubts) {
    doubts.insert(doubts.end(), queue.doubts.begin(), queue.doubts.end());
    QueueSpec spec{.name = name,
                   .policy = is_strict ? "fcfs" : "best-effort",
                   .system = system,
                   .doubts = std::move(doubts),
                   .source = queue.origin.file,
                   .line = queue.origin.line};
    const auto known = indices_.find(name);
    if (known == indices_.end() || config_.queues[known->second].name != name) {
      // A queue's own name comes before another's alias.
      if (known != indices_.end()) std::erase(config_.queues[known->second].aliases, name);
      indices_[name] = config_.queues.size();
      config_.queues.push_back(std::move(spec));
      return true;
    }
    if (!files_.empty()) return false;
    QueueSpec& namesake = config_.queues[known->second];
    for (const std::string& alias : namesake.aliases) indices_.erase(alias);
    namesake = std::move(spec);
    return true;
  }

  void add_aliases() {
    ByName<std::vector<std::size_t>> by_short_name;
    for (const auto& [name, local] : catalog_.kueue.local_queues) {
      if (indices_.contains(name) || !is_usable(name, local)) continue;
      const std::size_t queue = indices_.at(local.cluster_queue);
      add_alias(name, queue);
      by_short_name[name.substr(name.find('/') + 1)].push_back(queue);
    }
    for (const auto& [name, queues] : by_short_name) {
      if (std::ranges::count(queues, queues.front()) == std::ssize(queues) &&
          !indices_.contains(name)) {
        add_alias(name, queues.front());
      }
    }
  }

  void add_alias(const std::string& name, std::size_t queue) {
    config_.queues[queue].aliases.push_back(name);
    indices_[name] = queue;
  }

  /// Whether work can reach its ClusterQueue through it. Says why not.
  bool is_usable(const std::string& name, const kueue::LocalQueue& local) {
    const kueue::ClusterQueue* const queue = catalog_.kueue.behind(name);
    std::string fault;
    if (queue == nullptr) {
      fault = fmt::format("its ClusterQueue {} was not given", quote_briefly(local.cluster_queue));
    } else if (local.is_held) {
      fault = "its stopPolicy holds it";
    } else if (!admits_namespace(*queue, name.substr(0, name.find('/')))) {
      fault = "its ClusterQueue's namespaceSelector leaves its namespace out";
    }
    if (!fault.empty() && is_new(local.origin)) {
      warnings_.push_back(local.origin.located(
          fmt::format("the LocalQueue {} admits nothing: {}", quote_briefly(name), fault)));
    }
    return fault.empty();
  }

  bool admits_namespace(const kueue::ClusterQueue& queue, const std::string& name) {
    const auto given = catalog_.namespaces.find(name);
    return std::ranges::all_of(queue.namespaces.value_or(Term()), [&](const Requirement& test) {
      if (test.label == kNamespaceLabel) return test.holds(&name);
      if (given == catalog_.namespaces.end()) {
        warnings_.push_back(queue.origin.located(fmt::format(
            "the Namespace {} was not given, and is taken to meet the namespaceSelector",
            quote_briefly(name))));
        return true;
      }
      return test.holds(find_named(given->second, test.label));
    });
  }

  const Catalog& catalog_;
  std::span<const std::string> files_;
  QueueConfig& config_;
  Warnings& warnings_;
  /// By name and by alias.
  std::unordered_map<std::string, std::size_t> indices_;
};

}  // namespace

void add_queues(const Catalog& catalog, QueueConfig& config, Warnings& warnings) {
  QueueImporter(catalog, {}, config, warnings).run();
}

void add_new_queues(const Catalog& catalog, std::span<const std::string> files, QueueConfig& config,
                    Warnings& warnings) {
  QueueImporter(catalog, files, config, warnings).run();
}

QueueConfig read_queues(const Document& document, Warnings& warnings) {
  Catalog catalog;
  for (const Object& object : objects_in(document)) catalog.add_listed(object, document.name());
  QueueConfig config;
  add_queues(catalog, config, warnings);
  if (config.queues.empty()) {
    throw Error(document.name(), 0,
                "it holds no ClusterQueue of Kueue's, and no Queue of Volcano's");
  }
  if (config.find_queue("default")) config.default_queue = "default";
  return config;
}

}  // namespace rq::kube
