// Starts the service's threads, and ends them on a signal.
#include "service/service.hpp"

#include <csignal>
#include <future>

#include "live/follower.hpp"
#include "live/replica.hpp"
#include "live/writer.hpp"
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

class Listeners {
 public:
  Listeners(const Options& options, Service& service, Log& log)
      : all_(endpoint_to_serve(options), options, std::bind_front(&Service::answer, &service),
             log) {
    if (!options.health_address.empty()) {
      probes_.emplace(endpoint_for_health(options),
                      Options{.max_body_bytes = 1, .request_seconds = options.request_seconds},
                      std::bind_front(&Service::answer_probe, &service), log);
    }
    log.inform("Listening on " + all_.url());
    if (probes_) log.inform("Health and metrics are on " + probes_->url());
  }

 private:
  HttpServer all_;
  std::optional<HttpServer> probes_;
};

/// Meanwhile bookings expire.
void wait_for(const sigset_t& endings, Service& service, Log& log) {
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

void serve_machine(const Options& options, Site& site, Log& log, Keep* keep) {
  Service service(site, log);
  if (keep != nullptr) service.keep_in(*keep);
  const sigset_t endings = block_endings();
  {
    const Listeners listeners(options, service, log);
    wait_for(endings, service, log);
  }
  if (keep != nullptr) service.checkpoint();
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
  Credentials credentials(access, &log);
  recipe.scheduler_name = options.scheduler_name;
  Mirror mirror(std::move(recipe), std::chrono::seconds(options.booking_seconds), log);
  Service service(mirror, log);
  const sigset_t endings = block_endings();
  // The ports come first: a service that cannot start must not have written to the cluster.
  const Listeners listeners(options, service, log);
  if (options.scheduler_name.empty()) {
    const Follower follower(credentials, mirror, log);
    const Writer writer(credentials, mirror, log, {});
    return wait_for(endings, service, log);
  }
  const Replica replica(options, credentials, mirror, log);
  wait_for(endings, service, log);
}

}  // namespace rq::service
