#include "slurm/config.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"

namespace rq::slurm {

Amount Partition::billing_for(const Tres& tres, bool takes_largest) const {
  if (billing_weights.empty()) return amount_in(tres, "cpu");
  double sum = 0;
  double largest = 0;
  for (const auto& [resource, weight] : billing_weights) {
    if (!tres.contains(resource)) continue;
    const double cost = weight * static_cast<double>(tres.at(resource));
    if (takes_largest && !resource.starts_with("license/")) {
      largest = std::max(largest, cost);
    } else {
      sum += cost;
    }
  }
  return static_cast<Amount>(std::min<double>(sum + largest, kMaxSize));
}

std::optional<std::size_t> Config::find_node(std::string_view name) const {
  const auto found = std::ranges::lower_bound(nodes, name, precedes_naturally, &Node::name);
  if (found == nodes.end() || found->name != name) return std::nullopt;
  return found - nodes.begin();
}

std::optional<std::size_t> Config::find_partition(std::string_view name) const {
  const auto found = std::ranges::find(partitions, name, &Partition::name);
  if (found == partitions.end()) return std::nullopt;
  return found - partitions.begin();
}

NodeSet Config::nodes_named(std::string_view hosts) const {
  NodeSet set = no_nodes();
  if (equal_ignoring_case(hosts, "ALL")) return ~set;
  for (const std::string& name : expand_hosts(hosts)) {
    const std::optional<std::size_t> node = find_node(name);
    if (!node) throw Error("there is no node " + quote_briefly(name));
    set.set(*node);
  }
  return set;
}

std::vector<std::string> Config::names_of(const NodeSet& set) const {
  std::vector<std::string> names;
  for_each_node(set, [&](std::size_t n) { names.push_back(nodes[n].name); });
  return names;
}

void Config::count_up() {
  for (const Node& node : nodes) {
    for (const Gres& gres : node.gres) {
      if (std::ranges::count(gres_names, gres.name) == 0) gres_names.push_back(gres.name);
    }
  }
  for (Partition& partition : partitions) {
    Tres& total = partition.total = licenses;
    total["node"] = total["cpu"] = 0;
    for_each_node(partition.nodes, [&](std::size_t n) {
      ++total["node"];
      total["cpu"] += nodes[n].cpus();
      total["mem"] += nodes[n].real_memory;
      for (const Gres& gres : nodes[n].gres) add_gres(total, gres, gres.count);
    });
    total["billing"] = partition.billing_for(total, priority.bills_largest);
  }
}

void add_gres(Tres& tres, const Gres& gres, Amount count) {
  if (count == 0) return;
  const auto add = [&](const std::string& name) {
    Amount& total = tres["gres/" + lower_case(name)];
    total = saturating_add(total, count);
  };
  add(gres.name);
  if (!gres.type.empty()) add(gres.name + ":" + gres.type);
}

}  // namespace rq::slurm
