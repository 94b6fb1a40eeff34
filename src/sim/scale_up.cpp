#include "sim/scale_up.hpp"

#include <algorithm>
#include <limits>

namespace rq {
namespace {

class Estimator {
 public:
  Estimator(Engine& engine, std::span<const Headroom> groups, const Packer& pack)
      : engine_(engine), groups_(groups), pack_(pack), up_(groups.size()), before_(pack()) {}
  ~Estimator() {
    for (std::size_t group = 0; group < groups_.size(); ++group) bring_up(group, 0);
  }
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;

  std::vector<std::size_t> run(std::span<const Expander> expanders, std::mt19937_64& random) {
    if (before_.is_complete) return up_;
    std::vector<Option> options;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      if (const std::optional<Option> option = option_of(group)) options.push_back(*option);
      bring_up(group, 0);
    }
    if (options.empty()) return mix();
    for (const Expander expander : expanders) {
      const auto score = [&](const Option& option) { return cost_of(option, expander); };
      const double best = score(std::ranges::min(options, {}, score));
      std::erase_if(options, [&](const Option& option) { return score(option) > best + 1e-9; });
    }
    const Option& chosen = options[random() % options.size()];
    std::vector<std::size_t> counts(groups_.size());
    counts[chosen.group] = chosen.nodes;
    return counts;
  }

 private:
  struct Option {
    std::size_t group;
    std::size_t nodes;
    Packing packing;
  };

  void bring_up(std::size_t group, std::size_t count) {
    const std::span<const VertexId> nodes = groups_[group].nodes;
    while (up_[group] < count) engine_.set_down(nodes[up_[group]++], false);
    while (up_[group] > count) engine_.set_down(nodes[--up_[group]], true);
  }

  Packing with(std::size_t group, std::size_t count) {
    bring_up(group, count);
    return pack_();
  }

  /// The fewest nodes that place as much as `enough` does, of which `least` might be one. They are
  /// left up.
  Option trimmed_to_fewest(Option enough, std::size_t least) {
    const Amount tasks = enough.packing.tasks;
    while (least < enough.nodes) {
      // Far fewer than all will mostly do.
      const std::size_t count = std::min(2 * least, (least + enough.nodes) / 2);
      if (const Packing packing = with(enough.group, count); packing.tasks >= tasks) {
        enough = {enough.group, count, packing};
      } else {
        least = count + 1;
      }
    }
    bring_up(enough.group, enough.nodes);
    return enough;
  }

  std::optional<Option> option_of(std::size_t group) {
    const std::size_t all = groups_[group].nodes.size();
    if (all == 0) return std::nullopt;
    Option option{group, 1, with(group, 1)};
    if (!option.packing.is_complete && all > 1) {
      const Packing most = with(group, all);
      if (most.tasks > option.packing.tasks) option = trimmed_to_fewest({group, all, most}, 2);
    }
    return option.packing.tasks > before_.tasks ? std::optional(option) : std::nullopt;
  }

  /// For a gang whose parts need different groups. The dearest group gives up its nodes first.
  std::vector<std::size_t> mix() {
    std::vector<std::size_t> order;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      if (!groups_[group].nodes.empty()) order.push_back(group);
    }
    if (order.size() < 2) return up_;
    for (const std::size_t group : order) bring_up(group, groups_[group].nodes.size());
    const Packing most = pack_();
    if (most.tasks <= before_.tasks) return std::vector<std::size_t>(groups_.size());
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return price_of(i); });
    for (const std::size_t group : order) trimmed_to_fewest({group, up_[group], most}, 0);
    return up_;
  }

  double price_of(std::size_t group) const {
    const NodeGroupSpec& spec = *groups_[group].spec;
    return spec.hourly_price > 0 ? spec.hourly_price : spec.price;
  }

  /// The idle share of the new nodes' cores, and that of their memory.
  double waste_of(const Option& option) const {
    const std::vector<Amount> units = units_of_node(engine_, groups_[option.group].nodes.front());
    const auto idle = [&](std::optional<TypeId> type, Amount used) {
      if (!type || units[*type] == 0) return 0.0;
      return 1 - static_cast<double>(used) / static_cast<double>(units[*type]) /
                     static_cast<double>(option.nodes);
    };
    return idle(kCore, option.packing.cores - before_.cores) +
           idle(engine_.graph().find_type("memory"), option.packing.memory - before_.memory);
  }

  /// Lower is better.
  double cost_of(const Option& option, Expander expander) const {
    const auto tasks = static_cast<double>(option.packing.tasks - before_.tasks);
    const auto nodes = static_cast<double>(option.nodes);
    switch (expander) {
      case Expander::kLeastWaste:
        return waste_of(option);
      case Expander::kMostPods:
        return -tasks;
      case Expander::kLeastNodes:
        return nodes;
      case Expander::kPrice:
        return price_of(option.group) > 0 ? price_of(option.group) * nodes / tasks
                                          : std::numeric_limits<double>::max();
      case Expander::kPriority:
        return -static_cast<double>(groups_[option.group].spec->priority);
      case Expander::kRandom:
        break;
    }
    return 0;
  }

  Engine& engine_;
  std::span<const Headroom> groups_;
  const Packer& pack_;
  /// How many of each group's nodes are up.
  std::vector<std::size_t> up_;
  Packing before_;
};

}  // namespace

Packing::Packing(const Engine& engine, Amount placed, bool has_all)
    : tasks(placed), is_complete(has_all), cores(engine.ledger().filters().used(kCore)) {
  if (const auto type = engine.graph().find_type("memory")) {
    memory = engine.ledger().filters().used(*type);
  }
}

std::vector<std::size_t> scale_up(Engine& engine, std::span<const Headroom> groups,
                                  std::span<const Expander> expanders, const Packer& pack,
                                  std::mt19937_64& random) {
  return Estimator(engine, groups, pack).run(expanders, random);
}

std::vector<Amount> units_of_node(Engine& engine, VertexId node) {
  const Claim all{node, engine.graph().kind(node).size, true, true};
  return units_taken(engine.tree(), engine.placement_of({&all, 1}));
}

}  // namespace rq
