#include "service/service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "base/stopwatch.hpp"
#include "service/extender.hpp"

namespace rq::service {
namespace {

constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

void check_parameters(const HttpRequest& request, const Service::Route& route) {
  for (const auto& [name, value] : request.parameters) {
    if (route.parameters.empty()) throw Error(fmt::format("{} takes no parameters", route.path));
    check_choice("parameter", name, split(route.parameters, " "));
    if (request.parameters.count(name) > 1) throw Error(fmt::format("'{}' is given twice", name));
  }
}

HttpReply not_found(const std::string& path) {
  std::vector<std::string_view> paths;
  for (const Service::Route& route : Service::routes()) paths.push_back(route.path);
  return HttpReply::error(kNotFound, unknown_choice("path", path, paths));
}

}  // namespace

std::span<const Service::Route> Service::routes() {
  using enum Route::Right;
  static constexpr Route kRoutes[] = {
      // The operations that book ask for the right themselves.
      {"POST", "/v1/match", kRead, &Service::match, "op ttl"},
      {"POST", "/v1/renew", kChange, &Service::renew, "id ttl"},
      {"POST", "/v1/cancel", kChange, &Service::cancel, "id"},
      {"POST", "/v1/explain", kRead, &Service::explain, "queue priority user account"},
      {"POST", "/v1/candidates", kRead, &Service::candidates, "queue"},
      {"POST", "/v1/check", kRead, &Service::check},
      {"GET", "/v1/drain", kRead, &Service::drain, "nodes each"},
      {"GET", "/v1/pending", kRead, &Service::pending},
      {"GET", "/v1/find", kRead, &Service::find, "expression"},
      {"POST", "/v1/submit", kChange, &Service::submit, "queue priority user account runtime"},
      {"POST", "/v1/resize", kChange, &Service::resize, "id count by slot"},
      {"GET", "/v1/queue", kRead, &Service::queue, "id"},
      {"GET", "/v1/quota", kRead, &Service::quota},
      {"POST", "/v1/advance", kChange, &Service::advance, "by"},
      {"GET", "/v1/status", kRead, &Service::status, "id pod"},
      {"GET", "/v1/stat", kRead, &Service::stat},
      {"POST", "/extender/filter", kChange, &Service::filter},
      {"POST", "/extender/preempt", kChange, &Service::preempt},
      {"GET", kHealthPath, kProbe, &Service::health},
      {"GET", "/readyz", kProbe, &Service::readiness},
      {"GET", "/metrics", kProbe, &Service::metrics},
  };
  return kRoutes;
}

const Service::Route* Service::find_route(std::string_view path) {
  const auto route = std::ranges::find(routes(), path, &Route::path);
  return route == routes().end() ? nullptr : &*route;
}

HttpReply Service::answer(HttpRequest request) {
  const Stopwatch stopwatch;
  const Route* const route = find_route(request.path);
  HttpReply reply;
  try {
    if (route == nullptr) {
      reply = not_found(request.path);
    } else if ((request.method == "HEAD" ? "GET" : request.method) != route->method) {
      reply = HttpReply::error(kMethodNotAllowed, fmt::format("use {}", route->method));
      reply.allowed_method = route->method;
    } else {
      if (route->right == Route::kChange) check_may_change(request);
      check_parameters(request, *route);
      reply = answer_and_keep(*route, request);
    }
  } catch (const HttpError& error) {
    reply = HttpReply::error(error.status(), error.what());
  } catch (const NoSuchJob& error) {
    reply = HttpReply::error(kNotFound, error.what());
  } catch (const Error& error) {
    reply = HttpReply::error(kBadRequest, error.what());
  } catch (const std::exception& error) {
    log_.warn(fmt::format("a request failed: {}", error.what()));
    reply = HttpReply::error(kInternalError, error.what());
  }
  traffic_.add(route == nullptr ? "other" : route->path, reply.status, stopwatch.seconds());
  return reply;
}

HttpReply Service::answer_probe(HttpRequest request) {
  const Route* const route = find_route(request.path);
  if (route != nullptr && route->right == Route::kProbe) return answer(std::move(request));
  return HttpReply::error(kNotFound, "this port has only /healthz, /readyz and /metrics");
}

void Service::check_may_change(const HttpRequest& request) {
  if (request.may_change) return;
  throw HttpError(kForbidden, "this client may only read; see --read-only and --writer");
}

Site& Service::site() {
  if (mirror_ == nullptr) return *loaded_;
  mirror_->make_ready();
  return mirror_->cluster().site();
}

Mirror& Service::mirror() {
  if (mirror_ == nullptr) {
    throw HttpError(kConflict, "the service follows no cluster; see --kubeconfig and --in-cluster");
  }
  return *mirror_;
}

HttpReply Service::in_turn(const Writing& write) {
  HttpReply reply;
  JsonWriter json(reply.body);
  const std::lock_guard lock(mutex_);
  write(site(), json.begin_object());
  json.end_object();
  reply.body += '\n';
  return reply;
}

HttpReply Service::on_loaded_machine(const Writing& write) {
  if (mirror_ == nullptr) return in_turn(write);
  throw HttpError(kConflict,
                  "that is not for a cluster that is followed; ask `resource-query --kubeconfig`, "
                  "which reads all of it once");
}

HttpReply Service::filter(HttpRequest& request) try {
  Gangs& gangs = mirror().gangs();
  const FilterCall call({"request", std::move(request.body)});

  std::unique_lock lock(mutex_);
  mirror().make_ready();
  const Verdict verdict = gangs.filter(call.pod, call.offered, Clock::now());
  lock.unlock();
  if (!call.pod.gang.empty()) {
    log_.warn(call.pod.warnings);
    if (const std::string& doubt = call.pod.shape.doubt; !doubt.empty()) {
      log_.warn(fmt::format("the plan for the gang {} passes over a rule of a pod: {}",
                            call.pod.gang, doubt));
    }
  }
  if (verdict.evicts_unasked) {
    log_.warn(
        "kube-scheduler has evicted pods without asking, and may do so for gangs that cannot "
        "start: add the line 'preemptVerb: preempt' below 'filterVerb: filter' in its "
        "configuration, and restart it");
  }
  return {call.reply(verdict)};
} catch (const Error& error) {
  return {FilterCall::error_reply(error.what())};
}

HttpReply Service::preempt(HttpRequest& request) {
  Gangs& gangs = mirror().gangs();
  const PreemptCall call({"request", std::move(request.body)});
  const std::lock_guard lock(mutex_);
  mirror().make_ready();
  return {PreemptCall::reply(gangs.preempt(call.pod, call.candidates, Clock::now()))};
}

HttpReply Service::health(HttpRequest& /*request*/) { return {"ok\n", kOk, kPlainText}; }

HttpReply Service::readiness(HttpRequest& /*request*/) {
  const std::lock_guard lock(mutex_);
  if (mirror_ != nullptr) mirror_->make_ready();
  return {"ok\n", kOk, kPlainText};
}

HttpReply Service::metrics(HttpRequest& /*request*/) {
  Exposition out;
  traffic_.write(out);
  out.metric("peak_memory_bytes", "gauge", "The most that was resident.")
      .sample(peak_memory_bytes());
  const std::lock_guard lock(mutex_);
  const bool is_ready = mirror_ == nullptr || mirror_->is_ready();
  out.metric("ready", "gauge", "1 if matches are answered.").sample(is_ready ? 1 : 0);
  if (is_ready) write_metrics(site(), out);
  if (is_ready && mirror_ != nullptr) write_metrics(*mirror_, out);
  return {out.take(), kOk, "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace rq::service
