#include "engine/subgraph.hpp"

namespace rq {
namespace {

void collect_idle_nodes(const Ledger& ledger, const Branch& branch, std::vector<VertexId>& nodes) {
  const Tree& tree = ledger.tree();
  const Holds& holds = ledger.holds();
  const Window always = Window::from(ledger.now(), 0);
  for (WordId w = branch.first_word; w < branch.end_word; ++w) {
    for (const unsigned bit : Bits{tree.word(w).all & ~holds.down(w) & ~holds.held(w, always)}) {
      const Place place{w, bit};
      if (tree.is_repeat(place)) continue;
      const Branch* const below =
          tree.is_branch(place) ? &tree.branch(tree.branch_at(place)) : nullptr;
      if (tree.run_at(place).type != kNode) {
        if (below != nullptr) collect_idle_nodes(ledger, *below, nodes);
      } else if (holds.peak_share(place, always) == 0 &&
                 (below == nullptr || holds.idle_below(*below, always))) {
        nodes.push_back(tree.vertex_at(place));
      }
    }
  }
}

}  // namespace

Graph subgraph(const Engine& engine, const Placement& placement) {
  const Graph& graph = engine.graph();
  const Tree& tree = engine.tree();
  std::vector<bool> removed(graph.size(), true);
  const auto keep = [&](WordId w, Mask mask) {
    for (const unsigned bit : Bits{mask}) removed[tree.vertex_at({w, bit})] = false;
  };
  for (const Cut& cut : placement.cuts) {
    keep(cut.word, cut.shown);
    for (const unsigned bit : Bits{cut.exclusive & tree.word(cut.word).branches}) {
      const Branch& branch = tree.branch(tree.branch_at({cut.word, bit}));
      if (placement.takes_children_of(branch)) continue;
      for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
        keep(w, tree.word(w).all);
      }
    }
  }
  // The auxiliary subsystems keep their ways to what is kept, without their other pools.
  for (const SubsystemId s : engine.subsystems().subspan(1)) {
    removed[graph.root(s)] = false;
    for (VertexId kept = 0; kept < graph.size(); ++kept) {
      if (removed[kept]) continue;
      for (VertexId v = graph.parent(s, kept); v != kNoVertex && removed[v];
           v = graph.parent(s, v)) {
        removed[v] = false;
      }
    }
  }

  std::vector<VertexId> new_ids;
  Graph part = graph.without(removed, new_ids);
  for (const Share& share : placement.shares) {
    part.set_size(new_ids[tree.vertex_at(share.place)], share.amount);
  }
  return part;
}

std::vector<VertexId> idle_nodes(const Engine& engine) {
  std::vector<VertexId> nodes;
  collect_idle_nodes(engine.ledger(), engine.tree().branch(Tree::kTop), nodes);
  return nodes;
}

}  // namespace rq
