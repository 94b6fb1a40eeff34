#include "sim/leaf_numbers.hpp"

#include <algorithm>
#include <queue>

namespace rq {
namespace {

/// Free cores, as ranges that do not touch.
class FreeCores {
 public:
  explicit FreeCores(Amount cores) : last_by_first_{{0, cores - 1}} {}

  void take(Amount count, Idset& taken) {
    while (count > 0) {
      auto range = last_by_first_.extract(last_by_first_.begin());
      const Amount part = std::min(count, range.mapped() - range.key() + 1);
      taken.insert({range.key(), range.key() + part - 1});
      count -= part;
      range.key() += part;
      if (range.key() <= range.mapped()) {
        last_by_first_.insert(last_by_first_.begin(), std::move(range));
      }
    }
  }

  void give_back(const Idset& cores) {
    for (Idset::Range range : cores.ranges()) {
      auto after = last_by_first_.upper_bound(range.last);
      if (after != last_by_first_.end() && after->first == range.last + 1) {
        range.last = after->second;
        after = last_by_first_.erase(after);
      }
      if (after != last_by_first_.begin() && std::prev(after)->second + 1 == range.first) {
        std::prev(after)->second = range.last;
      } else {
        last_by_first_.emplace_hint(after, range.first, range.last);
      }
    }
  }

 private:
  std::map<Amount, Amount> last_by_first_;
};

struct CountedRun {
  Time start;
  Time end;
  Amount cores;
  Idset* leaves;
};

}  // namespace

LeafNumbers::LeafNumbers(const Tree& tree) : tree_(tree), numbers_(tree.graph().size(), kNone) {
  const Graph& graph = tree.graph();
  std::vector<std::vector<VertexId>> leaves(graph.type_count());
  for (VertexId v = 0; v < graph.size(); ++v) {
    const Place place = tree.place_of(v);
    if (!tree.is_outside(place.word) && !tree.is_branch(place)) leaves[graph.type(v)].push_back(v);
  }
  types_ = {kCore};
  for (TypeId type = 0; type < leaves.size(); ++type) {
    if (type != kCore && !leaves[type].empty()) types_.push_back(type);
  }
  std::uint32_t next = 0;
  for (const TypeId type : types_) {
    const std::string unit = leaves[type].empty() ? "" : graph.kind(leaves[type].front()).unit;
    capacity_.push_back(
        {graph.type_name(type), unit, tree.facts(type).units, std::ssize(leaves[type])});
    for (const VertexId v : leaves[type]) numbers_[v] = next++;
  }
}

std::vector<Amount> LeafNumbers::units_in(const Placement& placement) const {
  const std::vector<Amount> by_type = units_taken(tree_, placement);
  std::vector<Amount> units;
  units.reserve(types_.size());
  for (const TypeId type : types_) units.push_back(by_type[type]);
  return units;
}

Idset LeafNumbers::numbers_in(const Placement& placement) const {
  std::vector<Idset::Range> ranges;
  const auto add = [&](Place place) {
    const std::uint32_t number = numbers_[tree_.vertex_at(place)];
    if (number == kNone) return;
    if (ranges.empty() || ranges.back().last + 1 != number) ranges.push_back({number, number});
    ranges.back().last = number;
  };
  for_each_closed(tree_, placement, [&](WordId word, Mask mask) {
    for (const unsigned bit : Bits{mask}) add({word, bit});
  });
  for (const Share& share : placement.shares) add(share.place);
  std::ranges::sort(ranges, {}, &Idset::Range::first);
  Idset set;
  for (const Idset::Range range : ranges) set.insert(range);
  return set;
}

void number_counted_cores(ReplayResult& result) {
  std::vector<CountedRun> runs;
  for (JobOutcome& job : result.jobs) {
    if (job.start < 0) continue;
    runs.push_back({job.start, job.end < 0 ? kUnbounded : job.end, job.units.front(), &job.leaves});
  }
  for (LostRun& lost : result.lost_runs) {
    runs.push_back({lost.start, lost.end, lost.units.front(), &lost.leaves});
  }
  // A run that was evicted as it began comes before the one that took its place.
  std::ranges::stable_sort(
      runs, {}, [](const CountedRun& run) { return std::pair(run.start, run.end > run.start); });

  FreeCores free(result.capacity.front().leaves);
  const auto ends_later = [](const CountedRun* a, const CountedRun* b) { return a->end > b->end; };
  std::priority_queue<const CountedRun*, std::vector<const CountedRun*>, decltype(ends_later)> busy;
  for (const CountedRun& run : runs) {
    for (; !busy.empty() && busy.top()->end <= run.start; busy.pop()) {
      free.give_back(*busy.top()->leaves);
    }
    free.take(run.cores, *run.leaves);
    busy.push(&run);
  }
}

}  // namespace rq
