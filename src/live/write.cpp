#include "live/write.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/split.hpp"

namespace rq::service {
namespace {

constexpr std::string_view kRetryAnnotation = "resource-query/retry";
/// A plain merge patch would replace all of a pod's conditions.
constexpr std::string_view kStrategicPatch = "application/strategic-merge-patch+json";
/// The API server refuses a longer one.
constexpr std::size_t kLongestNote = 1024;

void write_binding(const Write& write, std::string_view pod, JsonWriter& json) {
  json.member("apiVersion", "v1").member("kind", "Binding");
  json.key("target").begin_object().member("kind", "Node").member("name", write.node).end_object();
  json.key("metadata").begin_object().member("name", pod).member("uid", write.uid);
  // The API server copies these to the pod.
  if (!write.text.empty()) {
    json.key("annotations").begin_object().member(kBoundWithAnnotation, write.text).end_object();
  }
  json.end_object();
}

void write_condition(const Write& write, JsonWriter& json) {
  const bool refuses = write.kind == Write::kRefuse;
  json.key("metadata").begin_object().member("uid", write.uid);
  if (refuses) json.member("resourceVersion", write.version);
  json.end_object().key("status").begin_object();
  if (refuses) json.member("nominatedNodeName", write.node);
  json.key("conditions").begin_array().begin_object();
  json.member("type", refuses ? "PodScheduled" : "DisruptionTarget");
  json.member("status", refuses ? "False" : "True");
  json.member("reason", write.reason).member("message", write.text);
  if (write.is_first || !refuses) json.member("lastTransitionTime", timestamp_now());
  json.end_object().end_array().end_object();
}

void write_event(const Write& write, std::string_view name_space, std::string_view pod,
                 std::string_view instance, JsonWriter& json) {
  const bool is_failure = write.reason == "FailedScheduling";
  json.key("metadata").begin_object().member("generateName", fmt::format("{}-", pod)).end_object();
  json.member("eventTime", timestamp_now()).member("type", is_failure ? "Warning" : "Normal");
  json.member("reportingController", "resource-query").member("reportingInstance", instance);
  json.member("action", "Scheduling").member("reason", write.reason);
  json.member("note", cut_to_bytes(write.text, kLongestNote));
  json.key("regarding").begin_object().member("apiVersion", "v1").member("kind", "Pod");
  json.member("namespace", name_space).member("name", pod).member("uid", write.uid).end_object();
}

}  // namespace

ApiCall Write::call(std::string_view instance) const {
  std::string_view pod = name;
  const std::string_view name_space = take_until(pod, '/');
  ApiCall made{fmt::format("/api/v1/namespaces/{}/pods/{}", percent_encoded(name_space),
                           percent_encoded(pod))};
  std::string body;
  JsonWriter json(body);
  json.begin_object();
  switch (kind) {
    case kRead:
      return made;
    case kRetry:
      made = {made.target, "PATCH", "", kMergePatch};
      json.key("metadata").begin_object().key("annotations").begin_object();
      json.member(kRetryAnnotation, timestamp_now()).end_object().end_object();
      break;
    case kBind:
      made = {made.target + "/binding", "POST"};
      write_binding(*this, pod, json);
      break;
    case kRefuse:
    case kCondemn:
      made = {made.target + "/status", "PATCH", "", kStrategicPatch};
      write_condition(*this, json);
      break;
    case kDelete:
      made.method = "DELETE";
      json.key("preconditions").begin_object().member("uid", uid).end_object();
      break;
    case kEvent:
      made = {
          fmt::format("/apis/events.k8s.io/v1/namespaces/{}/events", percent_encoded(name_space)),
          "POST"};
      write_event(*this, name_space, pod, instance, json);
      break;
  }
  json.end_object();
  made.body = std::move(body);
  return made;
}

std::string Write::summary() const {
  switch (kind) {
    case kRetry:
      return fmt::format("have {} tried again", name);
    case kBind:
      return fmt::format("bind {} to {}", name, node);
    case kRead:
      return fmt::format("read {}", name);
    case kRefuse:
      return fmt::format("mark {} as pending ({})", name, text);
    case kCondemn:
      return fmt::format("mark {} as a disruption target", name);
    case kDelete:
      return fmt::format("delete {} ({})", name, text);
    case kEvent:
      break;
  }
  return "record an event";
}

}  // namespace rq::service
