#include "kube/running_pods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace rq::kube {
namespace {

/// A pod that takes a whole pool closes it just as one that takes far more does, so we count no
/// more than this, or the pool, and the ledger's sums cannot overflow.
constexpr Amount kMostOverdrawn = Amount{1} << 42;

/// Pods with something in common, which one warning covers.
class Tally {
 public:
  void add(const BoundPod& pod) {
    if (count_++ == 0) first_ = &pod;
  }

  void report(const std::string& file, std::string_view text, Warnings& warnings) const {
    if (count_ == 0) return;
    const std::string others = count_ == 1 ? "" : fmt::format(" and {} more", count_ - 1);
    warnings.push_back(
        Error::located(file, 0,
                       fmt::format("{}: {} on {}{}", text, quote_briefly(first_->name),
                                   quote_briefly(first_->node), others)));
  }

 private:
  std::size_t count_ = 0;
  const BoundPod* first_ = nullptr;
};

Amount pods_among(const std::vector<Entry>& entries) {
  Amount pods = 0;
  for (const Entry& entry : entries) {
    pods = saturating_add(pods, entry.on_one_node ? entry.count.max() : pods_among(entry.with));
  }
  return pods;
}

}  // namespace

NodeIndex::NodeIndex(const Graph& graph) : graph_(graph) {
  for (const EdgeRun& run : graph.edges(kContainment)) {
    if (graph.type(run.parent) != kNode) continue;
    std::vector<VertexId>& pools = pools_by_node_[graph.name(run.parent)];
    for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) pools.push_back(v);
  }
}

std::vector<Claim> NodeIndex::claims_of(const std::string& node,
                                        std::span<const Units> request) const {
  std::vector<Claim> claims;
  const auto pools = pools_by_node_.find(node);
  if (pools == pools_by_node_.end()) return claims;
  claims.reserve(request.size());
  for (const VertexId pool : pools->second) {
    const Kind& kind = graph_.kind(pool);
    const auto units = std::ranges::find(request, graph_.type_name(kind.type), &Units::type);
    if (units == request.end()) continue;
    claims.push_back({pool, std::min(units->amount, std::max(kind.size, kMostOverdrawn)), true});
  }
  return claims;
}

void book_pods(Engine& engine, std::span<const BoundPod> pods, const std::string& file,
               const std::function<void(JobId, const BoundPod&)>& booked, Warnings& warnings) {
  if (!is_cluster(engine.graph())) {
    throw Error(file, 0, "pods need Kubernetes nodes; load them with -L");
  }
  const NodeIndex nodes(engine.graph());
  const Window always = Window::from(engine.now(), 0);
  std::unordered_set<std::string_view> names(pods.size());
  Tally repeated;
  Tally strays;
  Tally nominated;
  Tally repelling;
  for (const BoundPod& pod : pods) {
    if (!names.insert(pod.name).second) {
      repeated.add(pod);
      continue;
    }
    const std::vector<Claim> claims = nodes.claims_of(pod.node, pod.request);
    const JobId id = engine.next_job_id();
    if (claims.empty() || engine.book(id, claims, always, Engine::Overdraw::kAllowed) == nullptr) {
      strays.add(pod);
      continue;
    }
    booked(id, pod);
    if (pod.is_nominated) nominated.add(pod);
    if (pod.repels_others) repelling.add(pod);
  }
  repeated.report(file, "pods that are listed twice are booked once", warnings);
  strays.report(file, "pods on nodes that were not loaded are left out", warnings);
  nominated.report(file,
                   "nominatedNodeName is modelled as a booking, which pods of higher priority "
                   "cannot take either",
                   warnings);
  repelling.report(file,
                   "the podAntiAffinity of running pods is not modelled, and may keep others off "
                   "their nodes",
                   warnings);
}

PodCount count_pods(const Engine& engine, const Request& request, const Placement& placement,
                    Warnings& warnings) {
  const Amount wanted = pods_among(request.resources);
  if (wanted == 0 || !is_cluster(engine.graph())) return {};
  const Amount placed =
      wanted == 1 ? 1
                  : units_by_type(engine.tree(), placement)[*engine.graph().find_type(kPodsType)];
  if (placed < wanted) {
    warnings.push_back(
        fmt::format("{}: there is room for {} of its {} pods, which is enough for it to start",
                    request.source, placed, wanted));
  }
  return {wanted, placed};
}

}  // namespace rq::kube
