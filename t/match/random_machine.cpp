#include <algorithm>
#include <map>

#include "t/match/scenario.hpp"

namespace rq::model {
namespace {

/// From the plainest to the oddest. The last is only for twins.
enum class Numbering {
  kPerParent,
  kAcrossMachine,
  kEqual,
  kAbsent,
  kFalling,
  kGaps,
  kRandom,
  kAcrossNode
};

const std::map<std::string, Ranking> kNamedPolicies = {
    {"low", {}},
    {"high", {.highest = true}},
    {"lonode", {.node_centric = true}},
    {"hinode", {.highest = true, .node_centric = true}},
    {"lonodex", {.node_centric = true, .whole_nodes = true}},
    {"hinodex", {.highest = true, .node_centric = true, .whole_nodes = true}},
    {"first", {.highest = true, .node_centric = true, .stops_early = true}},
    {"firstnodex",
     {.highest = true, .node_centric = true, .whole_nodes = true, .stops_early = true}},
    {"variation", {.variation = true}},
    {"locality", {.node_centric = true, .locality = true}},
    {"pack", {.packs = true}},
    {"spread", {.spreads = true}},
    {"best:1", {.stops_early = true, .sample = 1}},
    {"best:3", {.stops_early = true, .sample = 3}},
    {"best:8", {.stops_early = true, .sample = 8}},
};

void choose_policy(Dice& dice, const Theme& theme, Scenario& scenario) {
  std::string& policy = scenario.settings.policy;
  if (!theme.policies.empty() || dice.percent(75)) {
    policy = theme.policies.empty() ? dice.pick({"low", "high", "lonode", "hinode", "lonodex",
                                                 "hinodex", "first", "first", "firstnodex"})
                                    : dice.pick(theme.policies);
    scenario.ranking = kNamedPolicies.at(policy);
    return;
  }
  scenario.ranking = {dice.percent(50), dice.percent(50), dice.percent(25), dice.percent(60)};
  policy = scenario.ranking.highest ? "policy=high" : "policy=low";
  if (scenario.ranking.node_centric) policy += " node_centric=true";
  if (scenario.ranking.whole_nodes) policy += " node_exclusive=true";
  if (scenario.ranking.stops_early) policy += " stop_on_1_matches=true";
}

std::string random_filters(Dice& dice) {
  std::string filters;
  for (int rules = dice.percent(60) ? 0 : dice.between(1, 3); rules > 0; --rules) {
    filters += filters.empty() ? "" : ",";
    filters += dice.pick({"ALL:", "ALL:", "ALL:", "rack:", "node:", "socket:", "cluster:"});
    filters += dice.pick({"core", "core", "node", "gpu", "memory", "socket"});
  }
  return filters;
}

/// A vertex and its contents, before they have ids.
struct Sketch {
  std::string type;
  Amount size = 1;
  std::vector<Sketch> children = {};

  void add(int count, const Sketch& child) { children.insert(children.end(), count, child); }
};

class MachineMaker {
 public:
  MachineMaker(Dice& dice, const Theme& theme)
      : dice_(dice),
        theme_(theme),
        has_twins_(dice.percent(theme.twins)),
        has_mixed_sizes_(dice.percent(theme.mixed_sizes)),
        has_mixed_depths_(dice.percent(theme.mixed_depths)),
        is_irregular_(dice.percent(40)),
        is_interleaved_(!has_twins_ && dice.percent(20)),
        has_sockets_(dice.percent(60)),
        has_memory_on_nodes_(dice.percent(35)),
        wide_type_(dice.percent(theme.wide) ? dice.pick({"node", "core"}) : "") {
    const Numbering oddest =
        dice.percent(theme.odd_ids) ? Numbering::kRandom : Numbering::kAcrossMachine;
    for (const char* type : {"rack", "node", "socket", "core", "gpu", "memory", "ssd"}) {
      numbering_[type] = Numbering{dice.between(0, static_cast<int>(oddest))};
      graph_.add_type(type);
    }
    if (!has_twins_) return;
    for (const char* type : {"socket", "core", "gpu", "memory"}) {
      numbering_[type] =
          dice.pick({Numbering::kPerParent, Numbering::kAcrossNode, Numbering::kFalling});
    }
  }

  Graph make(const std::string& subsystem) {
    subsystem_ = graph_.add_subsystem(subsystem);
    const Sketch cluster = sketch_cluster();
    const VertexId root = add_vertex(cluster, 0);
    graph_.set_root(subsystem_, root);
    // Level by level, as a recipe makes them, or depth first, as a JGF file has them.
    const bool by_level = dice_.percent(50);
    for (waiting_ = {{root, &cluster}}; !waiting_.empty();) {
      const auto next = by_level ? waiting_.begin() : waiting_.end() - 1;
      const auto [parent, sketch] = *next;
      waiting_.erase(next);
      add_children(parent, *sketch);
    }
    if (theme_.power) add_power();
    if (dice_.percent(theme_.odd_ids / 2)) shuffle_serials();
    return std::move(graph_);
  }

