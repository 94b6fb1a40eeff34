#include "kube/preemption.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/budgets.hpp"
#include "kube/referee.hpp"

namespace rq::kube {
namespace {

/// The victims that one node needs for one pod.
struct Candidate {
  /// The best is the least: budgets broken, the highest priority, their sum, and the count.
  using Cost = std::tuple<Amount, std::int64_t, std::int64_t, std::size_t>;

  NodeId node;
  std::vector<Victim> victims = {};
  std::vector<const Pod*> pods = {};
  Cost cost = {};
  /// Of the most important victim.
  std::string started = {};

  bool is_better_than(const Candidate& other) const {
    return std::tie(cost, other.started, node) < std::tie(other.cost, started, other.node);
  }
};

/// One that has no start time counts as starting now.
std::string_view start_of(const PodTag& tag) {
  return tag.started.empty() ? "now" : std::string_view(tag.started);
}

class Preemptor {
 public:
  Preemptor(Engine& engine, const Catalog& catalog, Window window)
      : engine_(engine),
        referee_(PodReferee::of(engine)),
        index_(referee_.index()),
        budgets_(catalog, index_),
        window_(window) {}

  /// Books so many pods, and cancels their victims. False if one finds no node even so.
  bool seat(const Query& one, Amount pods, std::vector<Victim>& victims) {
    const Request& request = one.request();
    std::optional<std::vector<Candidate>> candidates;
    for (Amount i = 0; i < pods; ++i) {
      std::optional<Placement> placement = engine_.place(one, window_);
      if (!placement) {
        if (!pod_tag(request.resources.front().tag).pod->may_preempt) return false;
        std::optional<Candidate> best = candidates ? best_of(request, *candidates) : std::nullopt;
        // Earlier pods may have opened nodes that were of no use.
        if (!best) best = best_of(request, candidates.emplace(all_candidates(request)));
        if (!best) return false;
        evict(*best, victims);
        placement = engine_.place(one, window_);
      }
      if (!placement) return false;
      engine_.hold(spare_job_id(engine_), {window_, std::move(*placement)});
    }
    return true;
  }

 private:
  struct Resident {
    JobId job;
    Booking booking;
    std::string breaks = {};

    const PodTag& tag() const { return pod_tag(booking.placement.tag); }
  };

  std::vector<Candidate> all_candidates(const Request& one) {
    std::vector<Candidate> candidates;
    for (NodeId node = 0; node < index_.size(); ++node) {
      if (auto candidate = candidate_on(node, one)) candidates.push_back(std::move(*candidate));
    }
    return candidates;
  }

  /// Evictions seldom make another node cheaper, so only the best is looked at anew.
  std::optional<Candidate> best_of(const Request& one, std::vector<Candidate>& candidates) {
    while (!candidates.empty()) {
      const auto best = std::ranges::min_element(candidates, &Candidate::is_better_than);
      std::optional<Candidate> now = candidate_on(best->node, one);
      if (now && !best->is_better_than(*now)) return now;
      if (now) {
        *best = std::move(*now);
      } else {
        candidates.erase(best);
      }
    }
    return std::nullopt;
  }

  /// Those of lower priority that were found in the cluster, the most important first.
  std::vector<Resident> lower_on(NodeId node, std::int64_t priority) {
    std::vector<Resident> lower;
    for (const PodIndex::Resident& resident : index_.residents(node)) {
      if (resident.tag->pod->priority >= priority || !resident.tag->pod->exists) continue;
      lower.push_back({resident.job, *engine_.ledger().find(resident.job)});
    }
    std::ranges::sort(lower, {}, [](const Resident& r) {
      return std::tuple(-r.tag().pod->priority, start_of(r.tag()), r.job);
    });
    Budgets::Spent spent;
    for (Resident& resident : lower) {
      for (const Budgets::Account* const account : budgets_.protecting(*resident.tag().pod)) {
        if (++spent[account] + spent_[account] > account->spare) resident.breaks = account->name;
      }
    }
    return lower;
  }

  bool fits(const Request& one, NodeId node) {
    return has_room(engine_, one, index_.vertex(node), window_) &&
           referee_.scene_of(one.resources.front())->refuser_of(node) == nullptr;
  }

