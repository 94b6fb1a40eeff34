// Opens a site from its files, copies it, and loads more Kubernetes objects into it.
#include "site/site.hpp"

#include <fmt/core.h>
#include <filesystem>
#include <variant>

#include "kube/dump.hpp"
#include "kube/queues.hpp"
#include "site/load.hpp"
#include "site/queue_file.hpp"
#include "site/slurm_site.hpp"
#include "site/sources.hpp"
#include "slurm/neutral/machine.hpp"
#include "slurm/read/record.hpp"

namespace rq {
namespace {

Engine engine_for(Graph graph, Settings settings) {
  settings = settings_for(graph, std::move(settings));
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

void check_resuming_alone(const SiteOptions& options, const Input* machine) {
  constexpr std::string_view kAllowed[] = {"resume",       "max-vertices", "max-file-size",
                                           "match-policy", "match-format", "user"};
  if (machine != nullptr || !options.load_file.empty() || options.read_cluster) {
    throw Error("--resume brings its own machine; give no other");
  }
  for (const std::string_view name : options.named) {
    if (std::ranges::count(kAllowed, name) > 0) continue;
    throw Error(fmt::format("--{} does not go with --resume, whose file has its own", name));
  }
}

/// Parsed, if that was needed before the machine was made.
using ObjectFile = std::variant<Input, Document>;

/// They give the machine its levels, and so must be known before it is made.
ObjectFile note_hyper_nodes(Input input, kube::Dump& dump) {
  if (input.text.find("HyperNode") == std::string::npos) return input;
  Document document = Document::parse(input);
  for (const kube::Object& object : kube::objects_in(document)) {
    if (kube::volcano::is_hyper_node(object)) dump.catalog.add(object, document.name());
  }
  return document;
}

Graph machine_for(const SiteOptions& options, const Input* machine, kube::Dump& dump,
                  Warnings& warnings) {
  const std::string& path = options.load_file;
  if (machine != nullptr) {
    return load_graph(*machine, options.load_format, options.load, warnings, &dump);
  }
  if (options.read_cluster) {
    options.read_cluster(dump, warnings);
    return load_graph(dump, "the cluster", options.load, warnings);
  }
  if (!path.empty()) {
    dump.add_folder(path, options.max_file_bytes, warnings);
    return load_graph(dump, path, options.load, warnings);
  }

  if (options.load.topology.empty()) return built_in_machine();
  throw Error("--topology needs Kubernetes nodes; load them with -L");
}

/// Empty if the machine is in no one file.
std::optional<Input> machine_file(const SiteOptions& options) {
  std::error_code absent;
  const bool is_folder = std::filesystem::is_directory(options.load_file, absent) &&
                         (options.load_format.empty() || options.load_format == "kubernetes");
  if (options.read_cluster || options.load_file.empty() || is_folder) return std::nullopt;
  // Under any other name it shows to be Slurm's only once it has been read.
  const bool is_slurms =
      options.load_format == "slurm" || options.load_file.ends_with("slurm.conf");
  return read_input(options.load_file,
                    is_slurms ? std::min(options.max_file_bytes, slurm::kMaxSlurmFileBytes)
                              : options.max_file_bytes);
}

}  // namespace

Site::Site(Graph graph, SiteOptions options, std::shared_ptr<const kube::Catalog> catalog)
    : options_(std::move(options)),
      engine_(engine_for(std::move(graph), options_.settings)),
      writer_(make_result_writer(options_.match_format)),
      sources_(std::make_shared<Sources>()) {
  if (catalog) jobspecs_.use_catalog(std::move(catalog));
}

Site::~Site() = default;

std::unique_ptr<Site> Site::open_slurm(const SiteOptions& options, const Input& machine,
                                       Warnings& warnings) {
  if (!options.pods_file.empty() || !options.object_files.empty() || !options.queue_file.empty()) {
    throw Error(
        "--pods, --objects and --queues do not apply to a Slurm cluster; `replay --queues` tries "
        "other queues on it");
  }
  if (!options.gang_level.empty() || options.tolerates_extended_resources) {
    throw Error("--gang-within and --enable-admission-plugins do not apply to a Slurm cluster");
  }
  saved::Slurm files;
  slurm::Cluster cluster = SlurmSite::read(machine, options, files, warnings);
  auto site = std::make_unique<Site>(slurm::make_graph(cluster.config, options.load), options);
  warn_of_idle_prune_filters(site->engine_, warnings);
  site->use_slurm(
      std::make_unique<SlurmSite>(std::move(cluster), std::move(files), *site, warnings));
  return site;
}

void Site::use_slurm(std::unique_ptr<SlurmSite> slurm) {
  slurm_ = std::move(slurm);
  jobspecs_.translate_script = std::bind_front(&SlurmSite::request_for, slurm_.get());
}

std::unique_ptr<Site> Site::open(const SiteOptions& options, const Input* machine,
                                 Warnings& warnings) {
  if (!options.resume_file.empty()) {
    check_resuming_alone(options, machine);
    return resume(options.resume_file, options);
  }
  std::optional<Input> file = machine == nullptr ? machine_file(options) : std::nullopt;
  const Input* const text = file ? &*file : machine;
  if (text != nullptr && (options.load_format.empty() ? slurm::describes_a_cluster(*text)
                                                      : options.load_format == "slurm")) {
    return open_slurm(options, *text, warnings);
  }
  if (!options.state_files.empty() || options.now || !options.user.empty() ||
      options.picks_as_slurm.value_or(false)) {
    throw Error(
        "--state, --now, --user and -P slurm need a Slurm cluster; load slurm.conf with -L");
  }
  kube::Dump dump;
  std::vector<ObjectFile> objects;
  for (const std::string& path : options.object_files) {
    objects.push_back(note_hyper_nodes(read_input(path, options.max_file_bytes), dump));
  }
  Graph machine_graph = machine_for(options, text, dump, warnings);
  file.reset();
  const auto catalog = std::make_shared<kube::Catalog>(std::move(dump.catalog));
  auto site = std::make_unique<Site>(std::move(machine_graph), options, catalog);
  warn_of_idle_prune_filters(site->engine_, warnings);
  if (!options.queue_file.empty()) {
    const Input queues = read_queue_text(options.queue_file, options.max_file_bytes);
    site->queues_ = parse_queue_file(queues);
    site->sources_->add({saved::Source::Role::kQueues, {saved_file(queues)}});
    // Without a machine file, the queues may be meant for the machine of a trace.
    if (machine != nullptr || !options.load_file.empty() || options.read_cluster) site->scheduler();
  }

  const Graph& graph = site->engine_.graph();
  if (!options.gang_level.empty()) kube::check_level(graph, options.gang_level);
  catalog->gang_level = options.gang_level;
  catalog->tolerates_extended_resources = options.tolerates_extended_resources;
  for (const ObjectFile& one : std::exchange(objects, {})) {
    std::visit([&](const auto& content) { catalog->add_file(content, warnings); }, one);
  }
  if (!catalog->listed.empty() || !options.object_files.empty()) {
    QueueConfig config = site->queues_;
    kube::add_queues(*catalog, config, warnings);
    site->declare_queues(std::move(config));
    site->sources_->add_objects(catalog, 0);
  }
  const bool has_file = !options.pods_file.empty();
  if (has_file && (options.pods_file != options.load_file || dump.pods.empty())) {
    std::vector<kube::FoundPod> pods =
        kube::read_pods(options.pods_file, options.max_file_bytes, warnings);
    std::ranges::move(dump.pods, std::back_inserter(pods));
    dump.pods = std::move(pods);
  }
  if (has_file || !dump.pods.empty()) {
    const std::string& source = has_file ? options.pods_file : options.load_file;
    site->book_pods(std::move(dump.pods), source.empty() ? "the cluster" : source, *catalog,
                    warnings);
  }
  std::ranges::move(caveats_of(site->queues_), std::back_inserter(warnings));
  return site;
}

Site::Site(const Site& original, Snapshot snapshot)
    : options_(original.options_),
      engine_(std::move(snapshot), original.engine_.settings()),
      jobs_(original.jobs_),
      statistics_(original.statistics_),
      writer_(make_result_writer(options_.match_format)),
      sources_(std::make_shared<Sources>(*original.sources_)),
      pending_(original.pending_),
      queues_(original.queues_) {
  jobspecs_.use_catalog(original.jobspecs_.catalog());
}

std::unique_ptr<Site> Site::clone() {
  if (has_queues_or_instances() || parent_ != nullptr) {
    throw Error("a site whose queues or instances are in use cannot be copied");
  }
  return std::unique_ptr<Site>(new Site(*this, whole_engine().snapshot()));
}

Input Site::read(const std::string& path) {
  Input input = read_input(path, options_.max_file_bytes);
  jobspecs_.note_wait();
  return input;
}

Notes Site::load_pods(const Input& input) {
  Notes notes;
  auto catalog = std::make_shared<kube::Catalog>(*jobspecs_.catalog());
  book_pods(kube::read_pods(input, notes.warnings), input.name, *catalog, notes.warnings);
  jobspecs_.use_catalog(std::move(catalog));
  return settled(std::move(notes));
}

void Site::book_pods(std::vector<kube::FoundPod> pods, const std::string& file,
                     kube::Catalog& catalog, Warnings& warnings) {
  std::unordered_map<const kube::Pod*, kube::Catalog::Found*> counts;
  const auto add = [&](JobId id, std::shared_ptr<const kube::FoundPod> pod) {
    kube::Catalog::Found*& found = counts[pod->pod.get()];
    if (found == nullptr) found = &catalog.found_pods[pod->pod->name_space][pod->pod];
    ++(id == 0 ? found->unbound : found->bound);
    if (id != 0) jobs_.add(id, {engine_.now(), pod->name, pod->name});
    if (id == 0 || pod->is_nominated) pending_.push_back(std::move(pod));
  };
  kube::book_pods(engine_, std::move(pods), file, add, warnings);
  if (scheduler_) scheduler_->notice_strangers();
}

void Site::declare_objects(std::span<const Input> files, Warnings& warnings) {
  auto catalog = std::make_shared<kube::Catalog>(*jobspecs_.catalog());
  for (const Input& file : files) catalog->add_file(file, warnings);
  QueueConfig config = queues_;
  kube::add_queues(*catalog, config, warnings);
  declare_queues(std::move(config));
  jobspecs_.use_catalog(std::move(catalog));
}

Notes Site::load_objects(const Input& input) {
  Notes notes;
  const kube::CatalogPtr before = jobspecs_.catalog();
  declare_objects({&input, 1}, notes.warnings);
  sources_->add_objects(jobspecs_.catalog(), before->given.size());
  if (jobspecs_.catalog()->volcano.hyper_nodes.size() > before->volcano.hyper_nodes.size()) {
    notes.warnings.push_back(
        Error::located(input.name, 0, "HyperNodes are ignored once the nodes are loaded"));
  }
  return with_events(std::move(notes));
}

}  // namespace rq
