#include "live/pod.hpp"

#include <fmt/core.h>

#include "kube/pod_groups.hpp"
#include "kube/pods.hpp"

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

}  // namespace

std::string PodShape::key() const {
  std::string key = fmt::format("{}:{}", level.size(), level);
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
    return report;
  }
  report.shape.rules = kube::NodeRules::read(spec).filter();
  const std::string_view message = kube::condition_of(status, "PodScheduled")["message"].text();
  report.was_refused = message.find(kRefusalMark) != std::string_view::npos;
  report.node = status["nominatedNodeName"].text();
  if (!report.node.empty()) report.state = PodState::kNominated;
  return report;
}

}  // namespace rq::service
