// Starts the service's threads, and ends them on a signal.
#include "service/service.hpp"

#include <csignal>
#include <future>

#include "live/follower.hpp"
#include "service/http_server.hpp"

namespace rq::service {
namespace {

constexpr std::chrono::milliseconds kExpiryInterval(200);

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
  std::optional<HttpServer> probes;
  if (!options.health_address.empty()) {
    probes.emplace(endpoint_for_health(options),
                   Options{.max_body_bytes = 1, .request_seconds = options.request_seconds},
                   std::bind_front(&Service::answer_probe, &service), log);
  }
  const HttpServer server(endpoint_to_serve(options), options,
                          std::bind_front(&Service::answer, &service), log);
  log.inform("Listening on " + server.url());
  if (probes) log.inform("Health and metrics are on " + probes->url());

  std::promise<void> stop;
  const auto expiring = std::async(std::launch::async, [&service, end = stop.get_future()] {
    while (end.wait_for(kExpiryInterval) != std::future_status::ready) service.expire(Clock::now());
  });
  int signal = 0;
  sigwait(&endings, &signal);
  service.interrupt();
  stop.set_value();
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
