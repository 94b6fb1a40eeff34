#include "shell/kube.hpp"

#include "engine/kube_pods.hpp"
#include "formats/kube/catalog.hpp"
#include "formats/kube/topology.hpp"
#include "queue/kube_queues.hpp"
#include "queue/scheduler.hpp"

namespace rq {
namespace {

void load_catalog(Session& session, Warnings& warnings) {
  const Options& options = session.options();
  auto catalog = std::make_shared<kube::Catalog>();
  for (const std::string& path : options.object_files) {
    catalog->add_file(session.read(path), warnings);
  }
  if (!options.gang_level.empty()) kube::check_level(session.engine().graph(), options.gang_level);
  catalog->gang_level = options.gang_level;
  if (!options.object_files.empty()) {
    QueueConfig config = session.queues().config();
    kube::add_queues(*catalog, session.engine().graph(), config, warnings);
    session.queues().configure(std::move(config));
  }
  session.root().jobspecs().use_catalog(std::move(catalog));
}

void warn_of_quota(Session& session, const Query& query) {
  const Request& request = query.request();
  const std::optional<std::size_t> queue = session.queues().config().find_queue(request.queue);
  if (request.queue.empty() || !queue || session.instance().parent() != nullptr) return;
  Scheduler& scheduler = session.queues().scheduler();
  try {
    const std::string objection = scheduler.dispatcher().calendar().quota_objection(
        *queue, *scheduler.need_for(request, *queue),
        Window::from(scheduler.now(), request.duration));
    if (objection.empty()) return;
    session.warn(fmt::format("{}: it would wait in its queue: {}", request.source, objection));
  } catch (const Refusal& refusal) {
    session.warn(fmt::format("{}: its queue would refuse it: {}", request.source, refusal.what()));
  }
}

}  // namespace

void load_kubernetes_objects(Session& session) {
  const Options& options = session.options();
  if (options.load_file.empty() && !options.load.topology.empty()) {
    throw Error("--topology needs Kubernetes nodes; load them with -L");
  }
  Warnings warnings;
  load_catalog(session, warnings);
  if (!options.pods_file.empty()) {
    const std::vector<kube::BoundPod> pods =
        kube::read_bound_pods(options.pods_file, options.max_file_bytes, warnings);
    kube::book_pods(session.root(), pods, options.pods_file, warnings);
  }
  session.warn(warnings);
}

void adopt_declarations(Session& session, const std::string& path, const Request& request) {
  JobspecCache& jobspecs = session.root().jobspecs();
  std::shared_ptr<const kube::Catalog> catalog = jobspecs.catalog_with(path);
  if (!catalog) return;
  Warnings warnings;
  QueueConfig config = session.queues().config();
  kube::add_new_queues(*catalog, request.source, session.engine().graph(), config, warnings);
  session.queues().configure(std::move(config));
  jobspecs.use_catalog(std::move(catalog));
  session.warn(warnings);
}

void warn_of_pods_left_out(Session& session, const Query& query, const Placement& placement) {
  const Amount wanted = kube::pods_wanted(query.request());
  if (wanted < 2 || !kube::is_cluster(session.engine().graph())) return;
  const Amount placed = kube::pods_placed(session.engine(), placement);
  if (placed == wanted) return;
  session.warn(
      fmt::format("{}: there is room for {} of its {} pods, which is enough for it to start",
                  query.request().source, placed, wanted));
}

void qualify_verdict(Session& session, const Query& query, const Explanation& explanation) {
  using Verdict = Explanation::Verdict;
  if (explanation.pod_sets.empty() || explanation.verdict == Verdict::kNever) return;
  const Request& request = query.request();
  if (explanation.verdict == Verdict::kNow) {
    Engine& engine = session.engine();
    const auto placement = engine.place(query, Window::from(engine.now(), request.duration));
    if (placement) warn_of_pods_left_out(session, query, *placement);
  } else if (!explanation.in_the_way.empty() && request.may_preempt &&
             parse_integer(request.priority).value_or(0) > 0) {
    session.warn(
        fmt::format("{}: with its priority of {}, kube-scheduler may evict pods of lower "
                    "priority for it, which is not modelled",
                    request.source, request.priority));
  }
  warn_of_quota(session, query);
}

std::string names_of(Session& session, std::span<const JobId> jobs) {
  constexpr std::size_t kMostNamed = 5;
  const auto& records = session.instance().history().records();
  std::string names;
  for (const JobId id : jobs.first(std::min(jobs.size(), kMostNamed))) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", id);
    if (records.contains(id)) names += fmt::format(" ({})", records.at(id).source);
  }
  if (jobs.size() > kMostNamed) names += fmt::format(" and {} more", jobs.size() - kMostNamed);
  return names;
}

std::string pod_sets_text(const Explanation& explanation) {
  std::string text;
  for (const Explanation::PodSet& pods : explanation.pod_sets) {
    text +=
        fmt::format("  {}: {}{} pod{} {}{}; room for {}\n", pods.name,
                    pods.least < pods.most ? fmt::format("{} to ", pods.least) : "", pods.most,
                    pods.most == 1 ? "" : "s", pods.requests.empty() ? "without requests" : "of ",
                    pods.requests, pods.room);
    text += fmt::format("    {} node{}: {} with room", explanation.nodes,
                        explanation.nodes == 1 ? "" : "s", pods.fitting_nodes);
    for (const Explanation::Cause& cause : pods.causes) {
      text += fmt::format(", {} {}", cause.nodes, cause.text);
    }
    text += '\n';
  }
  return text;
}

}  // namespace rq
