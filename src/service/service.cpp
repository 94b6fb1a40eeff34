#include "service/service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/stopwatch.hpp"
#include "report/answers.hpp"
#include "service/extender.hpp"

namespace rq::service {
namespace {

constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

Input jobspec_in(HttpRequest& request) {
  return decode_input("request", std::move(request.body), kMaxJobspecBytes);
}

void check_parameters(const HttpRequest& request, const Service::Route& route) {
  for (const auto& [name, value] : request.parameters) {
    if (route.parameters.empty()) throw Error(fmt::format("{} takes no parameters", route.path));
    check_choice("parameter", name, route.parameters);
    if (request.parameters.count(name) > 1) throw Error(fmt::format("'{}' is given twice", name));
  }
}

JobId job_in(const HttpRequest& request) {
  const std::string* const text = request.parameter("id");
  if (text == nullptr) throw Error("the parameter 'id' is missing");
  if (const std::optional<JobId> id = parse_integer(*text)) return *id;
  throw Error(fmt::format("'id' must be a whole number, not {}", quote_briefly(*text)));
}

void write_cluster(Mirror& mirror, JsonWriter& json) {
  json.member("nodes", mirror.cluster().machine().size()).key("pods").begin_object();
  for (std::size_t state = 0; state < kPodStateNames.size(); ++state) {
    json.member(kPodStateNames[state], mirror.cluster().count(static_cast<PodState>(state)));
  }
  json.end_object().key("refused").begin_object();
  for (const auto& [group, refusal] : mirror.gangs().refusals()) json.member(group, refusal.reason);
  json.end_object();
}

void write_pod(Cluster& cluster, const std::string& uid, JsonWriter& json) {
  const Pod* const pod = cluster.find(uid);
  if (pod == nullptr) throw HttpError(kNotFound, "no pod has the UID " + quote_briefly(uid));
  json.member("name", pod->name).member("state", kPodStateNames[static_cast<int>(pod->state)]);
  if (!pod->gang.empty()) json.member("gang", pod->gang);
  if (!pod->node.empty()) json.member("node", pod->node);
}

/// Names the pods among these jobs, which are in order.
void write_pods_in_the_way(const Cluster& cluster, std::span<const JobId> jobs, JsonWriter& json) {
  std::set<std::string_view> names;
  for (const auto& [uid, pod] : cluster.pods()) {
    if (std::ranges::binary_search(jobs, pod.job)) names.insert(pod.name);
  }
  json.key("pods_in_the_way").begin_array();
  for (const std::string_view name : names) json.value(name);
  json.end_array();
}

HttpReply not_found(const std::string& path) {
  std::vector<std::string_view> paths;
  for (const Service::Route& route : Service::routes()) paths.push_back(route.path);
  return HttpReply::error(kNotFound, unknown_choice("path", path, paths));
}

}  // namespace

std::span<const Service::Route> Service::routes() {
  static constexpr std::string_view kOp[] = {"op"};
  static constexpr std::string_view kId[] = {"id"};
  static constexpr std::string_view kIdOrPod[] = {"id", "pod"};
  static constexpr Route kRoutes[] = {
      {"POST", "/v1/match", &Service::match, kOp},
      {"POST", "/v1/cancel", &Service::cancel, kId},
      {"POST", "/v1/explain", &Service::explain},
      {"GET", "/v1/status", &Service::status, kIdOrPod},
      {"GET", "/v1/stat", &Service::stat},
      {"POST", "/extender/filter", &Service::filter},
      {"POST", "/extender/preempt", &Service::preempt},
      {"GET", "/healthz", &Service::health},
      {"GET", "/readyz", &Service::readiness},
      {"GET", "/metrics", &Service::metrics},
  };
  return kRoutes;
}

HttpReply Service::answer(HttpRequest request) {
  const Stopwatch stopwatch;
  const auto route = std::ranges::find(routes(), request.path, &Route::path);
  HttpReply reply;
  try {
    if (route == routes().end()) {
      reply = not_found(request.path);
    } else if ((request.method == "HEAD" ? "GET" : request.method) != route->method) {
      reply = HttpReply::error(kMethodNotAllowed, fmt::format("use {}", route->method));
      reply.allowed_method = route->method;
    } else {
      check_parameters(request, *route);
      reply = (this->*route->answer)(request);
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
  traffic_.add(route == routes().end() ? "other" : route->path, reply.status, stopwatch.seconds());
  return reply;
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

template <class Write>
HttpReply Service::in_turn(Write write) {
  HttpReply reply;
  JsonWriter json(reply.body);
  const std::lock_guard lock(mutex_);
  write(site(), json.begin_object());
  json.end_object();
  reply.body += '\n';
  return reply;
}

HttpReply Service::match(HttpRequest& request) {
  const Input body = jobspec_in(request);
  const std::string* const name = request.parameter("op");
  const Operation operation = name == nullptr ? Operation::kAllocate : parse_operation(*name);
  return in_turn([&](Site& own, JsonWriter& json) {
    write_result(json, own.match(operation, {body.name, &body}));
  });
}

HttpReply Service::cancel(HttpRequest& request) {
  return in_turn([&](Site& own, JsonWriter& json) {
    write_result(json, own.cancel(job_in(request)));
    if (mirror_ != nullptr) mirror_->cluster().note_room();
  });
}

HttpReply Service::explain(HttpRequest& request) {
  const Input body = jobspec_in(request);
  return in_turn([&](Site& own, JsonWriter& json) {
    const ExplainResult result = own.explain({body.name, &body});
    write_result(json, result);
    if (mirror_ == nullptr) return;
    write_pods_in_the_way(mirror_->cluster(), result.explanation.in_the_way, json);
  });
}

HttpReply Service::status(HttpRequest& request) {
  if (request.parameters.size() > 1) throw Error("give 'id' or 'pod', and not both");
  return in_turn([&](Site& own, JsonWriter& json) {
    // The service shows only the jobs that are booked.
    if (request.parameter("id") != nullptr) {
      const JobResult job = own.job(job_in(request), true);
      if (job.holding.booking != nullptr) return write_result(json, job);
      throw NoSuchJob(fmt::format("nonexistent job {}", job.id));
    }
    if (const std::string* const uid = request.parameter("pod")) {
      return write_pod(mirror().cluster(), *uid, json);
    }
    JobList list = own.jobs();
    std::erase_if(list.jobs, [](const JobInfo& job) { return job.holding.booking == nullptr; });
    write_members(json, list);
    if (mirror_ != nullptr) write_cluster(*mirror_, json);
  });
}

HttpReply Service::stat(HttpRequest& /*request*/) {
  return in_turn([](Site& own, JsonWriter& json) { write_result(json, own.stat()); });
}

HttpReply Service::filter(HttpRequest& request) {
  Gangs& gangs = mirror().gangs();
  const FilterCall call({"request", std::move(request.body)});
  const Warnings unmodelled = call.pod.gang.empty() ? Warnings() : call.unmodelled();
  std::unique_lock lock(mutex_);
  mirror().make_ready();
  const Verdict verdict = gangs.filter(call.pod, call.offered, Clock::now());
  lock.unlock();
  for (const std::string& warning : unmodelled) {
    log_.warn(fmt::format("the gang {}: {}", call.pod.gang, warning));
  }
  if (verdict.evicts_unasked) {
    log_.warn(
        "kube-scheduler has evicted pods without asking, and may do so for gangs that cannot "
        "start: add the line 'preemptVerb: preempt' below 'filterVerb: filter' in its "
        "configuration, and restart it");
  }
  return {call.reply(verdict)};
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
