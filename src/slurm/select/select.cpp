#include "slurm/select/select.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "base/spelling.hpp"
#include "slurm/select/choice.hpp"

namespace rq::slurm {
namespace {

class Selector {
 public:
  Selector(const Demand& demand, const Room& room, const Config& config, std::uint64_t& work)
      : demand_(demand), shape_(demand.shape), room_(room), config_(config), work_(work) {}

  std::optional<Allocation> select(NodeSet nodes) {
    if (config_.is_cons_res) usable_ = nodes;
    nodes &= room_.open();
    std::vector<Offer> offers;
    offers.reserve(nodes.count());
    work_ += 16 + nodes.num_blocks() + 2 * offers.capacity();
    for_each_node(nodes, [&](std::size_t n) {
      const Offer offer = offer_of(n, demand_, room_, config_);
      if (offer.cpus > 0) offers.push_back(offer);
    });
    if (std::ssize(offers) < shape_.min_nodes) return std::nullopt;
    required_ = demand_.required;
    for (const Constraint::Quota& quota : demand_.constraint.quotas) {
      if (!meet(quota, offers)) return std::nullopt;
    }
    // With gpus to find, it takes no more nodes than those need.
    const std::vector<Offer> chosen = search_by_weight(
        std::move(offers),
        {demand_.cpus, shape_.gpus, shape_.min_nodes,
         shape_.gpus > 0 ? shape_.min_nodes : demand_.wanted_nodes, shape_.max_nodes});
    if (chosen.empty()) return std::nullopt;
    return lay_out(chosen, demand_, room_, config_);
  }

 private:
  bool is_required(const Offer& offer) const { return !required_.empty() && required_[offer.node]; }

  /// The nodes for a feature with a count are chosen first, and are then required.
  bool meet(const Constraint::Quota& quota, std::vector<Offer> offers) {
    std::erase_if(offers, [&](const Offer& offer) { return !quota.nodes[offer.node]; });
    NodeSet all = std::exchange(required_, {});
    all.resize(config_.nodes.size());
    const Amount count = quota.count - static_cast<Amount>((all & quota.nodes).count());
    std::erase_if(offers, [&](const Offer& offer) { return all[offer.node]; });
    if (count > 0) {
      const std::vector<Offer> chosen =
          search_by_weight(std::move(offers), {count, 0, count, count, count});
      if (chosen.empty()) return false;
      for (const Offer& offer : chosen) all.set(offer.node);
    }
    required_ = std::move(all);
    return true;
  }

  /// cons_res knows nothing of weights. It is shown the lightest nodes, and then more and more.
  std::vector<Offer> search_by_weight(std::vector<Offer> offers, const Wanted& wanted) const {
    if (!config_.is_cons_res) return search(std::move(offers), wanted);
    const auto weight_of = [&](const Offer& offer) { return config_.nodes[offer.node].weight; };
    std::set<Amount> weights;
    for (Offer& offer : offers) {
      weights.insert(weight_of(offer));
      offer.weight = 0;
    }
    for (const Amount heaviest : weights) {
      std::vector<Offer> shown = offers;
      std::erase_if(shown, [&](const Offer& offer) {
        return weight_of(offer) > heaviest && !is_required(offer);
      });
      Amount busy_or_not = 0;
      for_each_node(usable_, [&](std::size_t n) {
        busy_or_not += config_.nodes[n].weight <= heaviest ? 1 : 0;
      });
      if (busy_or_not < wanted.nodes && heaviest != *weights.rbegin()) continue;
      if (std::vector<Offer> chosen = search(std::move(shown), wanted); !chosen.empty()) {
        return chosen;
      }
    }
    return {};
  }

  /// Each time that it fails, it tries again without the nodes that offer least.
  std::vector<Offer> search(std::vector<Offer> offers, const Wanted& wanted) const {
    const auto size_of = [](const Offer& offer) { return offer.cpus + offer.gpus; };
    while (may_suffice(offers, wanted)) {
      if (std::vector<Offer> chosen = attempt(offers, wanted); !chosen.empty()) return chosen;
      Amount least = kUnbounded;
      Amount most = 0;
      for (const Offer& offer : offers) {
        if (!is_required(offer)) least = std::min(least, size_of(offer));
        most = std::max(most, size_of(offer));
      }
      Amount spare = std::ssize(offers) - wanted.min_nodes;
      if (least >= most || spare <= 0) break;
      std::erase_if(offers, [&](const Offer& offer) {
        return size_of(offer) == least && !is_required(offer) && spare-- > 0;
      });
    }
    return {};
  }

  /// False only if no choice among them could do.
  static bool may_suffice(std::span<const Offer> offers, const Wanted& wanted) {
    Supply all;
    for (const Offer& offer : offers) all.add(offer);
    if (all.nodes < wanted.min_nodes || wanted.max_nodes < wanted.min_nodes ||
        all.gpus < wanted.gpus || all.cpus < wanted.cpus) {
      return false;
    }
    if (all.nodes <= wanted.max_nodes || wanted.max_nodes == 1) return true;
    std::vector<Amount> cpus(offers.size());
    std::ranges::transform(offers, cpus.begin(), &Offer::cpus);
    const auto end = cpus.begin() + wanted.max_nodes;
    std::ranges::nth_element(cpus, end, std::greater());
    return std::reduce(cpus.begin(), end) >= wanted.cpus;
  }

