// Each node offers seats for 1, 2, ... pods of a kind, each number at the price of some victims.
// Choosing among the offers is a multiple-choice knapsack problem, solved by dynamic programming.
// A gang of several kinds is seated kind by kind, which is a heuristic.
#include "live/eviction_plan.hpp"

#include <algorithm>

#include "kube/budgets.hpp"
#include "kube/referee.hpp"

namespace rq::service {
namespace {

/// The first counts most.
struct Price {
  Amount budgets_broken = 0;
  Amount victims = 0;
  /// The rest of such a victim's gang may be of no use without it.
  Amount gang_members = 0;
  std::int64_t priorities = 0;

  Price operator+(const Price& other) const {
    return {budgets_broken + other.budgets_broken, victims + other.victims,
            gang_members + other.gang_members, priorities + other.priorities};
  }
  auto operator<=>(const Price&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Offer {
  VertexId node = kNoVertex;
  std::size_t seats = 0;
  std::vector<Pod*> victims = {};
  Price price = {};
};

/// Those of one node, for one seat and up.
using Offers = std::vector<Offer>;

/// At most one from each node, for the most seats up to `wanted` and then the lowest price.
std::vector<Offer> cheapest_of(std::vector<Offers> by_node, std::size_t wanted) {
  std::vector<Price> best(1);
  std::vector<std::vector<std::uint8_t>> taken;
  for (const Offers& offers : by_node) {
    const std::size_t before = best.size();
    best.resize(std::min(before + offers.size(), wanted + 1));
    std::vector<std::uint8_t>& here = taken.emplace_back(best.size());
    for (std::size_t total = best.size() - 1; total > 0; --total) {
      for (const Offer& offer : offers) {
        if (offer.seats > total || total - offer.seats >= before) continue;
        const Price price = best[total - offer.seats] + offer.price;
        if ((total < before || here[total] != 0) && best[total] <= price) continue;
        best[total] = price;
        here[total] = offer.seats;
      }
    }
  }
  std::vector<Offer> chosen;
  for (std::size_t total = best.size() - 1, node = by_node.size(); total > 0;) {
    const std::size_t seats = taken[--node][total];
    if (seats > 0) chosen.push_back(std::move(by_node[node][seats - 1]));
    total -= seats;
  }
  return chosen;
}

class EvictionSearch {
 public:
  EvictionSearch(Cluster& cluster, Pod& pod, GangDemand demand)
      : cluster_(cluster),
        pod_(pod),
        demand_(std::move(demand)),
        engine_(cluster.machine().site().live_engine()),
        budgets_(*cluster.objects().budgets(), kube::PodReferee::of(engine_).index()) {}

  std::optional<EvictionPlan> run() {
    const Engine::Trial undone(engine_);
    for (const Pod* const member : demand_.members) vacate(engine_, *member);
    for (const Pod* const held : cluster_.held_below(demand_.priority)) vacate(engine_, *held);
    find_lower_pods();
    for (const Pod* const pod : leaving_) vacate(engine_, *pod);
    if (!cluster_.decides_alone()) {
      std::erase_if(lower_, [&](const auto& on) {
        return fits_on(engine_, demand_.kinds.front().one, on.first);
      });
    }

    std::optional<EvictionPlan> plan = plan_without({});
    if (!plan) plan = search();
    if (!plan || (!cluster_.decides_alone() && !would_be_asked_for(*plan))) return std::nullopt;
    plan->gang.displaces = true;
    std::ranges::sort(plan->victims, &Pod::is_older_than);
    const auto is_on = [&](const Pod* other) {
      return [node = node_of(*other)](const auto& seat) { return seat.node == node; };
    };
    for (Pod* const pod : leaving_) {
      if (std::ranges::any_of(plan->gang.assignments, is_on(pod))) plan->leaving.push_back(pod);
    }
    for (const Pod* const victim : plan->victims) {
      for (const auto* const account : budgets_.protecting(victim->facts())) {
        plan->budgets.push_back(account->name);
      }
    }
    return plan;
  }

 private:
  static constexpr std::size_t kMostSeatsOnANode = 255;

  VertexId node_of(const Pod& pod) const { return cluster_.machine().vertex_of(pod.node); }

  void find_lower_pods() {
    for (Pod* const other : cluster_.running_below(demand_.priority)) {
      if (other->group() == pod_.group()) continue;
      if (other->facts().is_terminating) {
        leaving_.push_back(other);
        continue;
      }
      lower_[node_of(*other)].push_back(other);
      lowest_ = std::min(lowest_, other->facts().priority);
    }
  }

  /// kube-scheduler evicts for a pod only on a node that the pod does not fit by itself.
  bool would_be_asked_for(const EvictionPlan& plan) {
    std::set<VertexId> full;
    for (const auto& [member, node] : plan.gang.assignments) {
      if (!fits_on(engine_, request_of_one(cluster_, *member), node)) full.insert(node);
    }
    return std::ranges::all_of(plan.victims,
                               [&](const Pod* victim) { return full.contains(node_of(*victim)); });
  }

  std::optional<EvictionPlan> search() {
    std::optional<Offer> best;
    for (const std::vector<VertexId>& nodes : demand_.domains) {
      std::optional<Offer> offer = seat_gang(nodes);
      if (offer && (!best || offer->price < best->price)) best = std::move(offer);
    }
    const bool is_plain = demand_.kinds.size() == 1 && !demand_.kinds.front().has_rules();
    std::optional<EvictionPlan> plan = best ? plan_without(best->victims) : std::nullopt;
    if (is_plain || demand_.members.size() == 1) return plan;
    if (!plan) {
      // An early kind may have taken the only seats of a later one.
      std::vector<Pod*> all;
      for (const auto& [node, pods] : lower_) all.insert(all.end(), pods.begin(), pods.end());
      plan = plan_without(std::move(all));
    }
    return plan ? plan_without(needed_of(*plan)) : std::nullopt;
  }

  /// The matcher has the last word on whether the gang fits.
  std::optional<EvictionPlan> plan_without(std::vector<Pod*> victims) {
    const Engine::Trial undone(engine_);
    for (const Pod* const victim : victims) vacate(engine_, *victim);
    GangPlan gang = plan_gang(cluster_, pod_, nullptr, Reason::kUnwanted);
    if (gang.assignments.empty()) return std::nullopt;
    return EvictionPlan{std::move(gang), std::move(victims)};
  }

  /// The victims that cannot come back once the gang is where the plan has it.
  std::vector<Pod*> needed_of(const EvictionPlan& plan) {
    const Engine::Trial undone(engine_);
    std::map<VertexId, std::vector<std::pair<JobId, Request>>> seated;
    for (const auto& [member, node] : plan.gang.assignments) {
      seated[node].emplace_back(seat(*member, node), request_of_one(cluster_, *member));
    }
    std::vector<Pod*> victims = plan.victims;
    std::erase_if(victims, [&](const Pod* victim) { return !seated.contains(node_of(*victim)); });
    sort_by_worth(victims);
    return evict_unless(victims, [&](const Pod& back) {
      const VertexId node = node_of(back);
      return std::ranges::all_of(seated[node], [&](const auto& member) {
        const Engine::Trial without_it(engine_);
        engine_.cancel(member.first);
        return fits_on(engine_, member.second, node);
      });
    });
  }

  JobId seat(const Pod& member, VertexId node) {
    const JobId id = kube::spare_job_id(engine_);
    engine_.hold(id, *cluster_.machine().booking_for(engine_.graph().name(node),
                                                     member.shape->request, member.tag));
    return id;
  }

  /// All the victims, and their price.
  std::optional<Offer> seat_gang(std::span<const VertexId> nodes) {
    const Engine::Trial undone(engine_);
    spent_.clear();
    Offer all;
    for (const GangDemand::Kind& kind : demand_.kinds) {
      for (std::size_t missing = kind.count; missing > 0;) {
        const std::size_t seated = seat_some(kind, missing, nodes, all);
        if (seated == 0) return std::nullopt;
        missing -= seated;
      }
    }
    return all;
  }

  /// Takes the best offers until one has been made dearer, or void, by those before it: through a
  /// budget that they share, or a rule that spans nodes. Returns the number of seats.
  std::size_t seat_some(const GangDemand::Kind& kind, std::size_t wanted,
                        std::span<const VertexId> nodes, Offer& all) {
    std::vector<Offers> by_node;
    std::size_t room = 0;
    for (const VertexId node : nodes) {
      Offers offers = offers_on(node, kind, std::min(wanted, kMostSeatsOnANode));
      if (offers.empty()) continue;
      room += offers.size();
      const bool is_unbeatable =
          demand_.members.size() == 1 && offers.front().price <= Price{0, 1, 0, lowest_};
      by_node.push_back(std::move(offers));
      if (is_unbeatable) break;
    }
    if (room < wanted && !kind.has_rules()) return 0;
    std::size_t seated = 0;
    for (const Offer& offer : cheapest_of(std::move(by_node), wanted)) {
      const Offers now = offers_on(offer.node, kind, offer.seats);
      if (now.size() < offer.seats || offer.price < now.back().price) break;
      for (Pod* const victim : now.back().victims) {
        for (const auto* const account : budgets_.protecting(victim->facts())) ++spent_[account];
        engine_.cancel(all.victims.emplace_back(victim)->job);
      }
      all.price = all.price + now.back().price;
      for (std::size_t i = 0; i < offer.seats; ++i, ++seated) seat(*kind.model, offer.node);
    }
    return seated;
  }

  Offers offers_on(VertexId node, const GangDemand::Kind& kind, std::size_t most) {
    const Engine::Trial undone(engine_);
    const auto fits = [&] { return fits_on(engine_, kind.one, node); };
    Offers offers;
    for (; offers.size() < most && fits(); seat(*kind.model, node)) {
      offers.push_back({node, offers.size() + 1});
    }
    const auto here = lower_.find(node);
    if (here == lower_.end()) return offers;
    std::vector<Pod*> by_worth = here->second;
    std::erase_if(by_worth, [&](Pod* pod) { return engine_.ledger().find(pod->job) == nullptr; });
    sort_by_worth(by_worth);
    // Keeping the smallest pods keeps the most, but may cost a pod of higher priority for no gain.
    std::vector<Pod*> by_size = by_worth;
    std::ranges::stable_sort(by_size, {}, [&](const Pod* pod) {
      return std::pair(!is_protected(*pod), share_of(*pod->shape, *kind.model->shape));
    });
    for (; offers.size() < most && fits_without(by_worth, fits); seat(*kind.model, node)) {
      Offer offer = offer_keeping(by_worth, fits);
      if (by_size != by_worth) {
        offer = std::ranges::min(offer, offer_keeping(by_size, fits), {}, &Offer::price);
      }
      offer.node = node;
      offer.seats = offers.size() + 1;
      offers.push_back(std::move(offer));
    }
    return offers;
  }

  template <class Fits>
  bool fits_without(std::span<Pod* const> pods, Fits fits) {
    const Engine::Trial undone(engine_);
    for (const Pod* const pod : pods) engine_.cancel(pod->job);
    return fits();
  }

  template <class Fits>
  Offer offer_keeping(std::span<Pod* const> order, Fits fits) {
    const Engine::Trial undone(engine_);
    Offer offer{.victims = evict_unless(order, [&](const Pod&) { return fits(); })};
    kube::Budgets::Spent spent;
    for (const Pod* const victim : offer.victims) {
      bool breaks = false;
      for (const auto* const account : budgets_.protecting(victim->facts())) {
        breaks |= ++spent[account] + spent_[account] > account->spare;
      }
      offer.price = offer.price + Price{breaks ? 1 : 0, 1, victim->gang.empty() ? 0 : 1,
                                        victim->facts().priority};
    }
    return offer;
  }

  /// All go, and then each comes back in turn if it `may_stay`. Returns the others.
  template <class MayStay>
  std::vector<Pod*> evict_unless(std::span<Pod* const> order, MayStay may_stay) {
    std::vector<Booking> bookings;
    for (const Pod* const pod : order) {
      bookings.push_back(*engine_.ledger().find(pod->job));
      engine_.cancel(pod->job);
    }
    std::vector<Pod*> victims;
    for (std::size_t i = 0; i < order.size(); ++i) {
      engine_.hold(order[i]->job, std::move(bookings[i]));
      if (!may_stay(*order[i])) engine_.cancel(victims.emplace_back(order[i])->job);
    }
    return victims;
  }

  bool is_protected(const Pod& pod) {
    return std::ranges::any_of(budgets_.protecting(pod.facts()),
                               [&](auto* account) { return spent_[account] >= account->spare; });
  }

  /// The one to keep most is first.
  void sort_by_worth(std::vector<Pod*>& pods) {
    std::ranges::sort(pods, {}, [&](const Pod* pod) {
      return std::tuple(!is_protected(*pod), -pod->facts().priority, pod->gang.empty(),
                        pod->created, std::string_view(pod->name));
    });
  }

  /// How many pods of the other shape it displaces, by the resource where that is most.
  static double share_of(const PodShape& shape, const PodShape& other) {
    double share = 0;
    for (const kube::Units& wanted : other.request) {
      const auto own = std::ranges::find(shape.request, wanted.type, &kube::Units::type);
      if (own == shape.request.end() || wanted.type == kube::kPodsType) continue;
      share =
          std::max(share, static_cast<double>(own->amount) / static_cast<double>(wanted.amount));
    }
    return share;
  }

  Cluster& cluster_;
  Pod& pod_;
  GangDemand demand_;
  Engine& engine_;
  kube::Budgets budgets_;
  kube::Budgets::Spent spent_;
  /// Those that may be evicted, by node.
  std::map<VertexId, std::vector<Pod*>> lower_;
  std::vector<Pod*> leaving_;
  std::int64_t lowest_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace

std::optional<EvictionPlan> plan_evictions(Cluster& cluster, Pod& pod) {
  if (cluster.objects().budgets() == nullptr || !cluster.has_pods_below(pod.facts().priority)) {
    return std::nullopt;
  }
  std::optional<GangDemand> demand = demand_of(cluster, pod);
  const auto may_preempt = [](const Pod* member) { return member->facts().may_preempt; };
  if (!demand || !std::ranges::all_of(demand->members, may_preempt)) return std::nullopt;
  return EvictionSearch(cluster, pod, std::move(*demand)).run();
}

}  // namespace rq::service