 private:
  int up_to(int most) { return dice_.between(1, theme_.tiny ? std::min(most, 3) : most); }

  void add_pools(Sketch& parent, const std::string& type, int count, Amount size) {
    for (; count > 0; --count) {
      const bool varies = has_mixed_sizes_ && (size > 1 || dice_.percent(10));
      parent.add(1, {type, varies ? dice_.pick({1, 2, 4, 6}) : size});
    }
  }

  Sketch sketch_node() {
    const bool has_sockets = has_mixed_depths_ ? dice_.percent(50) : has_sockets_;
    Sketch inner{has_sockets ? "socket" : "node"};
    add_pools(inner, "core", wide_type_ == "core" ? dice_.between(60, 135) : up_to(6), 1);
    add_pools(inner, "gpu", dice_.between(0, 2), 1);
    if (!has_memory_on_nodes_) add_pools(inner, "memory", dice_.between(0, 3), 4);
    Sketch node = has_sockets ? Sketch{"node"} : inner;
    if (has_sockets) node.add(up_to(wide_type_.empty() && !theme_.tiny ? 3 : 2), inner);
    if (has_sockets && has_mixed_depths_ && dice_.percent(25)) {
      node = {"node", 1, {{"numa", 1, node.children}, {"numa", 1, {inner}}}};
    }
    if (has_memory_on_nodes_) add_pools(node, "memory", up_to(3), 4);
    return node;
  }

  int nodes_per_rack() {
    if (wide_type_ == "node") return dice_.between(62, 70);
    if (wide_type_ == "core") return up_to(2);
    return up_to(has_twins_ ? 8 : 5);
  }

  Sketch sketch_cluster() {
    std::vector<Sketch> kinds(is_irregular_ || has_mixed_depths_ ? 3 : 1);
    for (Sketch& kind : kinds) kind = sketch_node();
    if (dice_.percent(8)) kinds.push_back({"node"});
    if (dice_.percent(8)) kinds.push_back({"storage_node", 1, {{"ssd", 4}, {"ssd", 4}}});
    const int ssds = dice_.percent(25) ? up_to(2) : 0;
    const int nodes = nodes_per_rack();
    const auto fill = [&](Sketch& parent) {
      for (int n = is_irregular_ ? std::max(1, nodes - dice_.between(0, 2)) : nodes; n > 0; --n) {
        parent.add(1, dice_.pick(kinds));
      }
      add_pools(parent, "ssd", ssds, 4);
    };
    Sketch cluster{"cluster"};
    cluster.add(dice_.between(0, theme_.tiny || !wide_type_.empty() ? 1 : 3), {"rack"});
    for (Sketch& rack : cluster.children) fill(rack);
    if (cluster.children.empty() || (has_mixed_depths_ && dice_.percent(40))) fill(cluster);
    return cluster;
  }

  std::int64_t next_id(VertexId parent, const std::string& type, int among_siblings) {
    switch (numbering_[type]) {
      case Numbering::kPerParent:
        return among_siblings;
      case Numbering::kAcrossMachine:
        return made_[type]++;
      case Numbering::kAcrossNode:
        return among_siblings + (graph_.type(parent) == kSocket ? 200 * graph_.id(parent) : 0);
      case Numbering::kEqual:
        return 3;
      case Numbering::kAbsent:
        return -1;
      case Numbering::kFalling:
        return 200 - among_siblings;
      case Numbering::kGaps:
        return made_[type] += dice_.pick({1, 1, 1, 2});
      case Numbering::kRandom:
        break;
    }
    return dice_.between(0, 7);
  }

  VertexId add_vertex(const Sketch& sketch, std::int64_t id) {
    const Kind kind{
        graph_.add_type(sketch.type),       sketch.type, sketch.type, id >= 0, sketch.size,
        sketch.type == "memory" ? "GB" : ""};
    const bool is_node = kind.type == kNode;
    const VertexId v = graph_.add_vertex(graph_.add_kind(kind), id, is_node ? ranks_++ : -1);
    if ((is_node || kind.type == kStorageNode) && dice_.percent(60)) {
      graph_.set_property(v, "fast", "");
    }
    if (dice_.percent(is_node ? 80 : 10)) {
      graph_.set_property(v, "perf_class", dice_.pick({"1", "2", "2", "3", "5", "10000"}));
    }
    return v;
  }

