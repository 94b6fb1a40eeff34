#include "report/explain_json.hpp"

namespace rq {
namespace {

void write_census(JsonWriter& json, Amount fitting, const std::vector<Explanation::Cause>& causes) {
  json.member("fitting_nodes", fitting).key("causes").begin_array();
  for (const Explanation::Cause& cause : causes) {
    json.begin_object().member("nodes", cause.nodes).member("cause", cause.text).end_object();
  }
  json.end_array();
}

}  // namespace

void write_members(JsonWriter& json, const Explanation& explanation) {
  constexpr std::string_view kVerdicts[] = {"now", "later", "blocked", "never", "unknown"};
  json.member("fits", kVerdicts[static_cast<int>(explanation.verdict)]);
  if (explanation.verdict == Explanation::Verdict::kNow ||
      explanation.verdict == Explanation::Verdict::kLater) {
    json.member("start", explanation.start);
  }
  json.key("in_the_way").begin_array();
  for (const JobId id : explanation.in_the_way) json.value(id);
  json.end_array();
  if (!explanation.reason.empty()) json.member("reason", explanation.reason);
  if (const std::optional<Explanation::Level>& level = explanation.level) {
    json.key("level").begin_object().member("type", level->type).member("unit", level->unit);
    json.member("scope", level->scope).member("needed", level->needed).member("most", level->most);
    json.end_object();
  }
  json.member("nodes", explanation.nodes);
  write_census(json, explanation.fitting_nodes, explanation.causes);
  if (explanation.pod_sets.empty()) return;
  json.key("pods").begin_array();
  for (const Explanation::PodSet& pods : explanation.pod_sets) {
    json.begin_object().member("name", pods.name).member("least", pods.least);
    json.member("most", pods.most).member("requests", pods.requests).member("room", pods.room);
    write_census(json, pods.fitting_nodes, pods.causes);
    json.end_object();
  }
  json.end_array();
}

}  // namespace rq
