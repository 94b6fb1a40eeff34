// Opens a site from its files, and keeps its statistics.
#include "site/site.hpp"

#include <fmt/core.h>

#include "kube/nodes.hpp"
#include "kube/pods.hpp"
#include "kube/queues.hpp"
#include "site/load.hpp"
#include "site/queue_file.hpp"

namespace rq {
namespace {

Engine engine_for(Graph graph, Settings settings) {
  settings.vocabulary = system_of(graph).vocabulary;
  return Engine(std::move(graph), std::move(settings));
}

void warn_of_idle_prune_filters(const Engine& engine, Warnings& warnings) {
  for (const FilterRule& rule : engine.filter_rules()) {
    for (const TypeId type : {rule.high.value_or(kCluster), rule.low}) {
      if (type <= kStorageNode || engine.ledger().filters().total(type) > 0) continue;
      warnings.push_back(
          fmt::format("--prune-filters: the machine has no '{}'", engine.graph().type_name(type)));
    }
  }
}

Graph machine_for(const SiteOptions& options, const Input* machine, Warnings& warnings) {
  if (machine != nullptr) return load_graph(*machine, options.load_format, options.load, warnings);
  if (!options.load_file.empty()) {
    const Input file = read_input(options.load_file, options.max_file_bytes);
    return machine_for(options, &file, warnings);
  }
  if (options.load.topology.empty()) return built_in_machine();
  throw Error("--topology needs Kubernetes nodes; load them with -L");
}

}  // namespace

Site::Site(Graph graph, SiteOptions options, std::shared_ptr<const kube::Catalog> catalog)
    : options_(std::move(options)),
      engine_(engine_for(std::move(graph), options_.settings)),
      writer_(make_result_writer(options_.match_format)) {
  if (catalog) jobspecs_.use_catalog(std::move(catalog));
}

std::unique_ptr<Site> Site::open(const SiteOptions& options, const Input* machine,
                                 Warnings& warnings) {
  auto catalog = std::make_shared<kube::Catalog>();
  auto site = std::make_unique<Site>(machine_for(options, machine, warnings), options, catalog);
  warn_of_idle_prune_filters(site->engine_, warnings);
  if (!options.queue_file.empty()) {
    site->queues_ = read_queue_file(options.queue_file, options.max_file_bytes);
    // Without a machine file, the queues may be meant for the machine of a trace.
    if (machine != nullptr || !options.load_file.empty()) site->scheduler();
  }

  const Graph& graph = site->engine_.graph();
  if (!options.gang_level.empty()) kube::check_level(graph, options.gang_level);
  catalog->gang_level = options.gang_level;
  for (const std::string& path : options.object_files)
    catalog->add_file(site->read(path), warnings);
  if (!options.object_files.empty()) {
    QueueConfig config = site->queues_;
    kube::add_queues(*catalog, graph, config, warnings);
    site->declare_queues(std::move(config));
  }
  if (!options.pods_file.empty()) {
    site->book_pods(kube::read_bound_pods(options.pods_file, options.max_file_bytes, warnings),
                    options.pods_file, warnings);
  }
  std::ranges::move(caveats_of(site->queues_), std::back_inserter(warnings));
  return site;
}

Input Site::read(const std::string& path) {
  Input input = read_input(path, options_.max_file_bytes);
  jobspecs_.note_wait();
  return input;
}

Notes Site::load_pods(const Input& input) {
  Notes notes;
  book_pods(kube::read_bound_pods(input, notes.warnings), input.name, notes.warnings);
  return settled(std::move(notes));
}

void Site::book_pods(std::span<const kube::BoundPod> pods, const std::string& file,
                     Warnings& warnings) {
  const auto add = [this](JobId id, const kube::BoundPod& pod) {
    jobs_.add(id, {engine_.now(), pod.name, pod.name});
  };
  kube::book_pods(engine_, pods, file, add, warnings);
}

Notes Site::load_objects(const Input& input) {
  Notes notes;
  auto catalog = std::make_shared<kube::Catalog>(*jobspecs_.catalog());
  catalog->add_file(input, notes.warnings);
  QueueConfig config = queues_;
  kube::add_queues(*catalog, engine_.graph(), config, notes.warnings);
  declare_queues(std::move(config));
  jobspecs_.use_catalog(std::move(catalog));
  return with_events(std::move(notes));
}

StatResult Site::stat() const {
  StatResult result{{}, statistics_, use_by_type(engine_)};
  for (const auto& child : children_) result.statistics.add(child->stat().statistics);
  return result;
}

Notes Site::reset_statistics() {
  statistics_ = {};
  for (const auto& child : children_) child->reset_statistics();
  return {};
}

}  // namespace rq
