// Starts the service's threads, and ends them on a signal.
#include "service/service.hpp"

#include <csignal>

#include "live/follower.hpp"
#include "service/http_server.hpp"

namespace rq::service {
namespace {

/// Threads inherit this, which leaves the signals to the one that waits for them.
sigset_t block_endings() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  return endings;
}

void listen_until(const sigset_t& endings, const Options& options, Service& service, Log& log) {
  const HttpServer server(options,
                          [&](HttpRequest request) { return service.answer(std::move(request)); });
  log.inform("Listening on " + server.url());
  int signal = 0;
  sigwait(&endings, &signal);
  log.inform("Stopping");
}

}  // namespace

void serve_machine(const Options& options, Site& site, Log& log) {
  Service service(site, log);
  listen_until(block_endings(), options, service, log);
}

void serve_cluster(const Options& options, MachineRecipe recipe, Log& log) {
  const ApiAccess access = options.is_in_cluster
                               ? in_cluster_access()
                               : parse_kubeconfig(read_credentials(options.kubeconfig),
                                                  read_credentials, options.context);
  if (access.plugin) {
    throw Error(access.plugin->origin +
                "'exec' is not supported with --serve; give a token or a client certificate");
  }
  Mirror mirror(std::move(recipe), std::chrono::seconds(options.booking_seconds), log);
  Service service(mirror, log);
  const sigset_t endings = block_endings();
  const Follower follower(access, mirror, log);
  listen_until(endings, options, service, log);
}

}  // namespace rq::service
