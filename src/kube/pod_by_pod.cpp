// Places a gang as kube-scheduler would: one pod after another, each booked on trial so that the
// rules of the next see it. The matcher chooses among the nodes that the rules leave. Where an
// early choice can doom the rest, others are tried.
#include <algorithm>

#include "kube/queueing/node_room.hpp"
#include "kube/referee.hpp"

namespace rq::kube {
namespace {

/// By node. Empty for all.
using OpenNodes = std::vector<char>;

class GangSearch {
 public:
  GangSearch(PodReferee& referee, const Request& request, Window window,
             std::span<const Place> avoid)
      : referee_(referee),
        engine_(referee.engine()),
        index_(referee.index()),
        request_(request),
        window_(window),
        avoid_(avoid) {
    const std::vector<Entry>& slots = slots_among(request.resources);
    for (const Entry& slot : slots) {
      Request one = one_pod_of(request, slot);
      one.resources.front().tag = nullptr;
      const Amount least = slot.is_optional ? 0 : slot.count.min();
      // A queue asks for exact counts.
      const std::optional<Amount>& own = pod_tag(slot.tag).own_quorum;
      const bool mixes = own && slots.size() > 1 && has_slack(slots);
      sets_.push_back({&slot, Query(std::move(one)), mixes ? std::min(*own, least) : least, mixes});
      shared_quorum_ += least - sets_.back().least;
      quorum_ += least;
    }
    steps_left_ = kSpareSteps + 4 * quorum_;
  }

  Referee::Ruling run() {
    const Entry& top = request_.resources.front();
    if (sets_.size() == 1 && top.on_one_node && top.count.max() == 1) {
      std::optional<Seat> seat = find_seat(sets_.front(), {});
      if (!seat) return {std::nullopt, gave_up_};
      return {std::move(seat->placement)};
    }
    const Engine::Trial undone(engine_);
    if (top.on_one_node ? !seat_quorum() : !seat_quorum_in_a_domain()) {
      return {std::nullopt, gave_up_};
    }
    for (Set& set : sets_) grow(set);
    return {placement()};
  }

 private:
  static constexpr Amount kSpareSteps = 20'000;
  static constexpr Amount kMostPodsToBacktrack = 64;

  struct Set {
    const Entry* slot;
    Query one;
    Amount least;
    /// Its pods beyond `least` count towards the shared quorum.
    bool mixes;
    Amount seated = 0;

    const Pod& pod() const { return *pod_tag(slot->tag).pod; }
  };
  struct Seat {
    Set* set;
    NodeId node;
    Placement placement;
    JobId id = 0;
  };

  static bool has_slack(std::span<const Entry> slots) {
    return std::ranges::any_of(slots, [](auto& s) { return s.is_optional || !s.count.is_fixed(); });
  }

  std::optional<Seat> find_seat(Set& set, const OpenNodes& allowed) {
    --steps_left_;
    const std::unique_ptr<Scene> scene = referee_.scene_of(*set.slot);
    const auto node_in = [&](const Placement& placement) {
      return index_.node_at(node_of(engine_.tree(), *placement.grants.begin()));
    };
    // Often the rules have nothing against the matcher's first choice.
    std::optional<Placement> placement = engine_.place(set.one, window_, avoid_);
    if (!placement) return std::nullopt;
    NodeId node = node_in(*placement);
    if ((!allowed.empty() && allowed[node] == 0) || scene->refuser_of(node) != nullptr) {
      OpenNodes open = allowed.empty() ? OpenNodes(index_.size(), 1) : allowed;
      for (const auto& rule : scene->rules) rule->narrow(open);
      gave_up_ |= scene->gave_up;
      std::vector<Place> avoid(avoid_.begin(), avoid_.end());
      avoid.reserve(avoid.size() + open.size());
      for (NodeId other = 0; other < open.size(); ++other) {
        if (open[other] == 0) avoid.push_back(index_.place(other));
      }
      placement = engine_.place(set.one, window_, avoid);
      if (!placement) return std::nullopt;
      node = node_in(*placement);
    }

    Takings takings;
    for (const auto& rule : scene->rules) rule->take(node, takings);
    std::vector<Grant> grants = placement->grants.copy();
    grants.front().tag = set.slot->tag;
    if (!takings.empty()) {
      const auto own = std::make_shared<PodTag>(scene->tag);
      own->takings = std::move(takings);
      grants.front().tag = own;
    }
    placement->grants = std::move(grants);
    return Seat{&set, node, std::move(*placement)};
  }

