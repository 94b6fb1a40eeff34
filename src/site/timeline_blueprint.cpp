#include "site/timeline_blueprint.hpp"

#include <algorithm>

#include "flux/jobspec.hpp"
#include "kube/manifest.hpp"
#include "kube/pod_set.hpp"

namespace rq {
namespace {

JobPattern add_pattern(BlueprintReader& reader, std::string label, Request request,
                       const Request& whole) {
  JobDemand demand;
  Amount tasks = 0;
  for (const Entry& set : slots_among(request.resources)) {
    const Amount pods = set.count.min();
    const auto total = [&](std::string_view resource) {
      const kube::Quantity* const one = kube::pod_tag(set.tag).pod->request.find(resource);
      return one == nullptr ? kube::Quantity() : one->times(pods);
    };
    tasks += pods;
    demand.millicores = saturating_add(demand.millicores, total("cpu").thousandths());
    demand.memory_mib += divide_rounding_up(total("memory").whole(), 1 << 20);
    demand.milligpus = saturating_add(demand.milligpus, total("nvidia.com/gpu").thousandths());
  }
  request.source = whole.source;
  request.doubts = whole.doubts;
  request.may_preempt = whole.may_preempt;
  request.duration = 0;
  reader.trace.demands.push_back(std::move(demand));
  reader.script.tasks.push_back(tasks);
  reader.script.requests.push_back(std::move(request));

  auto queue = std::ranges::find(reader.trace.queues, whole.queue);
  if (queue == reader.trace.queues.end()) queue = reader.trace.queues.insert(queue, whole.queue);
  const Amount priority = parse_integer(whole.priority).value_or(0);
  return {std::move(label), static_cast<std::uint32_t>(reader.trace.demands.size() - 1),
          static_cast<std::uint32_t>(queue - reader.trace.queues.begin()),
          static_cast<std::int32_t>(std::clamp<Amount>(priority, INT32_MIN, INT32_MAX)),
          whole.duration > 0 ? whole.duration : kHorizon};
}

void add_workload(BlueprintReader& reader, const kube::WorkloadRequest& workload, bool is_gang,
                  Blueprint& blueprint) {
  const Request whole = for_a_queue(workload.request);
  // Pods that must share a domain start all together, and no others can follow them there.
  const bool is_confined = !whole.resources.front().on_one_node;
  Request gang = whole;
  slots_among(gang.resources).clear();
  for (const Entry& set : slots_among(whole.resources)) {
    const kube::PodTag& tag = kube::pod_tag(set.tag);
    PodPattern pods{
        add_pattern(reader, set.label, kube::request_like(tag, tag.catalog, reader.graph), whole)};
    pods.initial = set.is_dormant ? 0 : set.count.max();
    if (is_gang && !set.is_optional) pods.in_gang = set.count.min();
    if (is_confined) pods.in_gang = pods.initial;
    pods.range = is_confined ? Count(std::max<Amount>(pods.initial, 1)) : set.resize_range;
    pods.least = std::max(pods.in_gang, pods.range && !set.is_optional ? pods.range->min() : 0);
    if (pods.in_gang > 0) {
      Entry& member =
          (is_confined ? gang.resources.front().with : gang.resources).emplace_back(set);
      member.count = Count(pods.in_gang);
      member.is_optional = false;
    }
    if (!is_confined || pods.in_gang > 0) blueprint.sets.push_back(std::move(pods));
  }
  if (gang.resources.empty()) return;
  blueprint.gangs.push_back(add_pattern(reader, workload.name, itemized(std::move(gang)), whole));
}

}  // namespace

Blueprint BlueprintReader::read(const std::string& path, Value name, std::optional<bool> is_gang) {
  const Document document = Document::parse(
      name.parsed_by([&](std::string_view) { return read_input(path, kMaxJobspecBytes); }),
      kMaxJobspecValues);
  if (!kube::has_objects(document)) name.fail(path + " holds no Kubernetes object");
  const bool has_gangs = std::ranges::any_of(kube::objects_in(document), [](const auto& object) {
    return object.kind == "PodGroup" || object.group == "batch.volcano.sh";
  });
  Blueprint blueprint;
  for (const kube::WorkloadRequest& workload :
       kube::read_each_workload({&document, 1}, catalog, graph, trace.warnings)) {
    if (workload.kind == "DaemonSet") {
      name.fail("a timeline cannot apply a DaemonSet; load its pods with --pods");
    }
    for (const std::string& warning : workload.request.warnings) {
      // A node group may have what no node does; if none has, the pods are refused.
      if (warning.find(": no node has ") == std::string::npos) trace.warnings.push_back(warning);
    }
    if (!workload.request.doubts.empty()) throw Error(workload.request.doubts.front());
    if (workload.request.resources.empty()) continue;
    add_workload(*this, workload, is_gang.value_or(has_gangs || !workload.request.queue.empty()),
                 blueprint);
  }
  if (blueprint.sets.empty()) name.fail(path + " makes no pods");
  return blueprint;
}

}  // namespace rq
