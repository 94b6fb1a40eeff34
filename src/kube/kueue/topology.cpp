// At each level, pods go to the tightest domain that has room for all that are left, or else fill
// the roomiest: Kueue's BestFit.
#include "kube/kueue/topology.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "kube/nodes.hpp"
#include "kube/queueing/node_room.hpp"

namespace rq::kube::kueue {
namespace {

/// With a copy of its pod that `change` has seen. A pod that no node has the resources for keeps
/// the filter which says so.
void change_pod(Entry& slot, const Graph& graph, const std::function<void(Pod&)>& change) {
  const auto tag = std::make_shared<PodTag>(pod_tag(slot.tag));
  Pod pod = *tag->pod;
  change(pod);
  const auto is_there = [&](const Units& units) { return graph.find_type(units.type).has_value(); };
  if (std::ranges::all_of(to_units(pod.request), is_there)) slot.constraint = pod.rules.filter();
  tag->pod = std::make_shared<const Pod>(std::move(pod));
  slot.tag = tag;
}

/// Seats the sets of one choice.
class Seating {
 public:
  struct Set {
    const Entry* slot;
    std::span<const Units> each;
    Amount pods;
    std::vector<VertexId>* seats;
  };

  Seating(std::span<const std::string> levels, std::vector<Set> sets, const Graph& graph,
          NodeRoom& room)
      : levels_(levels), sets_(std::move(sets)), graph_(graph), room_(room) {
    std::ranges::stable_sort(sets_, std::greater(), &Set::pods);
    for (const VertexId node : room.nodes(nullptr)) add_leaf(node);
    std::ranges::sort(leaves_, {}, &Leaf::path);
  }

  bool run(const QueueFacts& facts) {
    if (facts.level.empty()) return fill_fullest_first();
    const std::size_t asked = std::ranges::find(levels_, facts.level) - levels_.begin() + 1;
    if (facts.topology == QueueFacts::Topology::kHard) return seat_in_one(asked);
    for (std::size_t depth = asked + 1; depth-- > 0;) {
      if (seat_in_one(depth)) return true;
    }
    return false;
  }

 private:
  struct Leaf {
    VertexId node;
    /// Its labels' values, and then its name.
    std::vector<std::string> path;
  };
  struct Domain {
    std::span<const Leaf> leaves;
    Amount pods;
  };

  void add_leaf(VertexId node) {
    Leaf leaf{node, {}};
    const Properties& labels = graph_.properties(node);
    for (const std::string& level : levels_) {
      const auto label = labels.find(level);
      if (label == labels.end() && level != kHostnameLabel) return;
      leaf.path.push_back(label == labels.end() ? graph_.name(node) : label->second);
    }
    leaf.path.push_back(graph_.name(node));
    leaves_.push_back(std::move(leaf));
  }

  /// Those that agree in the first `depth` parts of their paths and have room, the tightest first.
  std::vector<Domain> domains_of(std::span<const Leaf> leaves, std::size_t depth,
                                 const Set& set) const {
    std::vector<Domain> domains;
    for (const Leaf& leaf : leaves) {
      const auto first = leaf.path.begin();
      if (domains.empty() ||
          !std::equal(first, first + depth, domains.back().leaves[0].path.begin())) {
        domains.push_back({{&leaf, 0}, 0});
      }
      Domain& domain = domains.back();
      domain.leaves = {domain.leaves.data(), domain.leaves.size() + 1};
      if (set.slot->constraint && !set.slot->constraint->admits(graph_, leaf.node)) continue;
      domain.pods = saturating_add(domain.pods, room_.pods_that_fit(leaf.node, set.each));
    }
    std::erase_if(domains, [](const Domain& domain) { return domain.pods == 0; });
    std::ranges::stable_sort(domains, {}, &Domain::pods);
    return domains;
  }

  void take(VertexId node, const Set& set, Amount pods) {
    room_.take(node, set.each, pods);
    set.seats->push_back(node);
  }

  bool seat(std::span<const Leaf> leaves, std::size_t depth, const Set& set, Amount pods) {
    std::vector<Domain> domains = domains_of(leaves, depth + 1, set);
    while (pods > 0 && !domains.empty()) {
      const auto best =
          std::ranges::lower_bound(domains, std::min(pods, domains.back().pods), {}, &Domain::pods);
      const Amount part = std::min(pods, best->pods);
      if (depth == levels_.size()) {
        take(best->leaves[0].node, set, part);
      } else {
        seat(best->leaves, depth + 1, set, part);
      }
      pods -= part;
      domains.erase(best);
    }
    return pods == 0;
  }

  bool seat_in_one(std::size_t depth) {
    const NodeRoom before = room_;
    for (const Domain& domain : domains_of(leaves_, depth, sets_.front())) {
      if (domain.pods < sets_.front().pods) continue;
      if (std::ranges::all_of(
              sets_, [&](const Set& set) { return seat(domain.leaves, depth, set, set.pods); })) {
        return true;
      }
      room_ = before;
      for (const Set& set : sets_) set.seats->clear();
    }
    return false;
  }