  std::vector<Offer> attempt(std::span<const Offer> offers, const Wanted& wanted) const {
    work_ += 4 * offers.size();
    Choice choice(offers, demand_, wanted);
    auto missing = static_cast<Amount>(required_.count());
    for (std::size_t i = 0; i < offers.size() && missing > 0; ++i) {
      if (!is_required(offers[i])) continue;
      choice.take(i);
      --missing;
    }
    if (missing > 0 || choice.left().max_nodes < 0) return {};
    if (shape_.spreads) {
      choose_in_order(choice, {});
    } else if (demand_.takes_least_loaded) {
      choose_in_order(choice, [&](const Offer& a, const Offer& b) {
        if (config_.is_cons_res) return a.cpus > b.cpus;
        return room_.cores(a.node) * config_.nodes[b.node].cores >
               room_.cores(b.node) * config_.nodes[a.node].cores;
      });
    } else if (!config_.switches.empty() && !shape_.is_contiguous) {
      (config_.is_cons_res ? choose_by_best_fit : choose_by_switches)(choice, config_);
    } else {
      choose_neighbours(choice, shape_.is_contiguous);
    }
    return choice.is_enough() ? choice.taken() : std::vector<Offer>();
  }

  const Demand& demand_;
  const JobShape& shape_;
  const Room& room_;
  const Config& config_;
  std::uint64_t& work_;
  NodeSet usable_;
  NodeSet required_;
};

}  // namespace

std::optional<Allocation> select_nodes(const Demand& demand, const NodeSet& usable,
                                       const Room& room, const Config& config,
                                       std::uint64_t* work) {
  std::uint64_t uncounted = 0;
  for (const NodeSet& choice : demand.constraint.choices) {
    if (auto allocation = Selector(demand, room, config, work != nullptr ? *work : uncounted)
                              .select(choice & usable)) {
      return allocation;
    }
  }
  return std::nullopt;
}

NodeSet nodes_that_offer(const Demand& demand, NodeSet nodes, const Room& room,
                         const Config& config) {
  for_each_node(nodes,
                [&](std::size_t n) { nodes[n] = offer_of(n, demand, room, config).cpus > 0; });
  return nodes;
}

std::string why_no_nodes(const Demand& demand, const Partition& partition, const NodeSet& usable,
                         const Room& room, const Config& config) {
  const JobShape& shape = demand.shape;
  // In the order of Offer::Lack.
  constexpr std::string_view kLacks[] = {"could take a part",
                                         "with too few CPUs",
                                         "with too little memory",
                                         "without the gpus or other generic resources",
                                         "with too little temporary disk",
                                         "not idle"};
  std::map<std::string_view, Amount> causes;
  Supply supply;
  NodeSet offering = config.no_nodes();
  for_each_node(partition.nodes, [&](std::size_t n) {
    const Offer offer = offer_of(n, demand, room, config);
    const bool is_offered = demand.eligible[n] && usable[n] && offer.cpus > 0;
    ++causes[!demand.eligible[n] ? "excluded or without its features"
             : !usable[n]        ? "down or reserved"
                                 : kLacks[offer.lack]];
    if (is_offered) supply.add(offer);
    offering[n] = is_offered;
  });
  std::vector<std::string> census;
  census.reserve(causes.size());
  for (const auto& [cause, count] : causes) census.push_back(fmt::format("{} {}", count, cause));

  std::string need;
  if (!demand.required.empty() && !demand.required.is_subset_of(offering)) {
    need = hosts_text(config.names_of(demand.required - offering));
  } else if (shape.min_nodes > shape.max_nodes) {
    need = fmt::format("{} for its tasks, and may have {}", counted(shape.min_nodes, "node"),
                       shape.max_nodes);
  } else if (supply.nodes < shape.min_nodes) {
    need =
        fmt::format("{} with {}", counted(shape.min_nodes, "node"),
                    counted(shape.max_nodes == 1 ? demand.cpus : shape.min_cpus_per_node, "CPU"));
    if (shape.memory.mib > 0) {
      constexpr std::string_view kPer[] = {"", "", " a CPU", " a gpu"};
      need += fmt::format(", {}{}", mib_text(shape.memory.mib), kPer[shape.memory.per]);
    }
    if (gpus_per_node(shape) > 0) need += ", " + counted(gpus_per_node(shape), "gpu");
    if (shape.is_exclusive) need += ", and no other job";
  } else if (supply.gpus < shape.gpus) {
    need = fmt::format("{}, and {} can be had", counted(shape.gpus, "gpu"), supply.gpus);
  } else if (supply.cpus < demand.cpus) {
    need = fmt::format("{}, and {} can be had", counted(demand.cpus, "CPU"), supply.cpus);
  } else {
    need = fmt::format("{} on at most {}, and Slurm's search finds no such set",
                       counted(demand.cpus, "CPU"),
                       counted(std::min(shape.max_nodes, supply.nodes), "node"));
  }
  return fmt::format("it needs {}; {} has {}: {}", need, partition.name,
                     counted(static_cast<Amount>(partition.nodes.count()), "node"),
                     fmt::join(census, ", "));
}

}  // namespace rq::slurm
