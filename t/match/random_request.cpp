#include <algorithm>

#include "t/match/scenario.hpp"

namespace rq::model {
namespace {

/// Admits the nodes that have the property `fast`, or those that lack it.
class Speed : public NodeFilter {
 public:
  explicit Speed(bool fast) : NodeFilter(fast ? "fast" : "^fast") {}
  bool admits(const Graph& graph, VertexId node) const override {
    return graph.properties(node).contains("fast") == (key() == "fast");
  }
  std::string reason(const Graph&, VertexId) const override { return "of another speed"; }
  bool depends_on(std::string_view property) const override { return property == "fast"; }
};

class RequestMaker {
 public:
  RequestMaker(Dice& dice, const Theme& theme, const World& world)
      : dice_(dice), theme_(theme), world_(world), graph_(world.graph()) {}

  std::vector<Entry> top_entries() {
    // A vertex on a random way down stands for the level above the request.
    VertexId above = world_.root();
    while (dice_.percent(graph_.type(above) == kCluster || graph_.type(above) == kRack ? 60 : 45)) {
      const std::vector<VertexId> branches = branches_of(above);
      if (branches.empty()) break;
      above = dice_.pick(branches);
    }
    std::vector<Entry> entries = list_below(above, false, true);
    if (entries.empty()) return {{.type = "node"}};
    if (above == world_.root() && dice_.percent(15)) return {{.type = "cluster", .with = entries}};
    return entries;
  }

  std::vector<Entry> pods() {
    std::vector<Entry> pods(dice_.between(1, theme_.pod_shapes));
    for (Entry& pod : pods) {
      pod = {.type = "slot", .count = count_up_to(4), .on_one_node = true};
      pod.with.push_back({.type = "core", .count = Count(dice_.between(1, 3))});
      if (dice_.percent(50)) {
        pod.with.push_back({.type = "memory", .count = Count(dice_.between(1, 5))});
      }
      if (dice_.percent(25)) pod.with.push_back({.type = "gpu"});
      if (dice_.percent(25)) pod.constraint = std::make_shared<Speed>(dice_.percent(70));
    }
    if (!world_.has_below(world_.root(), kRack) || dice_.percent(75)) return pods;
    return {{.type = "rack", .with = pods}};
  }

 private:
  std::vector<VertexId> branches_of(VertexId v) const {
    std::vector<VertexId> children = world_.children(v);
    std::erase_if(children, [&](VertexId c) { return world_.children(c).empty(); });
    return children;
  }

  std::vector<VertexId> leaves_of(VertexId v) const {
    std::vector<VertexId> children = world_.children(v);
    std::erase_if(children, [&](VertexId c) { return !world_.children(c).empty(); });
    return children;
  }

  Count count_up_to(Amount available, bool may_vary = true) {
    const int most = static_cast<int>(std::max<Amount>(available, 1));
    const int least = dice_.percent(45) ? 1 : dice_.between(1, dice_.percent(90) ? most : most + 2);
    if (!may_vary || !dice_.percent(theme_.ranges)) return Count(least);
    const int min = std::max(1, least / 2);
    switch (dice_.between(0, 5)) {
      case 0:
        return Count::series(min, kUnbounded);
      case 1:
        return Count::series(min, min + dice_.between(1, 4));
      case 2:
        return Count::series(min, min + 8, '+', dice_.between(2, 4));
      case 3:
        return Count::series(min, min * 9, '*', dice_.between(2, 3));
      case 4:
        return Count::series(2, 16, '^', 2);
      default:
        break;
    }
    Idset counts;
    for (const int count : {min, min + dice_.between(1, 4), most}) counts.insert(count);
    return Count::one_of(counts);
  }

  /// An entry that `example` would match. Its count is in keeping with what `above` has.
  Entry entry_like(VertexId example, VertexId above, bool in_slot) {
    Amount available = 0;
    for (const VertexId v : world_.subtree(above)) {
      if (graph_.type(v) == graph_.type(example)) available += world_.size(v);
    }
    Entry entry{.type = graph_.type_name(graph_.type(example)),
                .count = count_up_to(dice_.percent(50) ? available : available / 2)};
    if (dice_.percent(in_slot ? 6 : 15)) entry.exclusive = true;
    if (dice_.percent(85)) {
      entry.with = list_below(example, in_slot || entry.exclusive.has_value(), false);
    }
    if (!in_slot && entry.with.empty() && dice_.percent(70)) entry.exclusive = true;
    refine(entry, in_slot, example);
    return entry;
  }

  void refine(Entry& entry, bool in_slot, VertexId example) {
    if (in_slot && dice_.percent(theme_.refinements)) entry.exclusive = false;
    if (graph_.id(example) >= 0 && dice_.percent(theme_.refinements)) {
      entry.ids.emplace();
      for (int i = 0; i < 4; ++i) entry.ids->insert(graph_.id(example) + dice_.between(0, i));
    }
    if (entry.type == "memory" && entry.count.is_fixed() && dice_.percent(theme_.refinements)) {
      entry.unit = "MB";
      entry.count = Count(entry.count.min() * 1000 - dice_.pick({0, 1, 999}));
    }
  }

