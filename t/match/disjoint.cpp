#include "t/match/disjoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "t/match/properties.hpp"

namespace rq::model {
namespace {

/// Tries every way of giving each entry its least count.
class EveryWay {
 public:
  /// If there is a holding, exclusive entries get only what it has.
  EveryWay(const Question& question, const Holding* within)
      : question_(question),
        world_(question.world),
        within_(within),
        taken_(world_.graph().size()),
        closed_(world_.graph().size()) {}

  /// Empty if there were too many ways to try.
  std::optional<bool> fits(const Wants& wants) {
    const bool found = place(kNoVertex, wants, [] { return true; });
    return found || steps_ < kMaxSteps ? std::optional(found) : std::nullopt;
  }

 private:
  using Rest = std::function<bool()>;
  using Vertices = std::span<const VertexId>;
  static constexpr int kMaxSteps = 20'000;

  /// Collects the first vertex that `is_wanted` on each open way down.
  template <typename Test>
  void collect(VertexId v, Test is_wanted, std::vector<VertexId>& found) const {
    if (question_.is_closed(v) || closed_[v]) return;
    if (is_wanted(v)) return found.push_back(v);
    for (const VertexId child : world_.children(v)) collect(child, is_wanted, found);
  }

  /// Places the entries below a vertex, or kNoVertex for the top, and then the rest.
  bool place(VertexId above, std::span<const Want> wants, const Rest& rest) {
    if (wants.empty()) return rest();
    const Want& want = wants.front();
    const Rest others = [&] { return place(above, wants.subspan(1), rest); };
    std::vector<VertexId> found;
    if (want.is_slot) {
      if (above != kNoVertex && !want.on_one_node) {
        return place_slots({&above, 1}, want, want.count.min(), others);
      }
      collect(
          above == kNoVertex ? world_.root() : above,
          [&](VertexId v) { return is_holder(v, want); }, found);
      return place_slots(found, want, want.count.min(), others);
    }
    const auto has_type = [&](VertexId v) { return world_.graph().type(v) == want.type; };
    if (above == kNoVertex) {
      collect(world_.root(), has_type, found);
    } else {
      const bool is_direct = world_.has_child(above, want.type);
      for (const VertexId child : world_.children(above)) {
        if (!is_direct || has_type(child)) collect(child, has_type, found);
      }
    }
    return choose(found, want, want.count.min(), others);
  }

  bool is_holder(VertexId v, const Want& slot) const {
    const bool is_node =
        (slot.on_one_node || question_.reading.nodes_hold) && world_.graph().type(v) == kNode;
    if (slot.on_one_node &&
        (!is_node || (slot.constraint && !slot.constraint->admits(world_.graph(), v)))) {
      return false;
    }
    return std::ranges::all_of(slot.with, [&](const Want& member) {
      return is_node ? world_.has_below(v, member.type) : world_.has_child(v, member.type);
    });
  }

  bool place_slots(Vertices holders, const Want& slot, Amount count, const Rest& rest) {
    if (count == 0) return rest();
    for (; !holders.empty(); holders = holders.subspan(1)) {
      const Rest more = [&] { return place_slots(holders, slot, count - 1, rest); };
      if (place(holders.front(), slot.with, more)) return true;
    }
    return false;
  }

  bool choose(Vertices vertices, const Want& want, Amount units, const Rest& rest) {
    if (units <= 0) return rest();
    for (; !vertices.empty() && ++steps_ < kMaxSteps; vertices = vertices.subspan(1)) {
      const VertexId v = vertices.front();
      if (!can_match(v, want)) continue;
      taken_[v] = true;
      const bool fitted = place(v, want.with, [&] {
        closed_[v] = want.exclusive;
        const bool all = choose(vertices.subspan(1), want, units - world_.size(v), rest);
        closed_[v] = false;
        return all;
      });
      taken_[v] = false;
      if (fitted) return true;
    }
    return false;
  }

  bool can_match(VertexId v, const Want& want) const {
    if (taken_[v] || (want.ids && !want.ids->contains(world_.graph().id(v)))) return false;
    if (!want.exclusive) return true;
    if (within_ != nullptr && !within_->contains(v)) return false;
    return !world_.is_held(v, question_.window) &&
           std::ranges::none_of(world_.subtree(v), [&](VertexId below) { return taken_[below]; });
  }

  const Question& question_;
  const World& world_;
  const Holding* within_;
  std::vector<bool> taken_;
  std::vector<bool> closed_;
  int steps_ = 0;
};

}  // namespace

void check_disjoint_placement(const Model& model, Operation operation, const Request& request,
                              const std::optional<Job>& job, bool gave_up) {
  const Wants wants = model.alternatives(request).front();
  for (const Time start : model.starts(operation)) {
    const Window window = Window::from(start, request.duration);
    if (job && job->window == window) {
      const auto holds_one = [&](PlanVariant reading) {
        const Question question = model.question(model.world(), request, window, reading);
        return EveryWay(question, &job->holding).fits(wants).value_or(true);
      };
      return require(holds_one({}) || holds_one({.nodes_hold = true}),
                     "the placement does not hold what was asked for");
    }
    const Question question = model.question(model.world(), request, window);
    require(gave_up || !EveryWay(question, nullptr).fits(wants).value_or(false),
            fmt::format("there is a disjoint placement at {}", start));
  }
  require(!job, "the job starts at a time that should not be tried");
}

}  // namespace rq::model
