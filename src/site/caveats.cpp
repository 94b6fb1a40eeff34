#include "site/caveats.hpp"

#include <fmt/core.h>

#include "site/kube_pods.hpp"

namespace rq {

Warnings caveats_of(const Engine& engine) {
  Warnings warnings;
  for (const FilterRule& rule : engine.filter_rules()) {
    for (const TypeId type : {rule.high.value_or(kCluster), rule.low}) {
      if (type <= kStorageNode || engine.ledger().filters().total(type) > 0) continue;
      warnings.push_back(
          fmt::format("--prune-filters: the machine has no '{}'", engine.graph().type_name(type)));
    }
  }
  return warnings;
}

Warnings caveats_of(const Engine& engine, const Query& query, const Placement& placement) {
  const Amount wanted = kube::pods_wanted(query.request());
  if (wanted < 2 || !kube::is_cluster(engine.graph())) return {};
  const Amount placed = kube::pods_placed(engine, placement);
  if (placed == wanted) return {};
  return {fmt::format("{}: there is room for {} of its {} pods, which is enough for it to start",
                      query.request().source, placed, wanted)};
}

Warnings caveats_of(Engine& engine, const Query& query, const Explanation& explanation) {
  if (explanation.pod_sets.empty() || explanation.verdict == Explanation::Verdict::kNever) {
    return {};
  }
  const Request& request = query.request();
  if (explanation.verdict == Explanation::Verdict::kNow) {
    const auto placement = engine.place(query, Window::from(engine.now(), request.duration));
    return placement ? caveats_of(engine, query, *placement) : Warnings();
  }
  const bool may_evict = !explanation.in_the_way.empty() && request.may_preempt &&
                         parse_integer(request.priority).value_or(0) > 0;
  if (!may_evict) return {};
  return {
      fmt::format("{}: with its priority of {}, kube-scheduler may evict pods of lower "
                  "priority for it, which is not modelled",
                  request.source, request.priority)};
}

}  // namespace rq
