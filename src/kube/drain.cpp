#include "kube/drain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sorting.hpp"
#include "kube/budgets.hpp"
#include "kube/nodes.hpp"
#include "kube/pod_set.hpp"
#include "kube/queueing/node_room.hpp"
#include "kube/referee.hpp"

namespace rq::kube {
namespace {

using Eviction = Drain::Eviction;

class DrainFilter final : public NodeFilter {
 public:
  explicit DrainFilter(std::span<const VertexId> nodes)
      : NodeFilter(fmt::format("drain {}", fmt::join(nodes, ","))),
        nodes_(nodes.begin(), nodes.end()) {}

  bool admits(const Graph&, VertexId node) const override {
    return !std::ranges::binary_search(nodes_, node);
  }
  std::string reason(const Graph&, VertexId) const override { return "being drained"; }
  bool depends_on(std::string_view) const override { return false; }

 private:
  std::vector<VertexId> nodes_;
};

class Drainer {
 public:
  Drainer(Engine& engine, CatalogPtr catalog, bool with_reasons)
      : engine_(engine),
        catalog_(std::move(catalog)),
        index_(PodReferee::of(engine).index()),
        budgets_(*catalog_, index_),
        with_reasons_(with_reasons) {}

  /// A node that fails asks no budget.
  void ignore_budgets() { heeds_budgets_ = false; }

  /// Within a trial.
  void run(Drain& drain) {
    spent_.clear();
    reasons_.clear();
    std::vector<EvictedPod> evicted;
    for (const VertexId node : drain.nodes) evict_from(node, drain, evicted);
    for (const VertexId node : drain.nodes) close(node, drain);
    // kube-scheduler goes by priority. Within one, large pods go first, or small ones would
    // scatter over the only nodes that have room for them.
    std::ranges::sort(evicted, std::greater(), [](const EvictedPod& one) {
      return std::tuple(one.pod->priority, one.size, -one.job);
    });
    for (const EvictedPod& one : evicted) drain.evictions.push_back(move(one, drain));

    std::ranges::stable_sort(drain.evictions, {}, &Eviction::job);
    for (const Eviction& eviction : drain.evictions) {
      if (eviction.fate == Eviction::kUnknown) drain.fits = std::max(drain.fits, Fit::kUnknown);
      if (eviction.fate == Eviction::kStranded || eviction.fate == Eviction::kHeld) {
        drain.fits = Fit::kNo;
      }
    }
  }

 private:
  struct EvictedPod {
    JobId job;
    PodPtr pod;
    std::pair<Quantity, Quantity> size;
  };

  static EvictedPod evicted_pod(const PodIndex::Resident& resident) {
    const auto amount = [&](std::string_view resource) {
      const Quantity* const listed = resident.tag->pod->request.find(resource);
      return listed == nullptr ? Quantity() : *listed;
    };
    return {resident.job, resident.tag->pod, {amount("cpu"), amount("memory")}};
  }

  /// Why the eviction API refuses the pod, or "". It lets an evicted pod's budget recover once the
  /// next is ready, so only those that are stranded use a budget up.
  std::string hold_on(const Pod& pod) {
    const auto& accounts = budgets_.covering(pod);
    if (accounts.empty() || !pod.has_started || !heeds_budgets_) return "";
    if (accounts.size() > 1) {
      return fmt::format("it is under two disruption budgets, {} and {}", accounts[0]->name,
                         accounts[1]->name);
    }
    const Budgets::Account& account = *accounts.front();
    const Amount spare = account.spare - spent_[&account];
    if (spare > 0 || (!pod.is_ready && (spare == 0 || account.budget->lets_unhealthy_go))) {
      return "";
    }
    return fmt::format("the disruption budget {} allows no{} eviction", account.name,
                       account.spare > 0 ? " further" : "");
  }

  void evict_from(VertexId node, Drain& drain, std::vector<EvictedPod>& evicted) {
    std::vector<JobId> jobs;
    for (const PodIndex::Resident& resident : index_.residents(index_.node_at(node))) {
      const Pod& pod = *resident.tag->pod;
      if (!pod.daemon_set.empty() || pod.is_terminating) {
        drain.evictions.push_back({resident.job, Eviction::kStays, kNoVertex,
                                   pod.is_terminating ? "it is ending" : "it belongs to its node"});
      } else if (std::string hold = hold_on(pod); !hold.empty()) {
        drain.evictions.push_back({resident.job, Eviction::kHeld, kNoVertex, std::move(hold)});
      } else {
        evicted.push_back(evicted_pod(resident));
        jobs.push_back(resident.job);
      }
    }
    sort_without_repeats(jobs);
    for (const JobId id : jobs) {
      if (pod_is_whole_job(id)) {
        engine_.cancel(id);
      } else {
        Idset rank;
        rank.insert(engine_.graph().rank(node));
        engine_.release_ranks(id, rank);
      }
    }
  }

  bool pod_is_whole_job(JobId id) const {
    const TagPtr& tag = engine_.ledger().find(id)->placement.tag;
    return tag && pod_tag(tag).pod->exists;
  }

  /// Takes all the node's `pods`. Unlike a cordon, that leaves what the matcher has learnt true.
  void close(VertexId node, Drain& drain) {
    const Tree& tree = engine_.tree();
    const std::optional<Place> pool = pool_of(tree, node, kPodsType);
    if (!pool) return;
    const Claim all{tree.vertex_at(*pool), tree.run_at(*pool).size, true};
    engine_.hold(spare_job_id(engine_), {always_, engine_.placement_of({&all, 1})});
    for (const JobId id : jobs_without_pods_) {
      const Booking* const job = engine_.ledger().find(id);
      if (!job->placement.reaches(tree, tree.place_of(node))) continue;
      drain.evictions.push_back({id, Eviction::kUnknown, kNoVertex, "it is no pod"});
    }
  }

