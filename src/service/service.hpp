// The service's routes: the JSON API, kube-scheduler's extender, health and metrics.
#pragma once

#include "live/http.hpp"
#include "live/options.hpp"
#include "service/metrics.hpp"

namespace rq::service {

/// Answers requests about one machine. Any thread may ask, and they take turns.
class Service {
 public:
  /// About a machine that was loaded.
  Service(Site& site, Log& log) : log_(log), loaded_(&site), mutex_(own_mutex_) {}
  /// About a running cluster.
  Service(Mirror& mirror, Log& log) : log_(log), mirror_(&mirror), mutex_(mirror.mutex()) {}

  HttpReply answer(HttpRequest request);

  struct Route {
    std::string_view method;
    std::string_view path;
    HttpReply (Service::*answer)(HttpRequest&);
    /// Those that it takes.
    std::span<const std::string_view> parameters = {};
  };
  static std::span<const Route> routes();

 private:
  HttpReply match(HttpRequest& request);
  HttpReply cancel(HttpRequest& request);
  HttpReply explain(HttpRequest& request);
  HttpReply status(HttpRequest& request);
  HttpReply stat(HttpRequest& request);
  HttpReply filter(HttpRequest& request);
  HttpReply preempt(HttpRequest& request);
  HttpReply health(HttpRequest& request);
  HttpReply readiness(HttpRequest& request);
  HttpReply metrics(HttpRequest& request);

  /// For the holder of the mutex. Throws unless the service is ready.
  Site& site();
  /// Throws if there is none.
  Mirror& mirror();
  /// Has `write(site, json)` fill a JSON object in its turn.
  template <class Write>
  HttpReply in_turn(Write write);

  Log& log_;
  Site* loaded_ = nullptr;
  Mirror* mirror_ = nullptr;
  std::mutex own_mutex_;
  std::mutex& mutex_;
  Traffic traffic_;
};

/// Each serves until SIGTERM or SIGINT, and must be called before any thread is started. They throw
/// if the service cannot start.
void serve_machine(const Options& options, Site& site, Log& log);
void serve_cluster(const Options& options, MachineRecipe recipe, Log& log);

}  // namespace rq::service
