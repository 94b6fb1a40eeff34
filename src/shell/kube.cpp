#include "shell/kube.hpp"

#include "engine/kube_pods.hpp"
#include "formats/kube/catalog.hpp"
#include "formats/kube/topology.hpp"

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
  session.root().jobspecs().use_catalog(std::move(catalog));
}

bool has_pods_to_count(Session& session, const Query& query) {
  return kube::pods_wanted(query.request()) > 1 && kube::is_cluster(session.engine().graph());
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
        kube::read_bound_pods(session.read(options.pods_file), warnings);
    kube::book_pods(session.root(), pods, options.pods_file, warnings);
  }
  session.warn(warnings);
}

void warn_of_pods_left_out(Session& session, const Query& query, const Placement& placement) {
  if (!has_pods_to_count(session, query)) return;
  const Amount wanted = kube::pods_wanted(query.request());
  const Amount placed = kube::pods_placed(session.engine(), placement);
  if (placed == wanted) return;
  session.warn(
      fmt::format("{}: there is room for {} of its {} pods, which is enough for it to start",
                  query.request().source, placed, wanted));
}

void warn_of_pods_left_out(Session& session, const Query& query) {
  if (!has_pods_to_count(session, query)) return;
  Engine& engine = session.engine();
  const auto placement = engine.place(query, Window::from(engine.now(), query.request().duration));
  if (placement) warn_of_pods_left_out(session, query, *placement);
}

}  // namespace rq
