#include "kube/policies.hpp"

#include <algorithm>

namespace rq::kube {
namespace {

std::string read_scope(const Field& name) {
  return std::string(
      name.choice({"Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass",
                   "CrossNamespacePodAffinity", "VolumeAttributesClass"}));
}

std::optional<DisruptionBudget::Share> read_share(const Field& field) {
  if (!field) return std::nullopt;
  const std::string_view text = field.text();
  if (!text.ends_with('%')) return {{field.count(0), false}};
  const std::int64_t percent = parse_integer(text.substr(0, text.size() - 1)).value_or(-1);
  if (percent < 0 || percent > 100) field->fail_expecting("a count, or from 0% to 100%");
  return {{percent, true}};
}

}  // namespace

ResourceQuota ResourceQuota::read(const Object& object) {
  const Field spec = object.spec();
  ResourceQuota quota{ResourceList::read(spec["hard"]), std::nullopt, {}};
  if (const Field used = object.root["status"]["used"]) quota.used = ResourceList::read(used);
  spec["scopes"].for_each_item([&](const Field& name) {
    quota.scopes.push_back({read_scope(name), Requirement::Test::kExists});
  });
  spec["scopeSelector"]["matchExpressions"].for_each_item([&](const Field& item) {
    const Field test = item.required("operator");
    test.choice({"In", "NotIn", "Exists", "DoesNotExist"});
    quota.scopes.push_back(
        {read_scope(item.required("scopeName")), read_operator(test), item["values"].words()});
    std::ranges::sort(quota.scopes.back().values);
  });
  return quota;
}

DisruptionBudget DisruptionBudget::read(const Object& object) {
  const Field spec = object.spec();
  DisruptionBudget budget{Selector::read(spec["selector"]), read_share(spec["minAvailable"]),
                          read_share(spec["maxUnavailable"])};
  budget.lets_unhealthy_go = spec["unhealthyPodEvictionPolicy"].choice(
                                 {"IfHealthyBudget", "AlwaysAllow"}) == "AlwaysAllow";
  const Field status = object.root["status"];
  // `kubectl create --dry-run` writes a status of zeros, which no controller has seen.
  const bool is_blank = status["expectedPods"].count(1) == 0 && !status["observedGeneration"];
  if (const Field allowed = status["disruptionsAllowed"]; allowed && !is_blank) {
    const Amount missing = status["currentHealthy"].count(0) - status["desiredHealthy"].count(0);
    budget.spare = allowed.count(0) > 0 ? allowed.count(0) : std::min<Amount>(missing, 0);
  }
  return budget;
}

}  // namespace rq::kube
