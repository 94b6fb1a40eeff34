// Preemption by the tiers of partitions, or by QOS.
#include "slurm/control/controller.hpp"

namespace rq::slurm {

bool Controller::may_preempt_any(const Job& job, const Bid& bid) const {
  if (config().preempt_type == Config::PreemptType::kPartition) return outranks_[bid.partition];
  return config().preempt_type == Config::PreemptType::kQos &&
         !accounting_.qos[job.ticket->qos].preempts.empty();
}

PreemptMode Controller::preempt_mode_of(const Job& running) const {
  const Ticket& ticket = *running.ticket;
  if (config().preempt_type == Config::PreemptType::kPartition) {
    return config().partitions[ticket.bids[running.bid].partition].preempt_mode;
  }
  const std::string& own = accounting_.qos[ticket.qos].preempt_mode;
  if (own.empty() || own == "cluster" || own == "off") return config().preempt_mode;
  return own == "requeue"  ? PreemptMode::kRequeue
         : own == "cancel" ? PreemptMode::kCancel
                           : PreemptMode::kOff;
}

std::vector<std::size_t> Controller::preemptable_by(const Job& job, const Bid& bid,
                                                    const NodeSet& nodes) const {
  const bool is_by_qos = config().preempt_type == Config::PreemptType::kQos;
  const std::vector<std::string>& lesser = accounting_.qos[job.ticket->qos].preempts;
  const auto rank_of = [&](const Job& other) {
    return is_by_qos ? accounting_.qos[other.ticket->qos].priority
                     : config().partitions[other.ticket->bids[other.bid].partition].tier;
  };
  std::vector<std::size_t> jobs;
  work_ += by_deadline_.size();
  for (const auto& [deadline, index] : by_deadline_) {
    const Job& other = jobs_[index];
    if (other.ticket->bids.empty() || preempt_mode_of(other) == PreemptMode::kOff) continue;
    const bool is_lesser =
        is_by_qos ? other.ticket->qos != job.ticket->qos &&
                        std::ranges::count(lesser, accounting_.qos[other.ticket->qos].name) > 0
                  : rank_of(other) < config().partitions[bid.partition].tier;
    if (is_lesser && std::ranges::any_of(other.allocation, [&](const NodeShare& share) {
          return nodes[share.node] && bid.demand->eligible[share.node];
        })) {
      jobs.push_back(index);
    }
  }
  std::ranges::sort(jobs, {}, [&](std::size_t index) {
    const Job& other = jobs_[index];
    return config().preempts_youngest_first
               ? std::tuple(-other.start, Amount{0}, other.id)
               : std::tuple(rank_of(other), std::ssize(other.allocation), other.id);
  });
  return jobs;
}

std::optional<Allocation> Controller::select_by_preempting(
    const Job& job, const Bid& bid, const NodeSet& nodes, std::vector<std::size_t>& victims) const {
  const std::vector<std::size_t> candidates = preemptable_by(job, bid, nodes);
  Room room = room_;
  for (const std::size_t index : candidates) room.give_back(jobs_[index].allocation);
  if (candidates.empty() || !select(bid, nodes, room)) return std::nullopt;

  room = room_;
  std::optional<Allocation> allocation;
  for (auto next = candidates.begin(); !allocation; ++next) {
    victims.push_back(*next);
    room.give_back(jobs_[*next].allocation);
    allocation = select(bid, nodes, room);
  }
  // Those that turn out not to be in the way stay, the most valued first.
  room.take(*allocation);
  const auto is_overdrawn = [&](const NodeShare& share) {
    for (std::size_t g = 0; g < share.gres.size(); ++g) {
      if (room.gres(share.node, g) < 0) return true;
    }
    return room.cores(share.node) < 0 || room.memory(share.node) < 0;
  };
  std::ranges::reverse(victims);
  std::erase_if(victims, [&](std::size_t index) {
    const Allocation& held = jobs_[index].allocation;
    room.take(held);
    if (std::ranges::none_of(held, is_overdrawn)) return true;
    room.give_back(held);
    return false;
  });
  return allocation;
}

}  // namespace rq::slurm