  bool seat(Set& set, const OpenNodes& allowed) {
    std::optional<Seat> found = find_seat(set, allowed);
    if (!found) return false;
    engine_.hold(found->id = spare_job_id(engine_), {window_, found->placement});
    seats_.push_back(std::move(*found));
    ++set.seated;
    return true;
  }

  void unseat_down_to(std::size_t count) {
    for (; seats_.size() > count; seats_.pop_back()) {
      engine_.cancel(seats_.back().id);
      --seats_.back().set->seated;
    }
  }

  /// The request without its rules, at its quorum.
  Query relaxed() const {
    Request plain{request_.source, request_.resources, 0, request_.constraint};
    std::vector<Entry>& slots = slots_among(plain.resources);
    slots.clear();
    for (const Set& set : sets_) {
      if (set.least == 0 && (!slots.empty() || &set != &sets_.back())) continue;
      Entry& slot = slots.emplace_back(set.one.request().resources.front());
      slot.count = Count(std::max<Amount>(set.least, 1));
      slot.is_optional = set.least == 0;
    }
    return Query(std::move(plain));
  }

  /// The matcher names each domain that has the resources, best first.
  bool seat_quorum_in_a_domain() {
    const Query plain = relaxed();
    std::vector<Place> tried(avoid_.begin(), avoid_.end());
    while (const std::optional<Placement> placement = engine_.place(plain, window_, tried)) {
      domain_ = placement->grants.begin()->claim;
      tried.push_back(engine_.tree().place_of(domain_.vertex));
      within_.resize(index_.size());
      for (NodeId node = 0; node < index_.size(); ++node) {
        within_[node] =
            static_cast<char>(engine_.tree().is_within(index_.place(node), tried.back()));
      }
      if (seat_quorum()) return true;
    }
    gave_up_ |= engine_.gave_up();
    return false;
  }

  bool seat_quorum() {
    std::vector<Set*> order;
    for (Set& set : sets_) {
      if (set.least > 0 || set.mixes) order.push_back(&set);
    }
    // A pod must come after those that it wants to be near.
    std::stable_partition(order.begin(), order.end(),
                          [](const Set* set) { return set->pod().affinity.empty(); });
    const std::vector<Set*> first_order = order;
    for (std::size_t tries = 0; tries == 0 || (tries < order.size() && steps_left_ > 0); ++tries) {
      const Set* const failed = seat_from_any_start(order);
      if (failed == nullptr) return true;
      if (tries == 0 && (order.size() == 1 || is_hopeless())) return false;
      const auto at = std::ranges::find(order, failed);
      at == order.begin() ? std::rotate(at, at + 1, order.end())
                          : std::rotate(order.begin(), at, at + 1);
    }
    const bool can_backtrack = shared_quorum_ == 0 && quorum_ <= kMostPodsToBacktrack;
    if (can_backtrack && backtrack(first_order, within_)) return true;
    gave_up_ |= !can_backtrack || steps_left_ <= 0;
    return false;
  }

  /// Under an affinity the first pod settles where the others go. Returns the set that found no
  /// room in the last try, or null.
  const Set* seat_from_any_start(std::span<Set* const> order) {
    OpenNodes starts = within_;
    for (;;) {
      const Set* const failed = seat_in_order(order, starts);
      if (failed == nullptr) return nullptr;
      const bool may_differ = !seats_.empty() && close_domain_of(seats_.front().node, starts);
      unseat_down_to(0);
      gave_up_ |= may_differ && steps_left_ <= 0;
      if (!may_differ || steps_left_ <= 0) return failed;
    }
  }

