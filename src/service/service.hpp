// The service's routes: the JSON API, kube-scheduler's extender, health and metrics.
#pragma once

#include "live/http.hpp"
#include "live/options.hpp"
#include "service/metrics.hpp"

namespace rq::service {

class Keep;

/// Answers requests about one machine. Any thread may ask, and they take turns.
class Service {
 public:
  /// About a machine that was loaded.
  Service(Site& site, Log& log) : log_(log), loaded_(&site), mutex_(own_mutex_) {}
  /// About a running cluster.
  Service(Mirror& mirror, Log& log) : log_(log), mirror_(&mirror), mutex_(mirror.mutex()) {}

  HttpReply answer(HttpRequest request);
  /// The same for the routes of health and metrics alone.
  HttpReply answer_probe(HttpRequest request);
  /// Cancels the bookings whose time to live has passed.
  void expire(Clock::time_point now);
  /// Before any request: carries out those of the journal, and notes all changes there from now on.
  void keep_in(Keep& keep);
  /// Saves the state there, so that the journal is short again. No change may be under way.
  void checkpoint();
  /// Cuts short any run of the clock, now and from now on.
  void interrupt() { is_interrupted_ = true; }

  struct Route {
    enum Right { kProbe, kRead, kChange };

    std::string_view method;
    std::string_view path;
    Right right;
    HttpReply (Service::*answer)(HttpRequest&);
    /// The names of those that it takes, with spaces between.
    std::string_view parameters = {};
  };
  static std::span<const Route> routes();

 private:
  /// Null if there is none.
  static const Route* find_route(std::string_view path);

  // api_routes.cpp
  /// That of a match. Throws if it books, and the client may not.
  static Operation allowed_operation(const HttpRequest& request);
  HttpReply match(HttpRequest& request);
  HttpReply renew(HttpRequest& request);
  HttpReply cancel(HttpRequest& request);
  HttpReply explain(HttpRequest& request);
  HttpReply candidates(HttpRequest& request);
  HttpReply check(HttpRequest& request);
  HttpReply drain(HttpRequest& request);
  HttpReply pending(HttpRequest& request);
  HttpReply find(HttpRequest& request);
  HttpReply submit(HttpRequest& request);
  HttpReply resize(HttpRequest& request);
  HttpReply queue(HttpRequest& request);
  HttpReply quota(HttpRequest& request);
  HttpReply advance(HttpRequest& request);
  HttpReply status(HttpRequest& request);
  HttpReply stat(HttpRequest& request);

  HttpReply filter(HttpRequest& request);
  HttpReply preempt(HttpRequest& request);
  HttpReply health(HttpRequest& request);
  HttpReply readiness(HttpRequest& request);
  HttpReply metrics(HttpRequest& request);

  // keeping.cpp
  static bool may_change_site(const Route& route, const HttpRequest& request);
  HttpReply answer_and_keep(const Route& route, HttpRequest& request);

  /// Throws unless the client has that right.
  static void check_may_change(const HttpRequest& request);
  /// For the holder of the mutex. Throws unless the service is ready.
  Site& site();
  /// Throws if there is none.
  Mirror& mirror();
  /// Has `write` fill a JSON object in its turn.
  using Writing = std::function<void(Site&, JsonWriter&)>;
  HttpReply in_turn(const Writing& write);
  /// The same for what a cluster that is followed cannot answer.
  HttpReply on_loaded_machine(const Writing& write);

  Log& log_;
  Site* loaded_ = nullptr;
  Mirror* mirror_ = nullptr;
  std::mutex own_mutex_;
  std::mutex& mutex_;
  Keep* keep_ = nullptr;
  /// Taken before the other, so that changes are made in the journal's order.
  std::mutex keeping_mutex_;
  Traffic traffic_;
  std::map<JobId, Clock::time_point> expiries_;
  std::atomic<bool> is_interrupted_ = false;
};

/// Each serves until SIGTERM or SIGINT, and must be called before any thread is started. They throw
/// if the service cannot start.
void serve_machine(const Options& options, Site& site, Log& log, Keep* keep);
void serve_cluster(const Options& options, MachineRecipe recipe, Log& log);

}  // namespace rq::service
