#include "match/explain/census.hpp"

namespace rq {
namespace {

using enum NodeVerdict::Kind;

/// A step that one node would serve, and the steps above it.
struct NodePart {
  const Step* step;
  std::vector<const Step*> above;
};

class Census {
 public:
  Census(Search& s, const Step& slot) : s_(s), parts_{{&slot, {}}} {}
  explicit Census(Search& s) : s_(s) {
    std::vector<const Step*> above;
    find_parts(s.plan.top, above);
  }

  std::vector<NodeVerdict> take() {
    if (!parts_.empty()) visit(Tree::kTop, {{}, kFits});
    return std::move(verdicts_);
  }

 private:
  bool lies_below_nodes(const Step& step) const {
    if (!step.is_slot()) return s_.tree.nests(kNode, step.type);
    return step.shapes.empty() &&
           std::ranges::all_of(step.with, [&](const Step& m) { return lies_below_nodes(m); });
  }

  void find_parts(const Step& parent, std::vector<const Step*>& above) {
    for (const std::vector<Step>* steps : {&parent.with, &parent.shapes}) {
      for (const Step& step : *steps) {
        if (step.type == kNode || lies_below_nodes(step)) {
          parts_.push_back({&step, above});
          continue;
        }
        if (!step.is_slot()) above.push_back(&step);
        find_parts(step, above);
        if (!step.is_slot()) above.pop_back();
      }
    }
  }

  NodeVerdict closure_of(Place place, NodeVerdict above) const {
    above.place = place;
    if (above.kind == kDown || has(s_.vacancy.down(place.word), place.bit)) return {place, kDown};
    if (above.kind == kRefused) return above;
    if (has(s_.vacancy.rejected(place.word), place.bit)) {
      return {place, kRefused, {}, s_.vacancy.reason_for_rejecting(place)};
    }
    return has(s_.vacancy.held(place.word), place.bit) ? NodeVerdict{place, kHeld} : above;
  }

  void visit(BranchId b, const NodeVerdict& inherited) {
    for (WordId w = s_.tree.branch(b).first_word; w < s_.tree.branch(b).end_word; ++w) {
      for (const Run& run : s_.tree.runs(w)) {
        const Mask worth_a_look =
            run.type == kNode ? run.mask : run.mask & s_.tree.word(w).branches;
        for (const unsigned bit :
             Bits{worth_a_look & ~(s_.tentative.empty() ? 0 : s_.tentative.closed(w))}) {
          const Place place{w, bit};
          const NodeVerdict closure = closure_of(place, inherited);
          if (run.type != kNode) {
            visit(s_.tree.branch_at(place), closure);
          } else {
            verdicts_.push_back(closure.kind == kFits ? judge(place) : closure);
          }
        }
      }
    }
  }

  /// A node fits if it can take any one part. If not, the last part speaks: in a gang, the workers.
  NodeVerdict judge(Place node) {
    NodeVerdict verdict{node, kFits};
    for (const NodePart& part : parts_) {
      verdict = part.step->type == kNode ? judge_as_node(node, *part.step)
                                         : judge_below(node, *part.step);
      if (verdict.kind == kFits) verdict = judge_above(node, part);
      if (verdict.kind == kFits) break;
    }
    return verdict;
  }

  NodeVerdict judge_as_node(Place node, const Step& step) {
    if (would_offer(s_, node, step)) return {node, kFits};
    if (step.ids && !step.ids->contains(s_.tree.run_at(node).id(node.bit))) return {node, kWrongId};
    if (!s_.tree.is_branch(node)) {
      if (step.with.empty()) return {node, kInUse};
      return {node, kLacks, {.step = &step, .scope = kNode, .together = true}};
    }
    const BranchId b = s_.tree.branch_at(node);
    if (step.exclusive && !s_.vacancy.idle_below(s_.tree.branch(b))) return {node, kInUse};
    return {node, kLacks, find_shortfall_at(s_, b, step)};
  }

  NodeVerdict judge_below(Place node, const Step& step) {
    if (step.rejections && has(step.rejections->in(node.word), node.bit)) {
      return {node, kRefused, {}, step.rejections->reason(node)};
    }
    if (!s_.tree.is_branch(node)) return {node, kLacks, {&step, 1, 0, kNode}};
    const BranchId b = s_.tree.branch_at(node);
    if (!s_.may_pass(s_.tree.branch(b))) return {node, kInUse};
    const std::optional<Shortfall> lack = find_lack_below(s_, b, step);
    return lack ? NodeVerdict{node, kLacks, *lack} : NodeVerdict{node, kFits};
  }

  NodeVerdict judge_above(Place node, const NodePart& part) {
    for (const Step* step : part.above) {
      BranchId b = s_.tree.parent_of(node);
      while (b != Tree::kTop && s_.tree.branch(b).type != step->type) b = s_.tree.branch(b).parent;
      const auto [known, is_new] = offers_above_.try_emplace({b, step});
      if (is_new) {
        known->second = b != Tree::kTop && would_offer(s_, s_.tree.branch(b).place, *step);
      }
      if (!known->second) return {node, kLacksAbove, {step}};
    }
    return {node, kFits};
  }

  Search& s_;
  std::vector<NodePart> parts_;
  std::map<std::pair<BranchId, const Step*>, bool> offers_above_;
  std::vector<NodeVerdict> verdicts_;
};

}  // namespace

std::vector<NodeVerdict> take_census(Search& s) { return Census(s).take(); }

std::vector<NodeVerdict> take_census(Search& s, const Step& slot) { return Census(s, slot).take(); }

}  // namespace rq