  const Set* seat_in_order(std::span<Set* const> order, const OpenNodes& starts) {
    const auto seat_next = [&](Set& set) { return seat(set, seats_.empty() ? starts : within_); };
    for (Set* const set : order) {
      while (set->seated < set->least) {
        if (!seat_next(*set)) return set;
      }
    }
    Amount missing = shared_quorum_;
    for (Set* const set : order) {
      while (missing > 0 && set->mixes && set->seated < set->slot->count.max() && seat_next(*set)) {
        --missing;
      }
    }
    return missing > 0 ? order.front() : nullptr;
  }

  /// The nodes that every affinity takes for the same as this one. False if there is no affinity.
  bool close_domain_of(NodeId start, OpenNodes& open) {
    std::vector<PodIndex::DomainsPtr> divisions;
    for (const Set& set : sets_) {
      for (const AffinityTerm& term : set.pod().affinity) {
        divisions.push_back(index_.domains(term.topology_key));
      }
    }
    if (divisions.empty()) return false;
    if (open.empty()) open.assign(index_.size(), 1);
    for (NodeId node = 0; node < open.size(); ++node) {
      const auto is_same = [&](auto& in) { return in->of_node[node] == in->of_node[start]; };
      if (std::ranges::all_of(divisions, is_same)) open[node] = 0;
    }
    return true;
  }

  /// Whether no order can help: the resources are too few, or the sets have too little room even
  /// by themselves.
  bool is_hopeless() {
    if (!engine_.place(relaxed(), window_, avoid_) && !engine_.gave_up()) return true;
    Amount to_share = 0;
    for (Set& set : sets_) {
      const Amount wanted =
          set.mixes ? std::min(set.slot->count.max(), set.least + shared_quorum_) : set.least;
      Amount room = wanted;
      if (set.pod().affinity.empty()) {
        while (set.seated < wanted && seat(set, within_)) {
        }
        room = set.seated;
        unseat_down_to(0);
      }
      if (room < set.least) return true;
      to_share += room - set.least;
    }
    return to_share < shared_quorum_ || are_too_many_to_lie_apart();
  }

  /// The commonest gang that does not fit: each pod needs a node, or a zone, to itself.
  bool are_too_many_to_lie_apart() {
    std::vector<const Set*> needed;
    for (const Set& set : sets_) {
      if (set.least > 0) needed.push_back(&set);
    }
    if (needed.empty()) return false;
    const auto lack_domains = [&](const Domains& domains, auto keeps_from) {
      Amount pods = 0;
      std::vector<bool> is_usable(domains.count);
      for (const Set* const set : needed) {
        pods += set->least;
        for (const Set* const other : needed) {
          const bool is_alone = set == other && set->least == 1;
          if (!is_alone && !keeps_from(*set, *other) && !keeps_from(*other, *set)) return false;
        }
        for (const NodeId node : nodes_for(*set)) {
          if (domains.of_node[node] == Domains::kOutside) return false;
          is_usable[domains.of_node[node]] = true;
        }
      }
      return std::ranges::count(is_usable, true) < pods;
    };
    const auto by_port = [](const Set& a, const Set& b) {
      return ports_clash(a.pod().ports, b.pod().ports);
    };
    if (lack_domains(*index_.each_node(), by_port)) return true;
    return std::ranges::any_of(needed.back()->pod().anti_affinity, [&](const AffinityTerm& own) {
      return lack_domains(*index_.domains(own.topology_key), [&](const Set& a, const Set& b) {
        return std::ranges::any_of(a.pod().anti_affinity, [&](const AffinityTerm& term) {
          return term.topology_key == own.topology_key &&
                 selects(term, b.pod(), *pod_tag(a.slot->tag).catalog);
        });
      });
    });
  }