  bool fill_fullest_first() {
    return std::ranges::all_of(sets_, [&](const Set& set) {
      Amount left = set.pods;
      for (const Domain& node : domains_of(leaves_, levels_.size() + 1, set)) {
        if (left == 0) break;
        take(node.leaves[0].node, set, std::min(left, node.pods));
        left -= std::min(left, node.pods);
      }
      return left == 0;
    });
  }

  std::span<const std::string> levels_;
  /// The largest first.
  std::vector<Set> sets_;
  const Graph& graph_;
  NodeRoom& room_;
  std::vector<Leaf> leaves_;
};

const ResourceFlavor& picked(const Menu& menu, const Assignment& assignment, std::size_t choice) {
  return *menu.choices[choice].options[assignment.picks[choice]].flavor;
}

}  // namespace

bool has_topology(const Menu& menu, const Assignment& assignment) {
  for (std::size_t i = 0; i < assignment.picks.size(); ++i) {
    if (!picked(menu, assignment, i).topology.empty()) return true;
  }
  return false;
}

Request with_flavors(const Request& request, const Menu& menu, const Assignment& assignment,
                     const Graph& graph) {
  std::vector<NodeRules> gains(menu.sets.size());
  for (std::size_t i = 0; i < menu.choices.size(); ++i) {
    for (const std::size_t set : menu.choices[i].sets) {
      gains[set].add(picked(menu, assignment, i).rules);
    }
  }
  Request admitted = request;
  for (std::size_t i = 0; i < menu.sets.size(); ++i) {
    const SetDemand& set = menu.sets[i];
    Entry* const slot = set.slot == nullptr ? nullptr : &slots_among(admitted.resources)[i];
    if (set.pod() != nullptr) {
      change_pod(*slot, graph, [&](Pod& pod) {
        pod.rules.add(gains[i]);
        pod.queueing.is_admitted = true;
      });
    } else if (!gains[i].selector.empty()) {
      FilterPtr& filter = slot == nullptr ? admitted.constraint : slot->constraint;
      filter = both(filter, node_affinity_filter(gains[i].selector, std::nullopt));
    }
    if (assignment.counts[i] == set.most) continue;
    if (!slot->resize_range) slot->resize_range = slot->count;
    slot->is_dormant = assignment.counts[i] == 0;
    if (!slot->is_dormant) {
      slot->count = Count::series(slot->count.min(), assignment.counts[i], '+', set.step);
    }
  }
  return admitted;
}

std::optional<Seats> find_seats(const Request& request, const Menu& menu,
                                const Assignment& assignment, const Objects& objects,
                                const Engine& engine, std::string* why) {
  Seats seats(menu.sets.size());
  NodeRoom room(engine);
  for (std::size_t i = 0; i < menu.choices.size(); ++i) {
    const std::string& topology = picked(menu, assignment, i).topology;
    std::vector<Seating::Set> sets;
    for (const std::size_t set : menu.choices[i].sets) {
      if (topology.empty() || assignment.counts[set] == 0 || !seats[set].empty()) continue;
      sets.push_back({&slots_among(request.resources)[set], menu.sets[set].each,
                      assignment.counts[set], &seats[set]});
    }
    if (sets.empty()) continue;
    const Seating::Set first = sets.front();
    const QueueFacts& facts = pod_tag(first.slot->tag).pod->queueing;
    if (Seating(objects.topologies.at(topology), sets, engine.graph(), room).run(facts)) continue;
    if (why != nullptr) {
      const bool is_confined = facts.topology == QueueFacts::Topology::kHard;
      *why = fmt::format("topology: the flavor '{}' has no room for {} of '{}'{}{}",
                         *menu.choices[i].options[assignment.picks[i]].name,
                         counted(first.pods, "pod"), first.slot->label,
                         sets.size() > 1 ? " and its group" : "",
                         is_confined ? " in one " + facts.level : "");
    }
    return std::nullopt;
  }
  return seats;
}

SeatNames names_of(const Seats& seats, const Graph& graph) {
  SeatNames names(seats.size());
  for (std::size_t i = 0; i < seats.size(); ++i) {
    for (const VertexId node : seats[i]) names[i].push_back(graph.name(node));
    std::ranges::sort(names[i]);
  }
  return names;
}

Request seated(Request request, const SeatNames& seats, const Graph& graph) {
  for (std::size_t i = 0; i < seats.size(); ++i) {
    if (seats[i].empty()) continue;
    const Requirement among{"", Requirement::Test::kIn, seats[i]};
    change_pod(slots_among(request.resources)[i], graph,
               [&](Pod& pod) { pod.rules.selector.push_back(among); });
  }
  return request;
}

}  // namespace rq::kube::kueue
