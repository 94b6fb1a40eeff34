// A search leaves its picks in post-order, so that one pass with a stack makes a tree of them.
#include "match/search/itemize.hpp"

namespace rq {
namespace {

/// One for each of the pick's vertices, best first. Only a pick of one vertex has a `with`.
void add_grants(const Search& s, const Pick& pick, std::uint16_t entry,
                std::vector<Grant>& grants) {
  if (pick.hold == Pick::Hold::kSlot) grants.push_back({entry, {kNoVertex, 1, false}});
  for (Mask rest = pick.mask; rest != 0;) {
    const Place place{pick.word, s.policy.highest_first ? highest_bit(rest) : lowest_bit(rest)};
    const Amount amount = pick.hold == Pick::Hold::kPart ? pick.amount : s.tree.run_at(place).size;
    grants.push_back({entry,
                      {s.tree.vertex_at(place), amount, pick.hold != Pick::Hold::kShared,
                       pick.hold == Pick::Hold::kWhole}});
    rest ^= only(place.bit);
  }
}

/// Of the step or one of its alternatives. Null if the grant is another entry's.
const Step* step_of(const Grant& grant, const Step& step) {
  if (step.shapes.empty()) return grant.entry == step.entry ? &step : nullptr;
  const auto shape = std::ranges::find(step.shapes, grant.entry, &Step::entry);
  return shape == step.shapes.end() ? nullptr : &*shape;
}

/// Cuts a divisible pool down to what is wanted, and returns the units that the grant then covers.
Amount cover(const Graph& graph, const Step& step, Claim& claim, Amount wanted) {
  if (step.is_slot()) return 1;
  const Amount scale = step.scale_of(graph.kind_id(claim.vertex));
  if (graph.kind(claim.vertex).divisible) {
    claim.amount = std::min(claim.amount, divide_rounding_up(wanted, scale));
  }
  return saturating_multiply(claim.amount, scale);
}

}  // namespace

std::vector<Grant> grants_of(Search& s) {
  std::vector<Grant> stack;
  std::vector<std::uint8_t> depths;
  for (const Pick& pick : s.picks) {
    if (pick.entry == 0) continue;
    if (pick.hold == Pick::Hold::kDraw) {
      // A draw follows what it belongs to, and its pools come after all else.
      const Draws::Draw& draw = s.draws[pick.word];
      for (std::uint32_t i = draw.first_pick; i < draw.end_pick; ++i) {
        add_grants(s, s.picks[i], pick.entry, pick.depth == 0 ? stack : stack.back().with);
      }
    } else {
      while (!depths.empty() && depths.back() > pick.depth) depths.pop_back();
      std::vector<Grant> with(std::move_iterator(stack.begin() + depths.size()),
                              std::move_iterator(stack.end()));
      stack.erase(stack.begin() + depths.size(), stack.end());
      add_grants(s, pick, pick.entry, stack);
      stack.back().with = std::move(with);
    }
    depths.resize(stack.size(), pick.depth);
  }
  return stack;
}

bool trim_grants(const Graph& graph, const Step& parent, std::vector<Grant>& grants) {
  std::vector<Grant> kept;
  const auto keep = [&](Grant& grant) { kept.push_back(std::exchange(grant, {})); };
  for (const Step& step : parent.with) {
    Amount missing = step.count.min();
    for (Grant& grant : grants) {
      const Step* const own = missing > 0 ? step_of(grant, step) : nullptr;
      if (own == nullptr) continue;
      if (!trim_grants(graph, *own, grant.with)) return false;
      missing -= cover(graph, *own, grant.claim, missing);
      keep(grant);
    }
    if (missing > 0) return false;
  }
  // A draw is made anew at each level above.
  for (const Step& draw : parent.draws) {
    for (Grant& grant : grants) {
      if (grant.entry != draw.entry) continue;
      cover(graph, draw, grant.claim, draw.count.min());
      keep(grant);
    }
  }
  grants = std::move(kept);
  return true;
}

}  // namespace rq
