// `resource-query --serve` and `--kubeconfig`. The shell and the service meet only here, which
// keeps libcurl and OpenSSL out of `resource-query` itself.

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "commands/session.hpp"
#include "live/options.hpp"
#include "live/read_once.hpp"
#include "service/keep.hpp"
#include "service/service.hpp"
#include "shell/options.hpp"
#include "shell/shell.hpp"

namespace rq {
namespace {

service::MachineRecipe recipe_from(const SiteOptions& options, service::Log& log) {
  auto catalog = std::make_shared<kube::Catalog>();
  Warnings warnings;
  for (const std::string& path : options.object_files) {
    catalog->add_file(read_input(path, options.max_file_bytes), warnings);
  }
  for (const std::string& warning : warnings) log.warn(warning);
  catalog->gang_level = options.gang_level;
  catalog->tolerates_extended_resources = options.tolerates_extended_resources;
  return {options, std::move(catalog)};
}

void serve(const Options& options, Output& out, Output& err) {
  // Before a large machine is loaded for nothing.
  service::endpoint_to_serve(options.service);
  if (!options.service.health_address.empty()) service::endpoint_for_health(options.service);
  service::Log log([&](std::string_view text) {
    err.print("{}\n", printable(text));
    try {
      err.flush();
    } catch (const Error&) {
      // The service outlives whatever read its log.
    }
  });
  if (options.service.follows_a_cluster()) {
    return service::serve_cluster(options.service, recipe_from(options.site, log), log);
  }
  std::optional<service::Keep> keep;
  if (!options.service.keep_folder.empty()) keep.emplace(options.service.keep_folder);
  SessionOptions chosen = options;
  if (const std::optional<std::string> state = keep ? keep->state_file() : std::nullopt) {
    log.inform("Going on from " + *state + ", in place of the machine and its options");
    chosen.site = {.load = options.site.load, .max_file_bytes = options.site.max_file_bytes};
    chosen.site.resume_file = *state;
  }
  std::atomic<bool> interrupted = false;
  Session session(chosen, out, err, interrupted);
  session.flush();
  service::serve_machine(options.service, session.site(), log, keep ? &*keep : nullptr);
}

}  // namespace
}  // namespace rq

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // Threads take turns anyway, and a heap for each would keep what the others could use.
  mallopt(M_ARENA_MAX, 1);
#endif
  constexpr rq::Network kNetwork{rq::serve, rq::service::read_cluster_once};
  return rq::run_resource_query({argv + 1, argv + argc}, &kNetwork);
}
