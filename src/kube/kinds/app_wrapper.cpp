// The pods of an AppWrapper, as it is today and as MCAD had it: all those of the objects that it
// wraps, as one gang.
#include "base/split.hpp"
#include "kube/unmodelled.hpp"
#include "kube/workloads.hpp"

namespace rq::kube {
namespace {

/// Its paths are like "template.spec.groups[0].template".
Field follow(const Field& component, const Field& path) {
  Field at = component;
  for (const std::string_view step : split(path.text(), ".[]")) {
    const std::int64_t index = parse_integer(step).value_or(-1);
    const bool is_item = at && at->is_list() && index >= 0 && index < std::ssize(at->items());
    at = is_item ? Field(at->items()[index]) : at[step];
  }
  if (!at) path->fail("this path leads to no pod template");
  return at;
}

void add_component(const Field& component, const Field& root, WorkloadReader& reader) {
  if (!root) return;
  const Object wrapped{group_of(root["apiVersion"].text()), root.required("kind").text(), root};
  if (reader.read_wrapped(wrapped)) return;
  component["podSets"].for_each_item([&](const Field& set) {
    reader.add(follow(component, set.required("path")), set["replicas"].count(1));
  });
  if (component["podSets"].has_content() || !may_make_pods(wrapped)) return;
  doubt_unknown_kind(wrapped, reader.doubts);
}

}  // namespace

void read_app_wrapper(const Field& spec, WorkloadReader& reader) {
  spec["components"].for_each_item(
      [&](const Field& item) { add_component(item, item["template"], reader); });
  spec["resources"]["GenericItems"].for_each_item(
      [&](const Field& item) { add_component(item, item["generictemplate"], reader); });
  for (PodSet& pods : reader.workload.sets) {
    pods.least = pods.most;
    pods.own_quorum.reset();
  }
  reader.workload.is_plain_pod = reader.workload.runs_in_waves = false;
}

}  // namespace rq::kube
