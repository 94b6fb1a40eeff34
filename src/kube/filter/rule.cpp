#include "kube/filter/rule.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rq::kube {
namespace {

class RefusesAll final : public RuleOf<RefusesAll> {
 public:
  explicit RefusesAll(std::string reason) : reason_(std::move(reason)) {}

  bool admits(NodeId /*node*/) const override { return false; }
  std::string reason(NodeId /*node*/) const override { return reason_; }

 private:
  std::string reason_;
};

class Separation final : public RuleOf<Separation> {
 public:
  Separation(const Tally& tally, std::string reason) : tally_(tally), reason_(std::move(reason)) {}

  bool admits(NodeId node) const override { return tally_.at(node) == 0; }
  std::string reason(NodeId /*node*/) const override { return reason_; }

 private:
  const Tally& tally_;
  std::string reason_;
};

constexpr void (*kPreparations[])(Scene&) = {
    prepare_resource_quota, prepare_daemon_set, prepare_host_ports,    prepare_topology_spread,
    prepare_pod_affinity,   prepare_volumes,    prepare_attach_limits, prepare_devices};

}  // namespace

void Scene::refuse(std::string reason) {
  rules.push_back(std::make_unique<RefusesAll>(std::move(reason)));
}

void Scene::keep_from(const Tally& tally, std::string reason) {
  if (tally.total > 0) rules.push_back(std::make_unique<Separation>(tally, std::move(reason)));
}

void Scene::doubt(std::string_view cause) {
  std::string text = fmt::format("{}{}", tag.origin, cause);
  if (std::ranges::count(doubts, text) == 0) doubts.push_back(std::move(text));
}

void Scene::miss(std::string_view kind, std::string_view name) {
  if (catalog.listed.contains(kind)) {
    return refuse(fmt::format("ruled out, since there is no {} {}", kind, name));
  }
  doubt(catalog.not_loaded(kind, name));
}

void Scene::depend_on(std::string_view kind) {
  if (catalog.forbidden.contains(kind)) doubt(catalog.may_bear(kind));
}

const Rule* Scene::refuser_of(NodeId node) const {
  const auto found = std::ranges::find_if(rules, [&](auto& rule) { return !rule->admits(node); });
  return found == rules.end() ? nullptr : found->get();
}

bool has_rules(const PodTag& tag) {
  const Pod& pod = *tag.pod;
  return pod.has_own_rules() || !pod.daemon_set.empty() || !pod.fault.empty() ||
         (!pod.exists && tag.catalog->quotas.contains(pod.name_space));
}

void prepare_rules(Scene& scene) {
  if (!scene.pod.fault.empty()) {
    scene.doubt("its spec is beyond what is modelled: " + scene.pod.fault);
  }
  for (const auto prepare : kPreparations) prepare(scene);
}

}  // namespace rq::kube