  std::vector<JobId> find_jobs_without_pods() const {
    std::vector<JobId> jobs;
    for (const auto& [id, booking] : engine_.ledger().bookings()) {
      bool has_pods = static_cast<bool>(booking.placement.tag);
      for_each_grant(booking.placement.grants,
                     [&](const Grant& grant) { has_pods |= grant.tag != nullptr; });
      if (!has_pods) jobs.push_back(id);
    }
    return jobs;
  }

  /// Requests are kept from one drain to the next, unless their rules look at the drained nodes.
  const Query& query_for(const PodPtr& pod, const Drain& drain) {
    auto& [query, made_for] = queries_[pod];
    const bool looks = std::ranges::any_of(pod->spread, &SpreadConstraint::honors_taints);
    if (!query || (looks && made_for != &drain)) {
      PodTag like;
      // Its quota has room for it, since it takes the place of one that goes.
      const auto admitted = [&] {
        Pod copy = *pod;
        copy.exists = true;
        return std::make_shared<const Pod>(std::move(copy));
      };
      like.pod = pod->exists ? pod : admitted();
      query.emplace(request_like(like, catalog_, engine_.graph(), drain.nodes));
      made_for = &drain;
    }
    return *query;
  }

  Eviction move(const EvictedPod& one, const Drain& drain) {
    const Pod& pod = *one.pod;
    Eviction eviction{one.job, Eviction::kHeld, kNoVertex, hold_on(pod),
                      pod.has_controller || !pod.exists};
    if (!eviction.reason.empty()) return eviction;
    const Query& query = query_for(one.pod, drain);
    std::optional<Placement> placement = engine_.place(query, always_);
    if (!placement) {
      eviction.fate = engine_.gave_up() ? Eviction::kUnknown : Eviction::kStranded;
      if (with_reasons_) eviction.reason = reason_for(one.pod, query.request(), drain);
      for (const Budgets::Account* const account : budgets_.covering(pod)) {
        if (pod.is_ready) ++spent_[account];
      }
      return eviction;
    }
    Warnings doubts = engine_.doubts_about(query);
    if (catalog_->forbidden.contains("PodDisruptionBudget")) {
      doubts.push_back("a PodDisruptionBudget may hold it; " +
                       catalog_->remedy("PodDisruptionBudget"));
    }
    eviction.fate = doubts.empty() ? Eviction::kMoves : Eviction::kUnknown;
    if (!doubts.empty()) eviction.reason = fmt::format("{}", fmt::join(doubts, "; "));
    const Tree& tree = engine_.tree();
    eviction.node = placement->shares.empty()
                        ? nodes_of(tree, *placement).front()
                        : tree.branch(tree.parent_of(placement->shares.front().place)).vertex;
    engine_.hold(spare_job_id(engine_), {always_, std::move(*placement)});
    return eviction;
  }

  const std::string& reason_for(const PodPtr& pod, Request request, const Drain& drain) {
    std::string& reason = reasons_[pod.get()];
    if (!reason.empty()) return reason;
    request.constraint = std::make_shared<DrainFilter>(drain.nodes);
    return reason = causes_text(survey(engine_, Query(std::move(request))).causes);
  }

  Engine& engine_;
  CatalogPtr catalog_;
  PodIndex& index_;
  Budgets budgets_;
  bool with_reasons_;
  bool heeds_budgets_ = true;
  Window always_ = Window::from(engine_.now(), 0);

  std::vector<JobId> jobs_without_pods_ = find_jobs_without_pods();
  std::unordered_map<PodPtr, std::pair<std::optional<Query>, const Drain*>> queries_;
  // These two are for one drain.
  Budgets::Spent spent_;
  std::unordered_map<const Pod*, std::string> reasons_;
};

}  // namespace

void try_drains(Engine& engine, const CatalogPtr& catalog, std::span<Drain> drains,
                bool with_reasons) {
  Drainer drainer(engine, catalog, with_reasons);
  for (Drain& drain : drains) {
    const Engine::Trial undone(engine);
    drainer.run(drain);
    if (catalog->forbidden.contains("Pod")) drain.fits = std::max(drain.fits, Fit::kUnknown);
  }
}

void lose_each(Engine& engine, const CatalogPtr& catalog, std::span<Drain> losses,
               const std::function<bool(const Drain&)>& goes_on) {
  Drainer drainer(engine, catalog, false);
  drainer.ignore_budgets();
  for (Drain& loss : losses) {
    const Engine::Trial undone(engine);
    drainer.run(loss);
    if (!goes_on(loss)) return;
  }
}

std::vector<Drain> drains_by(const Graph& graph, std::string_view word) {
  std::vector<Drain> drains;
  std::set<std::string_view> labels;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode) continue;
    drains.push_back({graph.name(v), {v}});
    if (word == "node") continue;
    for (const auto& property : graph.properties(v)) labels.insert(property.first);
  }
  if (word == "node") return drains;

  const std::vector<Level> levels = levels_of(graph);
  const std::optional<std::size_t> depth = depth_of(word, levels);
  const std::string_view label =
      find_label(depth ? levels[*depth].label : word, std::vector(labels.begin(), labels.end()));
  std::map<std::string_view, std::vector<VertexId>> by_value;
  for (const Drain& one : drains) {
    const VertexId node = one.nodes.front();
    if (const std::string* const value = find_named(graph.properties(node), label)) {
      by_value[*value].push_back(node);
    }
  }
  drains.clear();
  for (auto& [value, nodes] : by_value) drains.push_back({std::string(value), std::move(nodes)});
  return drains;
}

}  // namespace rq::kube
