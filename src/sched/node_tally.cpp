#include "sched/node_tally.hpp"

#include <bit>

namespace rq {

NodeTally::NodeTally(const Ledger& ledger) : tree_(ledger.tree()), cores_(tree_.word_count()) {
  const Tree& tree = tree_;
  const TypeFacts& facts = tree.facts(kCore);
  suits_ = facts.leaves == facts.vertices && facts.smallest == 1 && facts.largest == 1 &&
           !facts.any_divisible;
  std::unordered_map<BranchId, std::uint32_t> numbers;
  for (WordId w = 0; w < tree.word_count() && suits_; ++w) {
    Cores& cores = cores_[w];
    for (const Run& run : tree.runs(w)) cores.mask |= run.type == kCore ? run.mask : 0;
    const BranchId branch = cores.mask == 0 ? kNone : tree.branch(tree.word(w).parent).node;
    if (branch == kNone) continue;
    cores.node = numbers.try_emplace(branch, nodes_.size()).first->second;
    nodes_.resize(numbers.size());
    Mask& all = nodes_[cores.node].cores;
    const Mask own = cores.mask >> lowest_bit(cores.mask);
    cores.offset = std::bit_width(all);
    suits_ = cores.offset + std::bit_width(own) <= 64;
    if (suits_) all |= own << cores.offset;
  }
  for (const Node& node : nodes_) free_.push_back(count_bits(node.cores));
  if (!suits_) return;
  for (const auto& [id, booking] : ledger.bookings()) add(id, booking, ledger.now());
}

void NodeTally::add(JobId id, const Booking& booking, Time now) {
  if (!suits_) return;
  if (spare_numbers_.empty()) {
    spare_numbers_.push_back(is_gone_.size());
    is_gone_.push_back(0);
  }
  Job& job = jobs_[id] = {spare_numbers_.back(), booking.window.end};
  spare_numbers_.pop_back();
  const bool runs = booking.window.start <= now;
  if (runs) ends_.emplace(job.end, id);
  for_each_closed(tree_, booking.placement, [&](WordId w, Mask closed) {
    const Cores& cores = cores_[w];
    if (cores.node == kNone || (closed & cores.mask) == 0) return;
    std::vector<Hold>& holds = nodes_[cores.node].holds;
    if (holds.empty() || holds.back().job != job.number) {
      holds.push_back({0, booking.window, job.number, runs});
      job.nodes.push_back(cores.node);
    }
    holds.back().cores |= (closed & cores.mask) >> lowest_bit(cores.mask) << cores.offset;
  });
  for (const std::uint32_t node : job.nodes) recount(node);
}

void NodeTally::remove(JobId id) {
  const auto known = jobs_.extract(id);
  if (!known) return;
  const Job& job = known.mapped();
  for (const std::uint32_t node : job.nodes) {
    std::erase_if(nodes_[node].holds, [&](const Hold& hold) { return hold.job == job.number; });
    recount(node);
  }
  ends_.erase({job.end, id});
  spare_numbers_.push_back(job.number);
}

void NodeTally::recount(std::uint32_t node) {
  Mask free = nodes_[node].cores;
  for (const Hold& hold : nodes_[node].holds) free &= hold.runs ? ~hold.cores : kAllBits;
  free_[node] = count_bits(free);
}

Amount NodeTally::free_on(const Node& node, Window window) const {
  Mask free = node.cores;
  for (const Hold& hold : node.holds) {
    free &= hold.window.overlaps(window) && is_gone_[hold.job] == 0 ? ~hold.cores : kAllBits;
  }
  return count_bits(free);
}

bool NodeTally::may_fit(const Shape& shape, Window window, std::span<const JobId> gone) {
  const NodeDemand& demand = shape.variants.front().node_demand;
  if (!suits_ || shape.variants.size() > 1 || demand.kind != NodeDemand::Kind::kNodes) return true;
  const auto cores = std::ranges::find(demand.step->demands, kCore, &Demand::type);
  if (cores == demand.step->demands.end() || cores->units == 0) return true;
  while (!ends_.empty() && ends_.begin()->first <= window.start) remove(ends_.begin()->second);

  if (!gone.empty()) most_ = free_;
  for (const JobId id : gone) {
    const auto known = jobs_.find(id);
    if (known == jobs_.end()) continue;
    is_gone_[known->second.number] = 1;
    for (const std::uint32_t node : known->second.nodes) most_[node] = 64;
  }
  const std::span<const std::uint8_t> most = gone.empty() ? free_ : most_;
  const Amount wanted = cores->units;
  Amount lack = demand.units;
  for (std::size_t node = 0; node < most.size() && lack > 0; ++node) {
    if (most[node] >= wanted && free_on(nodes_[node], window) >= wanted) --lack;
  }
  if (!gone.empty()) std::ranges::fill(is_gone_, 0);
  return lack <= 0;
}

}  // namespace rq