  /// At least those that a pod of the set could have, whatever else of the gang is placed.
  std::vector<NodeId> nodes_for(const Set& set) {
    const std::unique_ptr<Scene> scene = referee_.scene_of(*set.slot);
    const bool may_gain = !set.pod().affinity.empty() || !set.pod().spread.empty();
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < index_.size(); ++node) {
      if ((within_.empty() || within_[node] != 0) && (may_gain || !scene->refuser_of(node)) &&
          has_room(engine_, set.one.request(), index_.vertex(node), window_)) {
        nodes.push_back(node);
      }
    }
    return nodes;
  }

  /// A set's pods are alike, so a node that has failed one is closed to the later ones too.
  bool backtrack(std::span<Set* const> order, OpenNodes open) {
    if (order.empty()) return true;
    Set& set = *order.front();
    if (set.seated == set.least) return backtrack(order.subspan(1), within_);
    if (open.empty()) open.assign(index_.size(), 1);
    while (steps_left_ > 0 && seat(set, open)) {
      if (backtrack(order, open)) return true;
      open[seats_.back().node] = 0;
      unseat_down_to(seats_.size() - 1);
    }
    return false;
  }

  void grow(Set& set) {
    const Count& count = set.slot->count;
    const Amount before = set.seated;
    while (set.seated < count.max() && seat(set, within_)) {
    }
    const Amount kept = set.mixes ? set.seated : std::max(before, count.largest_within(set.seated));
    unseat_down_to(seats_.size() - (set.seated - kept));
  }

  Placement placement() {
    std::ranges::stable_sort(seats_, {}, &Seat::set);
    std::vector<Claim> claims;
    std::vector<Grant> grants;
    for (const Seat& seat : seats_) {
      std::ranges::copy(claims_of(engine_.tree(), seat.placement), std::back_inserter(claims));
      grants.push_back(*seat.placement.grants.begin());
    }
    Placement all = engine_.placement_of(claims);
    const Entry& top = request_.resources.front();
    if (!top.on_one_node) grants = {Grant{top.number, domain_, std::move(grants)}};
    all.grants = std::move(grants);
    return all;
  }

  PodReferee& referee_;
  Engine& engine_;
  PodIndex& index_;
  const Request& request_;
  Window window_;
  std::span<const Place> avoid_;

  std::vector<Set> sets_;
  Amount quorum_ = 0;
  /// The part of that which any mix of pods can meet.
  Amount shared_quorum_ = 0;
  /// The vertex that all must lie below, if there is one, and its nodes.
  Claim domain_ = {kNoVertex, 0, false};
  OpenNodes within_;
  std::vector<Seat> seats_;
  Amount steps_left_;
  bool gave_up_ = false;
};

}  // namespace

Referee::Ruling place_pod_by_pod(PodReferee& referee, const Request& request, Window window,
                                 std::span<const Place> avoid) {
  return GangSearch(referee, request, window, avoid).run();
}

bool has_room(const Engine& engine, const Request& one, VertexId node, Window window) {
  const Tree& tree = engine.tree();
  const Holds& holds = engine.ledger().holds();
  const Entry& slot = one.resources.front();
  const Place place = tree.place_of(node);
  if (!is_open_node(tree, holds, place, window)) return false;
  for (const FilterPtr& filter : {one.constraint, slot.constraint}) {
    if (filter && !filter->admits(engine.graph(), node)) return false;
  }
  return std::ranges::all_of(slot.with, [&](const Entry& member) {
    const Group* const pools =
        tree.group(tree.branch_at(place), *engine.graph().find_type(member.type));
    if (pools == nullptr) return false;
    const Place pool = first_of(tree, *pools);
    return !is_closed(holds, pool, window) &&
           pools->size - holds.peak_share(pool, window) >= member.count.min();
  });
}

}  // namespace rq::kube