  /// All go, and then each comes back if it can: first those that a budget protects.
  std::optional<Candidate> candidate_on(NodeId node, const Request& one) {
    std::vector<Resident> lower = lower_on(node, pod_tag(one.resources.front().tag).pod->priority);
    if (lower.empty()) return std::nullopt;
    const Engine::Trial undone(engine_);
    for (const Resident& resident : lower) engine_.cancel(resident.job);
    if (!fits(one, node)) return std::nullopt;
    std::set<JobId> evicted;
    for (const bool is_protected : {true, false}) {
      for (const Resident& resident : lower) {
        if (resident.breaks.empty() == is_protected) continue;
        engine_.hold(resident.job, resident.booking);
        if (fits(one, node)) continue;
        engine_.cancel(resident.job);
        evicted.insert(resident.job);
      }
    }
    std::erase_if(lower, [&](const Resident& resident) { return !evicted.contains(resident.job); });
    if (lower.empty()) return std::nullopt;

    Candidate candidate{node};
    auto& [broken, highest, sum, count] = candidate.cost;
    for (const Resident& victim : lower) {
      candidate.victims.push_back({victim.job, index_.name(node), victim.breaks});
      candidate.pods.push_back(victim.tag().pod.get());
      broken += victim.breaks.empty() ? 0 : 1;
      // Each counts for something, even if its priority is below 0.
      sum += std::clamp<std::int64_t>(victim.tag().pod->priority, INT32_MIN, INT32_MAX) - INT32_MIN;
    }
    highest = lower.front().tag().pod->priority;
    count = lower.size();
    candidate.started = start_of(lower.front().tag());
    return candidate;
  }

  void evict(const Candidate& candidate, std::vector<Victim>& victims) {
    for (const Pod* const pod : candidate.pods) {
      for (const Budgets::Account* const account : budgets_.protecting(*pod)) ++spent_[account];
    }
    for (const Victim& victim : candidate.victims) engine_.cancel(victims.emplace_back(victim).job);
  }

  Engine& engine_;
  PodReferee& referee_;
  PodIndex& index_;
  Budgets budgets_;
  Budgets::Spent spent_;
  Window window_;
};

bool outranks_any(std::span<const Entry> sets, const Ledger& ledger) {
  std::int64_t highest = std::numeric_limits<std::int64_t>::min();
  for (const Entry& set : sets) {
    const Pod& pod = *pod_tag(set.tag).pod;
    if (pod.may_preempt) highest = std::max(highest, pod.priority);
  }
  return std::ranges::any_of(ledger.bookings(), [&](const auto& job) {
    const TagPtr& tag = job.second.placement.tag;
    return tag && pod_tag(tag).pod->exists && pod_tag(tag).pod->priority < highest;
  });
}

}  // namespace

std::vector<Victim> victims_of(Engine& engine, const Request& request, Warnings& warnings) {
  const std::vector<Entry>& sets = slots_among(request.resources);
  if (sets.empty() || !sets.front().tag || !outranks_any(sets, engine.ledger())) return {};
  const Catalog& catalog = *pod_tag(sets.front().tag).catalog;
  if (!request.resources.front().on_one_node) {
    warnings.push_back(
        fmt::format("{}: its pods may evict others of lower priority, which is not "
                    "modelled for a gang that must lie in one {}",
                    request.source, request.resources.front().type));
    return {};
  }
  const Window window = Window::from(engine.now(), request.duration);
  Preemptor preemptor(engine, catalog, window);
  const Engine::Trial undone(engine);
  std::vector<Victim> victims;
  for (const Entry& set : sets) {
    if (set.is_optional) continue;
    // A quota refuses the pod before the scheduler sees it, so that no eviction helps.
    Scene admission{pod_tag(set.tag), PodReferee::of(engine).index()};
    prepare_resource_quota(admission);
    if (!admission.rules.empty() ||
        !preemptor.seat(Query(one_pod_of(request, set)), set.count.min(), victims)) {
      return {};
    }
  }
  if (catalog.forbidden.contains("PodDisruptionBudget")) {
    warnings.push_back(fmt::format("{}: a PodDisruptionBudget may change which pods it evicts; {}",
                                   request.source, catalog.remedy("PodDisruptionBudget")));
  }
  return victims;
}

}  // namespace rq::kube
