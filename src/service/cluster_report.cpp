#include "service/cluster_report.hpp"

#include <algorithm>
#include <set>

#include "live/http.hpp"

namespace rq::service {
namespace {

/// In the order of PodState.
constexpr std::string_view kStateNames[] = {"waiting", "nominated", "held",
                                            "steered", "bound",     "succeeded"};

template <class Visit>
void for_each_state(const Cluster& cluster, Visit visit) {
  for (std::size_t state = 0; state < std::size(kStateNames); ++state) {
    visit(kStateNames[state], cluster.count(static_cast<PodState>(state)));
  }
}

}  // namespace

void write_cluster(Mirror& mirror, JsonWriter& json) {
  json.member("nodes", mirror.cluster().machine().size()).key("pods").begin_object();
  for_each_state(mirror.cluster(), [&](auto name, auto count) { json.member(name, count); });
  json.end_object().key("refused").begin_object();
  for (const auto& [group, refusal] : mirror.gangs().refusals()) json.member(group, refusal.reason);
  json.end_object();
}

void write_pod(Cluster& cluster, const std::string& uid, JsonWriter& json) {
  const Pod* const pod = cluster.find(uid);
  if (pod == nullptr) throw HttpError(kNotFound, "no pod has the UID " + quote_briefly(uid));
  json.member("name", pod->name).member("state", kStateNames[static_cast<int>(pod->state)]);
  if (!pod->gang.empty()) json.member("gang", pod->gang);
  if (!pod->node.empty()) json.member("node", pod->node);
}

void write_pods_in_the_way(const Cluster& cluster, std::span<const JobId> jobs, JsonWriter& json) {
  std::set<std::string_view> names;
  for (const auto& [uid, pod] : cluster.pods()) {
    if (std::ranges::binary_search(jobs, pod.job)) names.insert(pod.name);
  }
  json.key("pods_in_the_way").begin_array();
  for (const std::string_view name : names) json.value(name);
  json.end_array();
}

void write_metrics(Site& site, Exposition& out) {
  out.metric("match_seconds", "summary", "The time to match a job, or to plan a pod or a gang.");
  out.summary(site.statistics().placed, Exposition::label("result", "placed"));
  out.summary(site.statistics().failed, Exposition::label("result", "failed"));
  out.metric("bookings", "gauge", "Jobs and pods that hold resources.");
  out.sample(site.engine().ledger().bookings().size());

  const std::vector<TypeUse> uses = use_by_type(site.engine());
  const auto write = [&](Amount TypeUse::*amount) {
    for (const TypeUse& use : uses) {
      out.sample(use.*amount,
                 Exposition::label("type", use.type) + ',' + Exposition::label("unit", use.unit));
    }
  };
  out.metric("resource_used", "gauge", "Units that are booked now.");
  write(&TypeUse::used);
  out.metric("resource_capacity", "gauge", "Units that exist.");
  write(&TypeUse::total);
}

void write_metrics(Mirror& mirror, Exposition& out) {
  out.metric("pods", "gauge", "Pods by state.");
  for_each_state(mirror.cluster(), [&](auto name, auto count) {
    out.sample(count, Exposition::label("state", name));
  });
  out.metric("refused_gangs", "gauge", "Gangs, and pods without one, that wait to be retried.");
  out.sample(mirror.gangs().refusals().size());
}

}  // namespace rq::service