  void add_children(VertexId parent, const Sketch& sketch) {
    std::vector<const Sketch*> children;
    for (const Sketch& child : sketch.children) {
      const int end = static_cast<int>(children.size());
      children.insert(children.begin() + (is_interleaved_ ? dice_.between(0, end) : end), &child);
    }
    std::map<std::string, int> siblings;
    for (const Sketch* child : children) {
      const VertexId v = add_vertex(*child, next_id(parent, child->type, siblings[child->type]++));
      graph_.add_edges(subsystem_, parent, v);
      waiting_.emplace_back(v, child);
    }
  }

  /// A panel feeds two units, which feed the nodes in turn. Any of them may have a limit.
  void add_power() {
    const SubsystemId power = graph_.add_subsystem("power");
    const VertexId machine_size = graph_.size();
    const auto limit = [&](VertexId feed, int most) {
      const Kind watts{graph_.add_type("power"), "power", "power", true,
                       dice_.between(2, most),   "W",     true};
      graph_.add_edges(power, feed, graph_.add_vertex(graph_.add_kind(watts), 0, -1));
    };
    const VertexId panel = add_vertex({"panel"}, 0);
    graph_.set_root(power, panel);
    limit(panel, 30);
    const VertexId units[] = {add_vertex({"pdu"}, 0), add_vertex({"pdu"}, 1)};
    for (const VertexId unit : units) {
      graph_.add_edges(power, panel, unit);
      if (dice_.percent(80)) limit(unit, 16);
    }
    for (VertexId v = 0; v < machine_size; ++v) {
      if (graph_.type(v) == kNode) graph_.add_edges(power, units[graph_.rank(v) % 2], v);
    }
  }

  void shuffle_serials() {
    std::vector<std::int64_t> serials;
    for (int v = 0; v < static_cast<int>(graph_.size()); ++v) {
      serials.insert(serials.begin() + dice_.between(0, v), v);
    }
    for (VertexId v = 0; v < graph_.size(); ++v) graph_.set_serial(v, serials[v]);
  }

  Dice& dice_;
  const Theme& theme_;
  bool has_twins_;
  bool has_mixed_sizes_;
  bool has_mixed_depths_;
  bool is_irregular_;
  bool is_interleaved_;
  bool has_sockets_;
  bool has_memory_on_nodes_;
  /// The type of which there are more than 64 siblings, or "".
  std::string wide_type_;
  std::map<std::string, Numbering> numbering_;
  std::map<std::string, std::int64_t> made_;
  std::int32_t ranks_ = 0;
  Graph graph_;
  SubsystemId subsystem_ = kContainment;
  std::vector<std::pair<VertexId, const Sketch*>> waiting_;
};

void copy_subtree(const World& world, VertexId original, VertexId parent, std::int64_t id,
                  Graph& graph) {
  std::int64_t serial = 0;
  for (VertexId v = 0; v < graph.size(); ++v) serial = std::max(serial, graph.serial(v) + 1);
  const std::int32_t rank = graph.rank(original) < 0 ? -1 : static_cast<std::int32_t>(serial);
  const VertexId copy = graph.add_vertex(graph.kind_id(original), id, rank);
  graph.set_serial(copy, serial);
  graph.add_edges(world.dominant(), parent, copy);
  for (const VertexId child : world.children(original)) {
    copy_subtree(world, child, copy, graph.id(child), graph);
  }
}

}  // namespace

Scenario random_scenario(Dice& dice, const Theme& theme) {
  const bool is_virtual = !theme.power && dice.percent(theme.other_dominant);
  Scenario scenario;
  scenario.graph = MachineMaker(dice, theme).make(is_virtual ? "virtual1" : "containment");
  scenario.settings.subsystems = is_virtual ? "VA" : theme.power ? "C+PA" : "CA";
  scenario.settings.traverser = theme.flexible ? "flexible" : "simple";
  scenario.settings.prune_filters = random_filters(dice);
  choose_policy(dice, theme, scenario);
  for (const char* type : {"memory", "ssd"}) {
    if (dice.percent(theme.divisible)) scenario.graph.make_divisible(scenario.graph.add_type(type));
  }
  return scenario;
}

Graph grown(Dice& dice, const World& world) {
  Graph graph = world.graph();
  const VertexId leaf = dice.pick(world.subtree(world.root()));
  const VertexId original = leaf != world.root() && dice.percent(50) ? world.parent(leaf) : leaf;
  if (original == world.root()) return graph;
  const std::int64_t id = graph.id(original) < 0 ? -1 : graph.id(original) + dice.between(0, 9);
  copy_subtree(world, original, world.parent(original), id, graph);
  return graph;
}

}  // namespace rq::model
