#include "state/cluster.hpp"

#include <algorithm>

namespace rq::saved {

ClusterWriter::ClusterWriter(const kube::Catalog& catalog) {
  for (const auto& [name_space, pods] : catalog.found_pods) {
    for (const auto& [pod, found] : pods) {
      cluster_.found.emplace_back(add(pod), found.bound, found.unbound);
    }
  }
  cluster_.listed.assign(catalog.listed.begin(), catalog.listed.end());
  cluster_.forbidden.assign(catalog.forbidden.begin(), catalog.forbidden.end());
}

Index ClusterWriter::add(const kube::PodPtr& pod) {
  const auto [known, is_new] = indexes_.try_emplace(pod.get(), cluster_.pods.size());
  if (is_new) cluster_.pods.push_back(*pod);
  return known->second;
}

std::optional<Index> ClusterWriter::add(const TagPtr& tag) {
  if (!tag) return std::nullopt;
  const auto [known, is_new] = indexes_.try_emplace(tag.get(), cluster_.tasks.size());
  const Index index = known->second;
  if (!is_new) return index;
  const kube::PodTag& pod = kube::pod_tag(tag);
  const auto* const found = dynamic_cast<const kube::FoundPod*>(&pod);
  cluster_.tasks.push_back({add(pod.pod), pod.catalog != nullptr, pod.origin, pod.own_quorum,
                            pod.name, pod.started, pod.takings, found == nullptr ? "" : found->node,
                            found != nullptr && found->is_nominated});
  return index;
}

ClusterReader::ClusterReader(Cluster cluster) : cluster_(std::move(cluster)) {
  for (kube::Pod& pod : cluster_.pods) {
    for (auto* const terms : {&pod.affinity, &pod.anti_affinity}) {
      for (kube::AffinityTerm& term : *terms) term.make_key();
    }
    pods_.push_back(std::make_shared<const kube::Pod>(std::move(pod)));
  }
}

void ClusterReader::begin(kube::Catalog& catalog) const {
  constexpr Amount kMostPods = Amount{1} << 31;
  for (const auto& [index, bound, unbound] : cluster_.found) {
    expect(std::min(bound, unbound) >= 0 && std::max(bound, unbound) < kMostPods,
           "a count of pods is out of range");
    const kube::PodPtr& pod = item_at(pods_, index);
    catalog.found_pods[pod->name_space][pod] = {bound, unbound};
  }
  catalog.listed.insert(cluster_.listed.begin(), cluster_.listed.end());
  catalog.forbidden.insert(cluster_.forbidden.begin(), cluster_.forbidden.end());
}

void ClusterReader::make_tasks(const kube::CatalogPtr& catalog) {
  for (Task& task : cluster_.tasks) {
    auto tag = std::make_shared<kube::FoundPod>();
    tag->pod = item_at(pods_, task.pod);
    if (task.is_declared) tag->catalog = catalog;
    tag->origin = std::move(task.origin);
    tag->own_quorum = task.own_quorum;
    tag->name = std::move(task.name);
    tag->started = std::move(task.started);
    tag->takings = std::move(task.takings);
    tag->node = std::move(task.node);
    tag->is_nominated = task.is_nominated;
    tasks_.push_back(std::move(tag));
  }
}

std::vector<std::shared_ptr<const kube::FoundPod>> ClusterReader::pending() const {
  std::vector<std::shared_ptr<const kube::FoundPod>> pods;
  pods.reserve(cluster_.pending.size());
  for (const Index index : cluster_.pending) pods.push_back(item_at(tasks_, index));
  return pods;
}

Source objects_of(const kube::Catalog& catalog, std::size_t first) {
  Source source{Source::Role::kObjects, {}};
  int line = 0;
  for (const auto& object : std::span(catalog.given).subspan(first)) {
    const kube::Origin& origin = object->origin;
    if (source.files.empty() || source.files.back().first != origin.file || origin.line < line) {
      source.files.emplace_back(origin.file, R"({"apiVersion": "v1", "kind": "List", "items": [)");
      line = 1;
    } else {
      source.files.back().second += ',';
    }
    source.files.back().second.append(std::max(origin.line - line, 0), '\n') += object->json;
    line = std::max(line, origin.line);
  }
  for (auto& [name, text] : source.files) text += "]}";
  return source;
}

}  // namespace rq::saved
