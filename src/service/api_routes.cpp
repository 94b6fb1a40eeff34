// The JSON API. Each route reads its parameters, calls the site and writes the result.
#include "service/service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.hpp"
#include "report/answers.hpp"
#include "service/keep.hpp"

namespace rq::service {
namespace {

Input jobspec_in(HttpRequest& request) {
  return decode_input("request", std::move(request.body), kMaxJobspecBytes);
}

std::optional<std::string> optional_in(const HttpRequest& request, const std::string& name) {
  const std::string* const text = request.parameter(name);
  return text == nullptr ? std::nullopt : std::optional(*text);
}

const std::string& required_in(const HttpRequest& request, const std::string& name) {
  if (const std::string* const text = request.parameter(name)) return *text;
  throw Error(fmt::format("the parameter '{}' is missing", name));
}

std::int64_t number_in(const HttpRequest& request, const std::string& name) {
  const std::string& text = required_in(request, name);
  if (const std::optional<std::int64_t> number = parse_integer(text)) return *number;
  throw Error(fmt::format("'{}' must be a whole number, not {}", name, quote_briefly(text)));
}

bool books(Operation operation) { return operation < Operation::kSatisfiability; }

JobId job_in(const HttpRequest& request) { return number_in(request, "id"); }

/// 0 if it is absent.
Time seconds_in(const HttpRequest& request, const std::string& name) {
  const std::string* const text = request.parameter(name);
  if (text == nullptr) return 0;
  const Time seconds = parse_duration(*text);
  if (seconds == 0) throw Error(fmt::format("'{}' must be at least a second", name));
  return seconds;
}

/// Whether it has the first.
bool has_first_of(const HttpRequest& request, const std::string& one, const std::string& other) {
  const bool has_one = request.parameters.contains(one);
  if (has_one == request.parameters.contains(other)) {
    throw Error(fmt::format("give either '{}' or '{}'", one, other));
  }
  return has_one;
}

QueueChoice queue_choice_in(const HttpRequest& request) {
  return {optional_in(request, "queue"), optional_in(request, "priority"),
          optional_in(request, "user").value_or(""), optional_in(request, "account").value_or("")};
}

void write_cluster(Mirror& mirror, JsonWriter& json) {
  json.member("nodes", mirror.cluster().machine().size()).key("pods").begin_object();
  for (std::size_t state = 0; state < kPodStateNames.size(); ++state) {
    json.member(kPodStateNames[state], mirror.cluster().count(static_cast<PodState>(state)));
  }
  json.end_object().key("refused").begin_object();
  for (const auto& [group, reason] : mirror.placer().reasons()) json.member(group, reason);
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

}  // namespace

Operation Service::allowed_operation(const HttpRequest& request) {
  const Operation operation = parse_operation(optional_in(request, "op").value_or("allocate"));
  if (books(operation)) check_may_change(request);
  return operation;
}

HttpReply Service::match(HttpRequest& request) {
  const Input body = jobspec_in(request);
  const Operation operation = allowed_operation(request);
  const std::chrono::seconds time_to_live(seconds_in(request, "ttl"));
  if (time_to_live.count() > 0 && !books(operation)) {
    throw Error("'ttl' is for an operation that books");
  }
  return in_turn([&](Site& own, JsonWriter& json) {
    const MatchResult result = own.match(operation, {body.name, &body});
    if (result.answer.is_booked && time_to_live.count() > 0) {
      expiries_[result.answer.id] = Clock::now() + time_to_live;
    }
    write_result(json, result);
  });
}

HttpReply Service::renew(HttpRequest& request) {
  required_in(request, "ttl");
  const Time seconds = seconds_in(request, "ttl");
  return in_turn([&](Site& own, JsonWriter& json) {
    const JobResult job = own.job(job_in(request), false);
    if (job.job->has_ended) throw NoSuchJob(fmt::format("nonexistent job {}", job.id));
    expiries_[job.id] = Clock::now() + std::chrono::seconds(seconds);
    json.member("id", job.id).member("ttl", seconds);
  });
}

HttpReply Service::cancel(HttpRequest& request) {
  return in_turn([&](Site& own, JsonWriter& json) {
    write_result(json, own.cancel(job_in(request)));
    expiries_.erase(job_in(request));
    if (mirror_ != nullptr) mirror_->cluster().note_room();
  });
}

void Service::expire(Clock::time_point now) {
  const std::lock_guard in_order(keeping_mutex_);
  const std::lock_guard lock(mutex_);
  if (expiries_.empty() || (mirror_ != nullptr && !mirror_->is_ready())) return;
  std::erase_if(expiries_, [&](const auto& expiry) {
    if (expiry.second > now) return false;
    try {
      if (keep_ != nullptr) {
        keep_->append({"POST", "/v1/cancel", {{"id", std::to_string(expiry.first)}}});
      }
    } catch (const Error& error) {
      log_.warn(error.what());
      return false;
    }
    try {
      site().cancel(expiry.first);
      if (mirror_ != nullptr) mirror_->cluster().note_room();
      log_.inform(fmt::format("Job {} has expired", expiry.first));
    } catch (const Error&) {
      // It has ended by the clock, or with its node.
    }
    return true;
  });
}

HttpReply Service::candidates(HttpRequest& request) {
  const Input body = jobspec_in(request);
  return in_turn([&](Site& own, JsonWriter& json) {
    write_result(json, own.candidates({body.name, &body}, queue_choice_in(request)));
  });
}

HttpReply Service::check(HttpRequest& request) {
  const Input body = jobspec_in(request);
  return in_turn([&](Site& own, JsonWriter& json) {
    const CheckResult result = own.check(body);
    json.key("workloads").begin_array();
    for (std::size_t i = 0; i < result.workloads.size(); ++i) {
      write_members(json.begin_object(), result.workloads[i], *result.jobs);
      if (const std::optional<Growth>& growth = result.growths[i]) write_growth(json, *growth);
      json.end_object();
    }
    write_notes(json.end_array(), result);
  });
}

HttpReply Service::drain(HttpRequest& request) {
  return on_loaded_machine([&](Site& own, JsonWriter& json) {
    if (has_first_of(request, "each", "nodes")) {
      return write_result(json, own.drain_each(required_in(request, "each")));
    }
    const std::vector<std::string_view> names = split(required_in(request, "nodes"), ",");
    if (names.empty()) throw Error("'nodes' names none");
    write_result(json, own.drain(std::vector<std::string>(names.begin(), names.end())));
  });
}

HttpReply Service::pending(HttpRequest& /*request*/) {
  return on_loaded_machine([](Site& own, JsonWriter& json) { write_result(json, own.pending()); });
}

HttpReply Service::find(HttpRequest& request) {
  return in_turn([&](Site& own, JsonWriter& json) {
    write_result(json, own.find(required_in(request, "expression")));
  });
}

HttpReply Service::submit(HttpRequest& request) {
  const Input body = jobspec_in(request);
  const Time runtime = seconds_in(request, "runtime");
  return on_loaded_machine([&](Site& own, JsonWriter& json) {
    write_result(json, own.submit({body.name, &body}, queue_choice_in(request), runtime));
  });
}

HttpReply Service::resize(HttpRequest& request) {
  const bool is_relative = has_first_of(request, "by", "count");
  const Amount count = number_in(request, is_relative ? "by" : "count");
  if (count < 0 && !is_relative) throw Error("'count' must not be negative");
  const std::string label = optional_in(request, "slot").value_or("");
  return on_loaded_machine([&](Site& own, JsonWriter& json) {
    write_result(json, own.resize(job_in(request), count, is_relative, label));
  });
}

HttpReply Service::queue(HttpRequest& request) {
  std::vector<JobId> ids;
  if (request.parameters.contains("id")) ids.push_back(job_in(request));
  return on_loaded_machine(
      [&](Site& own, JsonWriter& json) { write_result(json, own.queue(ids)); });
}

HttpReply Service::quota(HttpRequest& /*request*/) {
  return on_loaded_machine([](Site& own, JsonWriter& json) { write_result(json, own.quota()); });
}

HttpReply Service::advance(HttpRequest& request) {
  const std::string& text = required_in(request, "by");
  const auto duration = text == "idle" ? std::nullopt : std::optional(parse_duration(text));
  return on_loaded_machine([&](Site& own, JsonWriter& json) {
    write_result(json, own.advance(duration, is_interrupted_));
  });
}

HttpReply Service::explain(HttpRequest& request) {
  const Input body = jobspec_in(request);
  return in_turn([&](Site& own, JsonWriter& json) {
    const ExplainResult result = own.explain({body.name, &body}, queue_choice_in(request));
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

}  // namespace rq::service