  /// Entries of distinct types, of which none lies below another.
  std::vector<Entry> entries_below(VertexId v, bool in_slot, bool is_top) {
    std::vector<Entry> entries;
    do {
      VertexId example = dice_.pick(world_.children(v));
      while (!world_.children(example).empty() && dice_.percent(theme_.skipped_levels)) {
        example = dice_.pick(world_.children(example));
      }
      if (!overlaps(entries, example)) entries.push_back(entry_like(example, v, in_slot));
    } while (dice_.percent(is_top && !in_slot ? theme_.several_tops : 55));
    if (theme_.power && !is_top && world_.node_of(v) != kNoVertex && dice_.percent(50)) {
      entries.push_back({.type = "power", .count = Count(dice_.between(1, 5))});
    }
    return entries;
  }

  /// Whether an entry has the type of the vertex, or one that lies above or below it anywhere.
  bool overlaps(const std::vector<Entry>& entries, VertexId v) const {
    const TypeId type = graph_.type(v);
    return std::ranges::any_of(entries, [&](const Entry& entry) {
      const TypeId other = *graph_.find_type(entry.type);
      return other == type || ever_contains(other, type) || ever_contains(type, other);
    });
  }

  bool ever_contains(TypeId outer, TypeId inner) const {
    for (VertexId v = 0; v < graph_.size(); ++v) {
      if (graph_.type(v) == outer && world_.has_below(v, inner)) return true;
    }
    return false;
  }

  Entry slot_below(VertexId v, bool is_top, const char* type = "slot") {
    return {.type = type,
            .count = count_up_to(is_top ? dice_.pick({2, 4, 9}) : 3),
            .label = "task" + std::to_string(++slots_),
            .with = entries_below(v, true, is_top)};
  }

  std::vector<Entry> list_below(VertexId v, bool in_slot, bool is_top) {
    if (world_.children(v).empty()) return {};
    const bool is_last_level = branches_of(v).empty();
    const bool has_slot = dice_.percent(in_slot ? 5 : is_last_level ? 80 : 35);
    if (theme_.flexible && has_slot && !in_slot && slots_ < 4) {
      if (!is_top && is_last_level && dice_.percent(50)) return shapes_below(v);
      return {slot_below(v, is_top, "xor_slot"), slot_below(v, is_top, "xor_slot")};
    }
    std::vector<Entry> entries =
        has_slot ? std::vector{slot_below(v, is_top)} : entries_below(v, in_slot, is_top);
    if (dice_.percent(theme_.side_by_side)) {
      entries.push_back(has_slot ? slot_below(v, is_top) : twin_of(entries.front(), v, in_slot));
    } else if (has_slot && !is_top && dice_.percent(20)) {
      add_pool_beside(entries, v, in_slot);
    }
    return entries;
  }

  std::vector<Entry> shapes_below(VertexId v) {
    std::vector<Entry> shapes = {slot_below(v, false), slot_below(v, false)};
    for (Entry& shape : shapes) {
      for (Entry& member : shape.with) member.count = Count(member.count.min());
    }
    return shapes;
  }

  Entry twin_of(const Entry& entry, VertexId v, bool in_slot) {
    std::vector<VertexId> examples = world_.subtree(v);
    std::erase_if(examples,
                  [&](VertexId e) { return graph_.type_name(graph_.type(e)) != entry.type; });
    return entry_like(dice_.pick(examples), v, in_slot);
  }

  void add_pool_beside(std::vector<Entry>& entries, VertexId v, bool in_slot) {
    const std::vector<VertexId> leaves = leaves_of(v);
    if (leaves.empty()) return;
    const VertexId pool = dice_.pick(leaves);
    if (!overlaps(entries.front().with, pool)) entries.push_back(entry_like(pool, v, in_slot));
  }

  Dice& dice_;
  const Theme& theme_;
  const World& world_;
  const Graph& graph_;
  int slots_ = 0;
};

/// An entry that holds nothing does not keep a later one off, as the checks would have it.
void hold_leaves(Entry& entry) {
  if (entry.with.empty()) entry.exclusive = true;
  std::ranges::for_each(entry.with, hold_leaves);
}

}  // namespace

Request random_request(Dice& dice, const Theme& theme, const World& world) {
  RequestMaker maker(dice, theme, world);
  Request request{"random", theme.pod_shapes > 0 ? maker.pods() : maker.top_entries()};
  if (theme.repeats) {
    std::vector<Entry> kinds = {request.resources.front(), maker.top_entries().front()};
    for (Entry& kind : kinds) {
      // A machine has too few of these for so many entries.
      while ((kind.type == "cluster" || kind.type == "rack") && !kind.with.empty()) {
        kind = Entry(kind.with.front());
      }
      hold_leaves(kind);
    }
    request.resources.resize(dice.between(5, 7));
    for (Entry& entry : request.resources) {
      entry = kinds[dice.percent(25) ? 1 : 0];
      entry.count = Count(dice.percent(80) ? 1 : 2);
    }
  }
  if (dice.percent(15)) request.constraint = std::make_shared<Speed>(dice.percent(70));
  return request;
}

}  // namespace rq::model
