#include "live/pod.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/pod_groups.hpp"
#include "kube/pods.hpp"
#include "kube/unmodelled.hpp"
#include "live/write.hpp"

namespace rq::service {
namespace {

void read_gang(const kube::Object& pod, PodReport& report) {
  const kube::Field labels = pod.metadata()["labels"];
  std::string_view name = labels[kube::kPodGroupLabel].text();
  if (name.empty()) name = labels[kube::kKueueGroupLabel].text();
  if (name.empty()) return;
  report.gang = fmt::format("{}/{}", pod.name_space(), name);
  const std::int64_t size =
      parse_integer(pod.metadata()["annotations"][kube::kGangSizeAnnotation].text()).value_or(0);
  if (size > 0 && size <= std::numeric_limits<std::int32_t>::max()) report.gang_size = size;
}

std::int64_t digits_of(std::string_view timestamp) {
  std::string digits;
  std::ranges::copy_if(timestamp, std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  return parse_integer(digits).value_or(0);
}

/// A line of a watch means nothing to whoever reads a pod's condition.
std::string without_place(const std::string& text) { return text.substr(text.find(": ") + 2); }

/// The first rule of the pod that we cannot judge or carry out, or "".
std::string doubt_about(const kube::Field& object, PodReport& report) {
  Warnings doubts;
  kube::note_unmodelled_in_pod(object["metadata"], object["spec"], report.warnings, doubts);
  for (std::string& warning : report.warnings) warning = "in a pod, " + without_place(warning);
  kube::doubt_unmodelled(object["metadata"]["annotations"]["scheduling.k8s.io/group-name"],
                         "a PodGroup of Volcano's", doubts);
  const kube::Pod& facts = report.facts;
  if (!facts.fault.empty()) {
    return "its spec is beyond what is modelled: " + without_place(facts.fault);
  }
  if (!facts.volumes.empty()) {
    return fmt::format("it claims the volume {}, and claims of volumes are not carried out",
                       facts.volumes.front().claim);
  }
  if (!facts.devices.empty()) {
    return fmt::format("it claims devices by {}, and claims of devices are not carried out",
                       facts.devices.front().name);
  }
  return doubts.empty() ? "" : without_place(doubts.front());
}

}  // namespace

std::string PodShape::key() const {
  std::string key;
  for (const std::string* const text : {&level, &doubt, &bound_with}) append_to_key(key, *text);
  return key + key_of_needs();
}

std::string PodShape::key_of_needs() const {
  std::string key;
  for (const kube::Units& units : request) {
    key += fmt::format("{}:{}={},", units.type.size(), units.type, units.amount);
  }
  return rules ? key + rules->key() : key;
}

std::string read_uid(const kube::Field& object) {
  const kube::Field uid = object.required("metadata").required("uid");
  if (uid.text().empty()) uid->fail("'uid' is empty");
  return std::string(uid.text());
}

PodReport read_pod(const kube::Field& object) {
  const kube::Object pod{"", "Pod", object};
  PodReport report{read_uid(object), pod.full_name()};
  read_gang(pod, report);
  report.created = digits_of(pod.metadata()["creationTimestamp"].text());

  const kube::Field spec = object.required("spec");
  const kube::Field status = object["status"];
  const std::string_view phase = status["phase"].text();
  const bool is_leaving = static_cast<bool>(pod.metadata()["deletionTimestamp"]);
  report.is_present = !is_leaving && !spec["schedulingGates"].has_content();
  if (phase == "Succeeded" && !report.gang.empty()) {
    report.state = PodState::kSucceeded;
    return report;
  }
  report.node = spec["nodeName"].text();
  if (phase == "Succeeded" || phase == "Failed" || (is_leaving && report.node.empty())) {
    report.state = PodState::kGone;
    return report;
  }

  report.facts = kube::read_found_pod(object);
  report.shape.request = kube::to_units(report.facts.request);
  report.shape.level = kube::required_topology_of(object).text();
  if (!report.node.empty()) {
    report.state = PodState::kBound;
    report.shape.bound_with = pod.metadata()["annotations"][kBoundWithAnnotation].text();
    return report;
  }
  report.shape.rules = report.facts.rules.filter();
  report.shape.doubt = doubt_about(object, report);
  report.scheduler = spec["schedulerName"].text("default-scheduler");
  report.version = pod.metadata()["resourceVersion"].text();
  report.node = status["nominatedNodeName"].text();
  const kube::Field condition = kube::condition_of(status, "PodScheduled");
  report.condition = {std::string(condition["reason"].text()),
                      std::string(condition["message"].text()), report.node};
  if (!report.node.empty()) report.state = PodState::kNominated;
  return report;
}

}  // namespace rq::service
