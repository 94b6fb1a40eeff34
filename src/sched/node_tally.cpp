#include "sched/node_tally.hpp"

#include <bit>

namespace rq {
namespace {

constexpr std::size_t kNodesInBlock = 64;

Amount count_reaching(std::span<const std::uint32_t> times, std::uint32_t end) {
  std::uint32_t earlier = 0;
#pragma GCC unroll 8
  for (const std::uint32_t t : times) earlier += t < end ? 1 : 0;
  return std::ssize(times) - earlier;
}

}  // namespace

NodeTally::NodeTally(const Ledger& ledger) : tree_(ledger.tree()), cores_(tree_.word_count()) {
  const TypeFacts& facts = tree_.facts(kCore);
  if (!facts.are_equal_leaves() || facts.largest != 1) return;
  std::unordered_map<BranchId, std::uint32_t> numbers;
  std::size_t most = 0;
  for (WordId w = 0; w < tree_.word_count(); ++w) {
    Cores& cores = cores_[w];
    cores.mask = tree_.of_type(w, kCore);
    const BranchId branch = cores.mask == 0 ? kNone : tree_.branch(tree_.word(w).parent).node;
    if (branch == kNone) continue;
    cores.node = numbers.try_emplace(branch, nodes_.size()).first->second;
    nodes_.resize(numbers.size());
    Mask& all = nodes_[cores.node].cores;
    const Mask own = cores.mask >> lowest_bit(cores.mask);
    cores.offset = std::bit_width(all);
    if (cores.offset + std::bit_width(own) > 64) return;
    all |= own << cores.offset;
    most = std::max<std::size_t>(most, count_bits(all));
  }
  free_until_.assign(most, std::vector<ShortTime>(nodes_.size()));
  ceilings_.resize(most * blocks());
  for (const auto& [id, booking] : ledger.bookings()) add_holds(id, booking);
  for (std::uint32_t node = 0; node < nodes_.size(); ++node) recount(node);
}

void NodeTally::add(JobId id, const Booking& booking) {
  if (free_until_.empty()) return;
  for (const std::uint32_t node : add_holds(id, booking).nodes) recount(node);
}

const NodeTally::Job& NodeTally::add_holds(JobId id, const Booking& booking) {
  if (spare_numbers_.empty()) {
    spare_numbers_.push_back(is_gone_.size());
    is_gone_.push_back(0);
  }
  Job& job = jobs_[id] = {spare_numbers_.back(), booking.window.end};
  spare_numbers_.pop_back();
  by_end_.emplace(std::pair(job.end, id), &job);
  const Hold none{0, static_cast<ShortTime>(booking.window.start), static_cast<ShortTime>(job.end),
                  job.number};
  for_each_closed(tree_, booking.placement, [&](WordId w, Mask closed) {
    const Cores& cores = cores_[w];
    if (cores.node == kNone || (closed & cores.mask) == 0) return;
    std::vector<Hold>& holds = nodes_[cores.node].holds;
    auto own = std::ranges::lower_bound(holds, none.start, {}, &Hold::start);
    if (own == holds.end() || own->job != job.number) {
      own = holds.insert(own, none);
      job.nodes.push_back(cores.node);
    }
    own->cores |= (closed & cores.mask) >> lowest_bit(cores.mask) << cores.offset;
  });
  return job;
}

void NodeTally::remove(JobId id) {
  const auto known = jobs_.extract(id);
  if (!known) return;
  const Job& job = known.mapped();
  for (const std::uint32_t node : job.nodes) {
    std::erase_if(nodes_[node].holds, [&](const Hold& hold) { return hold.job == job.number; });
    recount(node);
  }
  by_end_.erase({job.end, id});
  spare_numbers_.push_back(job.number);
}

void NodeTally::remove_ended(Time now) {
  while (!by_end_.empty() && by_end_.begin()->first.first <= now) {
    remove(by_end_.begin()->first.second);
  }
}

std::size_t NodeTally::blocks() const { return nodes_.size() / kNodesInBlock + 1; }

void NodeTally::recount(std::uint32_t node) {
  Mask free = nodes_[node].cores;
  Amount count = count_bits(free);
  ShortTime* const ceilings = &ceilings_[node / kNodesInBlock * free_until_.size()];
  const auto set = [&](Amount row, ShortTime until) {
    free_until_[row][node] = until;
    ceilings[row] = std::max(ceilings[row], until);
  };
  for (const Hold& hold : nodes_[node].holds) {
    free &= ~hold.cores;
    for (const Amount left = count_bits(free); count > left;) set(--count, hold.start);
  }
  while (count > 0) set(--count, kHorizon);
}

Amount NodeTally::lack_of(Wanted wanted, ShortTime end) {
  const std::span<const ShortTime> until = free_until_[wanted.cores - 1];
  for (std::size_t block = 0; block < blocks() && wanted.nodes > 0; ++block) {
    ShortTime& ceiling = ceilings_[block * free_until_.size() + wanted.cores - 1];
    if (ceiling < end) continue;
    ++blocks_counted_;
    const std::span<const ShortTime> rest = until.subspan(block * kNodesInBlock);
    const Amount found = count_reaching(rest.first(std::min(kNodesInBlock, rest.size())), end);
    if (found == 0) ceiling = end - 1;
    wanted.nodes -= found;
  }
  return wanted.nodes;
}

NodeTally::ShortTime NodeTally::free_until(std::uint32_t node, Amount cores, Time start) const {
  Mask free = nodes_[node].cores;
  if (count_bits(free) < cores) return 0;
  for (const Hold& hold : nodes_[node].holds) {
    free &= hold.end > start && is_gone_[hold.job] == 0 ? ~hold.cores : kAllBits;
    if (count_bits(free) < cores) return hold.start;
  }
  return kHorizon;
}

NodeTally::Wanted NodeTally::wanted_by(const Shape& shape) const {
  const NodeDemand& demand = shape.variants.front().node_demand;
  if (shape.variants.size() > 1 || demand.kind != NodeDemand::Kind::kNodes) return {};
  const auto cores = std::ranges::find(demand.step->demands, kCore, &Demand::type);
  if (cores == demand.step->demands.end() || cores->units > std::ssize(free_until_)) return {};
  return {demand.units, cores->units};
}

bool NodeTally::sees_all_of(const Shape& shape) const {
  return wanted_by(shape).cores > 0 && shape.filters.empty() &&
         shape.variants.front().node_demand.step->demands.size() == 1 &&
         tree_.graph().down_vertices().empty();
}

bool NodeTally::may_fit(const Shape& shape, Window window, std::span<const JobId> gone) {
  const Wanted wanted = wanted_by(shape);
  if (wanted.cores == 0) return true;
  remove_ended(window.start);
  Amount lack = lack_of(wanted, window.end);
  if (lack <= 0 || gone.empty()) return lack <= 0;

  std::vector<const Job*> jobs;
  jobs.reserve(gone.size());
  for (const JobId id : gone) {
    const auto known = jobs_.find(id);
    if (known != jobs_.end()) is_gone_[jobs.emplace_back(&known->second)->number] = 1;
  }
  supposed_ = free_until_[wanted.cores - 1];
  for (const Job* job : jobs) {
    for (const std::uint32_t node : job->nodes) {
      // Each node is looked at once.
      if (std::exchange(supposed_[node], kHorizon) >= window.end) continue;
      lack -= free_until(node, wanted.cores, window.start) >= window.end ? 1 : 0;
    }
  }
  for (const Job* job : jobs) is_gone_[job->number] = 0;
  return lack <= 0;
}

/// A sweep over the ends of jobs, at each of which only that job's nodes can gain room.
bool NodeTally::may_start_before(const Shape& shape, JobId id, Window reserved, Time now) {
  const Wanted wanted = wanted_by(shape);
  remove_ended(now);
  const auto own = jobs_.find(id);
  if (wanted.cores == 0 || own == jobs_.end()) return true;
  const Time duration = reserved.end - reserved.start;
  supposed_ = free_until_[wanted.cores - 1];
  Time counted_for = now + duration;
  Amount open = count_reaching(supposed_, counted_for);
  // Nodes also lose room as the start moves on, which is counted only when it could matter.
  const auto has_room_after = [&](const Job& gone, Time start) {
    for (const std::uint32_t node : gone.nodes) {
      const ShortTime until = free_until(node, wanted.cores, start);
      open += std::exchange(supposed_[node], until) < counted_for && until >= counted_for ? 1 : 0;
    }
    if (open < wanted.nodes) return false;
    counted_for = start + duration;
    open = count_reaching(supposed_, counted_for);
    return open >= wanted.nodes;
  };
  is_gone_[own->second.number] = 1;
  bool has_room = has_room_after(own->second, now);
  for (const auto& [end, job] : by_end_) {
    if (has_room || end.first >= reserved.start) break;
    has_room = has_room_after(*job, end.first);
  }
  is_gone_[own->second.number] = 0;
  return has_room;
}

}  // namespace rq
