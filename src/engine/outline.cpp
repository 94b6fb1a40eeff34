#include "engine/outline.hpp"

#include "base/hostlist.hpp"

namespace rq {
namespace {

void add(std::vector<Outline::Use>& uses, const Outline::Use& use, Amount times) {
  auto same = std::ranges::find_if(uses, [&](const Outline::Use& other) {
    return other.type == use.type && other.unit == use.unit;
  });
  if (same == uses.end()) same = uses.insert(same, {use.type, use.unit});
  same->used += use.used * times;
  same->unavailable += use.unavailable * times;
  same->total += use.total * times;
}

class Outliner {
 public:
  Outliner(const Engine& engine, SubsystemId subsystem)
      : graph_(engine.graph()),
        tree_(engine.tree()),
        holds_(engine.ledger().holds()),
        subsystem_(subsystem),
        is_auxiliary_(subsystem != tree_.dominant()),
        children_(engine.paths().children(subsystem)),
        now_{engine.now(), engine.now() + 1},
        taken_(tree_.word_count()) {
    for (const auto& [id, booking] : engine.ledger().bookings()) {
      if (!booking.window.contains(now_.start)) continue;
      for (const Cut& cut : booking.placement.cuts) taken_[cut.word] |= cut.exclusive;
    }
  }

  Outline outline(VertexId top) {
    bool closed = false;
    for (VertexId v = graph_.parent(subsystem_, top); v != kNoVertex;
         v = graph_.parent(subsystem_, v)) {
      closed |= is_down(v) || is_taken(v);
    }
    Outline outline = outline_below(top, closed);
    outline.names = graph_.name(top);
    return outline;
  }

 private:
  /// Siblings that look alike.
  struct Fold {
    Outline outline;
    Hostlist names;
  };

  bool is_down(VertexId v) const {
    return has(holds_.down(tree_.place_of(v).word), tree_.place_of(v).bit);
  }
  bool is_taken(VertexId v) const {
    return has(taken_[tree_.place_of(v).word], tree_.place_of(v).bit);
  }

  Outline::Use use_of(VertexId leaf, bool closed) const {
    const Kind& kind = graph_.kind(leaf);
    Amount used = is_taken(leaf) ? kind.size : 0;
    if (used == 0 && kind.divisible) used = holds_.peak_share(tree_.place_of(leaf), now_);
    const Amount unavailable = closed ? std::max<Amount>(kind.size - used, 0) : 0;
    return {kind.type, kind.unit, used, unavailable, kind.size};
  }

  Outline outline_below(VertexId v, bool closed) {
    Outline outline;
    outline.is_down = is_down(v);
    if (!children_.any(v)) {
      outline.uses.push_back(use_of(v, closed || outline.is_down));
      return outline;
    }
    outline.is_held = is_taken(v);
    closed |= outline.is_down || outline.is_held;

    std::vector<Fold> folds;
    std::map<std::vector<Amount>, std::size_t> by_look;
    children_.for_each(v, [&](VertexId child) {
      if (graph_.parent(subsystem_, child) != v) return;
      Outline one = outline_below(child, closed);
      std::vector<Amount> look = {graph_.type(child)};
      if (one.children.empty()) {
        look.push_back(one.is_down ? -1 : -2);
      } else {
        append_look(one, look);
      }
      const auto [known, is_new] = by_look.try_emplace(std::move(look), folds.size());
      if (is_new) {
        folds.push_back({std::move(one), {}});
      } else {
        Outline& fold = folds[known->second].outline;
        ++fold.count;
        if (one.children.empty()) add(fold.uses, one.uses.front(), 1);
      }
      folds[known->second].names.append(graph_.name(child));
    });

    for (const Fold& fold : folds) {
      const bool is_leaf = fold.outline.children.empty();
      for (const Outline::Use& use : fold.outline.uses) {
        if (!is_leaf && is_drawn_here(use.type, folds)) continue;
        add(outline.uses, use, is_leaf ? 1 : static_cast<Amount>(fold.outline.count));
      }
    }
    for (Fold& fold : folds) {
      fold.outline.names = fold.names.text();
      outline.children.push_back(std::move(fold.outline));
    }
    return outline;
  }

  /// What is drawn further down is drawn from this level's pools too, and must not count twice.
  bool is_drawn_here(TypeId type, const std::vector<Fold>& folds) const {
    return is_auxiliary_ && tree_.facts(type).vertices == 0 &&
           std::ranges::any_of(folds, [&](const Fold& fold) {
             return fold.outline.children.empty() && fold.outline.uses.front().type == type;
           });
  }

  /// All but the names.
  static void append_look(const Outline& outline, std::vector<Amount>& look) {
    look.insert(look.end(), {static_cast<Amount>(outline.count), outline.is_down, outline.is_held,
                             static_cast<Amount>(outline.uses.size()),
                             static_cast<Amount>(outline.children.size())});
    for (const Outline::Use& use : outline.uses) {
      look.insert(look.end(), {use.type, use.used, use.unavailable, use.total});
    }
    for (const Outline& child : outline.children) append_look(child, look);
  }

  const Graph& graph_;
  const Tree& tree_;
  const Holds& holds_;
  SubsystemId subsystem_;
  bool is_auxiliary_;
  const Children& children_;
  Window now_;
  /// By word: what running jobs have exclusively.
  std::vector<Mask> taken_;
};

}  // namespace

Outline outline_of(const Engine& engine, SubsystemId subsystem, VertexId top) {
  return Outliner(engine, subsystem).outline(top);
}

}  // namespace rq
