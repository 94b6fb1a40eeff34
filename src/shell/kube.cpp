#include "shell/kube.hpp"

#include "kube/catalog.hpp"
#include "kube/topology.hpp"
#include "sched/scheduler.hpp"
#include "site/caveats.hpp"
#include "site/kube_pods.hpp"
#include "site/kube_queues.hpp"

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

void qualify_verdict(Session& session, const Query& query, const Explanation& explanation) {
  if (explanation.pod_sets.empty() || explanation.verdict == Explanation::Verdict::kNever) return;
  session.warn(caveats_of(session.engine(), query, explanation));
  warn_of_quota(session, query);
}

}  // namespace rq
