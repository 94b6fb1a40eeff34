#include "match/search/look_through.hpp"

#include <boost/container/small_vector.hpp>

#include "match/search/child_order.hpp"

namespace rq {
namespace {

/// Calls `visit(child)` for each open child branch, best first, until it returns false.
template <typename Visit>
void for_each_subtree(Search& s, BranchId parent, Visit visit) {
  const auto open_branches = [&](const Part& part) {
    return part.mask & s.tree.word(part.word).branches & ~s.vacancy.closed(part.word);
  };
  const auto visit_place = [&](Place place) {
    ++s.effort.preorder_visits;
    const BranchId child = s.tree.branch_at(place);
    return !s.may_pass(s.tree.branch(child)) || visit(child);
  };
  const Branch& branch = s.tree.branch(parent);
  const std::size_t words = branch.end_word - branch.first_word;
  const auto word_at = [&](std::size_t i) {
    const WordId w = branch.first_word + i;
    return Part{s.tree.word(w).branches, w, s.tree.word(w).upper};
  };
  if (s.stops_early) return by_weight(s, parent, words, word_at, open_branches, visit_place);
  if (const auto groups = s.tree.groups(parent); groups.size() == 1) {
    return in_policy_order(s, parent, groups.front(), open_branches, visit_place);
  }

  std::vector<std::pair<Merit, Place>> ranked;
  in_graph_order(words, word_at, open_branches, [&](Place place) {
    ranked.emplace_back(-s.ranking.merit(place, 0), place);
    return true;
  });
  std::ranges::sort(ranked);
  for (const auto& child : ranked) {
    if (!visit_place(child.second)) return;
  }
}

Granted place_in_one_subtree(Search& s, BranchId parent, std::span<const Wanted> entries) {
  Granted granted;
  for_each_subtree(s, parent, [&](BranchId child) {
    const bool may_have_room = std::ranges::all_of(entries, [&](const Wanted& entry) {
      const Demand demand{entry.step->type, entry.step->scales.empty() ? entry.units : 1};
      return s.tree.has_below(child, demand.type) && !s.vacancy.lacks(child, {&demand, 1});
    });
    if (may_have_room) granted = place_together(s, child, entries);
    return !granted;
  });
  return granted;
}

Granted place_where_most_is_free(Search& s, BranchId parent, const Wanted& entry) {
  struct Subtree {
    Amount units;
    std::size_t rank;
    BranchId branch;
  };
  boost::container::small_vector<Subtree, 8> subtrees;
  Amount total = 0;
  for_each_subtree(s, parent, [&](BranchId child) {
    subtrees.push_back({units_offered(s, child, *entry.step), subtrees.size(), child});
    total = saturating_add(total, subtrees.back().units);
    return true;
  });
  if (total < entry.units) return std::nullopt;
  std::sort(subtrees.begin(), subtrees.end(), [](const Subtree& a, const Subtree& b) {
    return std::tie(b.units, a.rank) < std::tie(a.units, b.rank);
  });

  Merit merit = 0;
  Amount missing = entry.units;
  for (auto subtree = subtrees.begin(); missing > 0; ++subtree) {
    const Wanted part{entry.step, std::min(missing, subtree->units), entry.is_ranked_singly};
    const Granted granted = place_together(s, subtree->branch, {&part, 1});
    if (!granted) return std::nullopt;
    merit += *granted;
    missing -= part.units;
  }
  return merit;
}

/// Grants each entry by `place`, or leaves the stack as it was.
template <typename PlaceOne>
Granted place_each(Search& s, std::span<const Wanted> entries, PlaceOne place) {
  const Search::Mark start = s.mark();
  Merit merit = 0;
  for (const Wanted& entry : entries) {
    const Granted granted = place(entry);
    if (!granted) {
      s.rewind(start);
      return std::nullopt;
    }
    merit += *granted;
  }
  return merit;
}

Granted place_deeper(Search& s, BranchId parent, std::span<const Wanted> entries) {
  if (const Granted granted = place_in_one_subtree(s, parent, entries)) return granted;
  return place_each(
      s, entries, [&](const Wanted& entry) { return place_where_most_is_free(s, parent, entry); });
}

Granted grant_child(Search& s, BranchId parent, const Wanted& entry) {
  const Count count(entry.units);
  if (!entry.is_ranked_singly) return grant(s, parent, *entry.step, count);
  const Search::Mark start = s.mark();
  gather(s, parent, *s.tree.group(parent, entry.step->type), *entry.step, {});
  rank_members(s, s.offers_since(start));
  return choose(s, start, count, true);
}

Amount units_in_leaves(Search& s, const Group& group, const Step& step) {
  Amount total = 0;
  for (const Part& part : s.tree.parts(group)) {
    const Mask open = part.mask & ~s.vacancy.unmatchable(part.word, step);
    for (const Run& run : s.tree.runs(part.word)) total += s.vacancy.units_in(part.word, run, open);
  }
  return total;
}

Amount units_for(Search& s, BranchId parent, const Step& step, const Count& count) {
  return count.is_fixed() ? count.min() : count.largest_within(units_offered(s, parent, step));
}

}  // namespace

Amount units_offered(Search& s, BranchId parent, const Step& step) {
  Amount total = 0;
  if (const Group* const group = s.tree.group(parent, step.type)) {
    const TypeFacts& facts = s.tree.facts(step.type);
    if (step.takes_any() && facts.leaves == facts.vertices) return units_in_leaves(s, *group, step);
    const Search::Mark start = s.mark();
    gather(s, parent, *group, step, {});
    total = total_units(s.offers_since(start));
    s.rewind(start);
  } else if (s.tree.has_below(parent, step.type)) {
    for_each_subtree(s, parent, [&](BranchId child) {
      total = saturating_add(total, units_offered(s, child, step));
      return true;
    });
  }
  return total;
}

std::vector<Wanted> wanted_by(Search& s, BranchId holder, const Step& slot) {
  // Within a node, the node's load is the slot's merit.
  const bool is_ranked_singly =
      !s.ranking.by_id() || (s.policy.by_load() && s.tree.branch(holder).node == kNone);
  std::vector<Wanted> members;
  members.reserve(slot.with.size());
  for (const Step& member : slot.with) {
    members.push_back({&member, units_for(s, holder, member, member.count), is_ranked_singly});
  }
  return members;
}

Granted place_together(Search& s, BranchId parent, std::span<const Wanted> entries) {
  const auto is_child = [&](const Wanted& entry) {
    return s.tree.group(parent, entry.step->type) != nullptr;
  };
  const auto is_possible = [&](const Wanted& entry) {
    return entry.units > 0 && s.tree.has_below(parent, entry.step->type);
  };
  if (!std::ranges::all_of(entries, is_possible)) return std::nullopt;
  if (std::ranges::none_of(entries, is_child)) return place_deeper(s, parent, entries);

  const Search::Mark start = s.mark();
  std::vector<Wanted> deeper;
  const Granted children = place_each(s, entries, [&](const Wanted& entry) -> Granted {
    if (is_child(entry)) return grant_child(s, parent, entry);
    deeper.push_back(entry);
    return 0;
  });
  if (!children || deeper.empty()) return children;
  if (const Granted rest = place_deeper(s, parent, deeper)) return *children + *rest;
  s.rewind(start);
  return std::nullopt;
}

Granted look_through(Search& s, BranchId parent, const Step& step, const Count& count) {
  const Wanted entry{&step, units_for(s, parent, step, count)};
  return place_together(s, parent, {&entry, 1});
}

}  // namespace rq
