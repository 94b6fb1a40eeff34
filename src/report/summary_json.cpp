#include "report/summary_json.hpp"

#include <cmath>

namespace rq {
namespace {

void write_metrics(JsonWriter& json, const Metrics& metrics) {
  for (const Figure& figure : metrics.figures) {
    if (figure.unit == Figure::Unit::kCount && figure.value) {
      json.member(figure.key, std::llround(*figure.value));
    } else {
      json.member(figure.key, figure.value);
    }
  }
  if (metrics.causes.empty()) return;
  json.key("causes").begin_object();
  for (const CauseTotal& cause : metrics.causes) {
    json.key(cause.key).begin_object().member("seconds", cause.seconds);
    json.member("jobs", cause.jobs).end_object();
  }
  json.end_object();
}

void write_metrics_list(JsonWriter& json, std::span<const Metrics> groups) {
  json.begin_array();
  for (const Metrics& group : groups) {
    write_metrics(json.begin_object().member("name", group.name), group);
    json.end_object();
  }
  json.end_array();
}

}  // namespace

void write_json_members(JsonWriter& json, const Summary& summary) {
  write_metrics(json.key("overall").begin_object(), summary.overall);
  write_metrics_list(json.end_object().key("queues"), summary.queues);
}

void write_json_breakdowns(JsonWriter& json, const Summary& summary) {
  if (summary.breakdowns.empty()) return;
  json.key("by").begin_object();
  for (const Breakdown& one : summary.breakdowns) write_metrics_list(json.key(one.by), one.groups);
  json.end_object();
}

}  // namespace rq
