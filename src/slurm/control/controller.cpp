// The clock, the line and the main pass.
#include "slurm/control/controller.hpp"

#include "slurm/select/select.hpp"

namespace rq::slurm {
namespace {

/// A requeued job sits out the life of its credential.
constexpr Time kRequeueDelay = 121;

const Tres& one_submitted_job() {
  static const Tres tres = {{std::string(kSubmittedJobs), 1}};
  return tres;
}

}  // namespace

Controller::Controller(std::shared_ptr<const Cluster> cluster, Accounting accounting, Time now)
    : cluster_(std::move(cluster)),
      accounting_(std::move(accounting)),
      multifactor_(config(), accounting_),
      fair_share_(config().priority, accounting_, now),
      limits_(config(), accounting_),
      empty_(config()),
      room_(empty_),
      up_(~config().no_nodes()),
      now_(now),
      reviewed_at_(now),
      acted_at_(now) {
  for (const Partition& partition : config().partitions) {
    outranks_.push_back(std::ranges::any_of(config().partitions, [&](const Partition& other) {
      return other.tier < partition.tier && other.preempt_mode != PreemptMode::kOff &&
             other.nodes.intersects(partition.nodes);
    }));
  }
}

Controller Controller::rehearsal() const {
  Controller copy = *this;
  copy.listener_ = nullptr;
  copy.was_contested_ = false;
  copy.work_ = 16 * jobs_.size() + accounting_.associations.size();
  return copy;
}

const Job* Controller::find(JobId id) const {
  const auto found = ids_.find(id);
  return found == ids_.end() ? nullptr : &jobs_[found->second];
}

Job& Controller::add_job(Job job) {
  job.index = jobs_.size();
  Job& added = jobs_.emplace_back(std::move(job));
  if (added.ticket->is_foreign) return added;
  ids_.emplace(added.id, added.index);
  continue_ids_after(added.id);
  if (added.array != 0) arrays_[added.array].tasks.push_back(added.index);
  count_submitted(added, 1);
  if (added.state == Job::kPending) parked_.push_back(added.index);
  note_change();
  tell(JobEvent::kSubmitted, added);
  return added;
}

void Controller::set_up(const NodeSet& nodes) {
  if (nodes != up_) note_change();
  up_ = nodes;
}

void Controller::add_reservation(Reservation reservation) {
  reservations_.push_back(std::move(reservation));
  note_change();
}

void Controller::set_foreign(std::span<const std::pair<Window, Allocation>> holds) {
  std::erase_if(reservations_, [](const Reservation& one) { return one.name.empty(); });
  for (Job& job : jobs_) {
    if (job.ticket->is_foreign && !job.has_ended()) finish(job, Job::kCancelled);
  }
  const auto ticket = std::make_shared<const Ticket>(Ticket{.options = {}, .is_foreign = true});
  for (const auto& [window, allocation] : holds) {
    if (window.start > now_) {
      add_reservation({"", window.start, window.end, nodes_of(allocation, config())});
    } else {
      launch(add_job({.id = 0, .ticket = ticket, .start = now_, .allocation = allocation}),
             window.end);
    }
  }
  note_change();
}

Factors Controller::factors_of(const Job& job, const Bid& bid) const {
  Factors factors = bid.factors;
  multifactor_.bring_up_to_date(
      factors, reviewed_at_ - job.accrue,
      job.ticket->fair_share.value_or(fair_share_.factor(job.ticket->association)));
  if (job.ticket->options.is_held) factors.total = 0;
  return factors;
}

bool Controller::goes_before(const Place& a, const Place& b) const {
  if (a.precedence != b.precedence) return a.precedence > b.precedence;
  if (a.priority != b.priority) return a.priority > b.priority;
  return std::tie(jobs_[a.job].submit, a.job, a.bid) < std::tie(jobs_[b.job].submit, b.job, b.bid);
}

void Controller::enter_line(Job& job) {
  const Ticket& ticket = *job.ticket;
  job.accrue = std::min(job.accrue, now_);
  const bool preempts_by_qos = config().preempt_type == Config::PreemptType::kQos;
  const Amount rights = preempts_by_qos ? std::ssize(accounting_.qos[ticket.qos].preempts) : 0;
  for (const Bid& bid : ticket.bids) {
    if (bid.obstacle) continue;
    const Amount precedence = (rights << 34) + (Amount{ticket.reservation ? 1 : 0} << 33) +
                              config().partitions[bid.partition].tier;
    line_.push_back({job.index, &bid, precedence, factors_of(job, bid).total});
  }
}

void Controller::prune_line() {
  std::erase_if(line_, [&](const Place& place) {
    return jobs_[place.job].state != Job::kPending || jobs_[place.job].begin > now_;
  });
}

void Controller::leave_queue(const Job& job) {
  std::erase(parked_, job.index);
  std::erase_if(line_, [&](const Place& place) { return place.job == job.index; });
}

bool Controller::review_priorities() {
  const Time period = config().priority.period;
  if (now_ < reviewed_at_ + period) return false;
  reviewed_at_ = now_ - (now_ - reviewed_at_) % period;
  fair_share_.review(accounting_, now_);
  work_ += 4 * (line_.size() + fair_share_.size());
  for (Place& place : line_) place.priority = factors_of(jobs_[place.job], *place.bid).total;
  const auto before = [this](const Place& a, const Place& b) { return goes_before(a, b); };
  if (std::ranges::is_sorted(line_, before)) return false;
  std::ranges::stable_sort(line_, before);
  return true;
}

double Controller::next_event() const {
  Time next = by_end_.empty() ? kForever : by_end_.begin()->first;
  if (!line_.empty() || !parked_.empty()) {
    next = std::min({next, next_release_, next_change(reservations_, acted_at_)});
    // Priorities change for ever, but start nothing on a machine where nothing else will.
    if (is_contended_ && next < kForever) {
      next = std::min(next, reviewed_at_ + config().priority.period);
    }
    next = std::min(next, wants_main_ ? now_ : next_full_pass_);
    if (wants_backfill_ && config().scheduler.backfills) {
      next = std::min(next, last_backfill_ + config().scheduler.bf_interval);
    }
  }
  return next >= kForever ? kNoEvent : static_cast<double>(std::max(next, now_));
}

void Controller::act(double /*now*/) {
  const SchedulerSettings& scheduler = config().scheduler;
  while (!by_end_.empty() && by_end_.begin()->first <= now_) {
    Job& job = jobs_[by_end_.begin()->second];
    finish(job, job.runtime < kForever && job.start + job.runtime > job.deadline ? Job::kTimedOut
                                                                                 : Job::kCompleted);
  }
  if (next_change(reservations_, std::exchange(acted_at_, now_)) <= now_ || next_release_ <= now_) {
    note_change();
  }
  const auto ask_for_full_pass = [&] {
    next_full_pass_ = std::min(next_full_pass_, divide_rounding_up(now_, scheduler.sched_interval) *
                                                    scheduler.sched_interval);
  };
  if (review_priorities()) {
    wants_backfill_ = true;
    ask_for_full_pass();
  }
  if (std::exchange(wants_main_, false)) {
    release_parked();
    if (scheduler.defer) ask_for_full_pass();
    if (!scheduler.defer && next_full_pass_ > now_) run_main_pass(false);
  }
  if (next_full_pass_ <= now_) run_main_pass(true);
  if (wants_backfill_ && scheduler.backfills && now_ >= last_backfill_ + scheduler.bf_interval) {
    run_backfill_pass();
  }
}

void Controller::settle() {
  do {
    note_change();
    next_full_pass_ = now_;
    last_backfill_ = -kForever;
    act(static_cast<double>(now_));
  } while (wants_main_);
}

bool Controller::run_while(std::uint64_t most_work, const std::function<bool()>& goes_on) {
  run_events(std::array<EventSource*, 1>{this}, kNoEvent,
             [&] { return work_ < most_work && goes_on(); });
  return work_ < most_work;
}

/// Goes down the line. The first job of a partition that has to wait for resources closes it, and
/// keeps its nodes from the jobs of other partitions.
void Controller::run_main_pass(bool is_full) {
  const SchedulerSettings& scheduler = config().scheduler;
  if (is_full) next_full_pass_ = kForever;
  NodeSet open = up_;
  NodeSet nodes;
  std::vector<bool> is_closed(config().partitions.size());
  std::vector<Amount> tried_in(is_closed.size());
  Amount tried = 0;
  Amount started = 0;
  bool was_cut_short = false;
  const Ticket* last_rival = nullptr;
  const auto note_rival = [&](const Job& job) {
    was_contested_ |= last_rival != nullptr && last_rival != job.ticket.get();
    last_rival = job.ticket.get();
  };
  work_ += line_.size();
  for (const Place& place : line_) {
    const Bid& bid = *place.bid;
    Job& job = jobs_[place.job];
    if (job.state != Job::kPending || job.begin > now_) continue;
    job.wait = Job::kPriority;
    if (is_closed[bid.partition]) {
      note_rival(job);
      continue;
    }
    if (scheduler.partition_job_depth > 0 &&
        ++tried_in[bid.partition] > scheduler.partition_job_depth) {
      continue;
    }
    was_cut_short = (!is_full && tried++ > scheduler.default_queue_depth) ||
                    (scheduler.sched_max_job_start > 0 && started == scheduler.sched_max_job_start);
    if (was_cut_short) break;

    const Ticket& ticket = *job.ticket;
    const Partition& partition = config().partitions[bid.partition];
    nodes = open;
    keep_unreserved(nodes, ticket, now_, ticket.limit);
    // One that is within the partition's time only by --time-min is left to backfill.
    if (ticket.limit > partition.max_time && !accounting_.qos[ticket.qos].overrides_max_time) {
      continue;
    }
    const bool starts = try_to_start(job, bid, nodes, ticket.limit);
    if (!starts && job.wait == Job::kResources && !fits_when_empty(bid, nodes)) {
      job.wait = open == up_ ? Job::kNodesAway : Job::kPriority;
    }
    if (starts || job.wait == Job::kResources || job.wait == Job::kPriority) note_rival(job);
    if (starts) {
      ++started;
      continue;
    }
    const bool blocks =
        job.wait == Job::kResources || (job.wait == Job::kLimit && scheduler.assoc_limit_stop);
    if (!blocks || place.priority < scheduler.bf_min_prio_reserve ||
        now_ - job.accrue < scheduler.bf_min_age_reserve) {
      continue;
    }
    if (!bid.demand->required.empty()) {
      open -= bid.demand->required;
    } else if (ticket.reservation) {
      open -= reservations_[*ticket.reservation].nodes;
    } else {
      is_closed[bid.partition] = true;
      open -= partition.nodes;
    }
  }
  if (was_cut_short) {
    next_full_pass_ = now_ - now_ % scheduler.sched_interval + scheduler.sched_interval;
  }
  if (started > 0) prune_line();
  if (!scheduler.backfills) is_contended_ = line_.size() > 1;
}

bool Controller::is_within_limits(const Job& job, const Bid& bid) const {
  return (job.throttle == 0 || arrays_.at(job.array).running < job.throttle) &&
         limits_.admits(*bid.standing, bid.tres);
}

bool Controller::fits_when_empty(const Bid& bid, const NodeSet& nodes) const {
  return bid.demand->eligible.is_subset_of(nodes) || select(bid, nodes, empty_);
}

std::optional<Allocation> Controller::select(const Bid& bid, const NodeSet& nodes,
                                             const Room& room) const {
  return select_nodes(*bid.demand, nodes, room, config(), &work_);
}

Tres Controller::tres_held(const Job& job, const Bid& bid, const Allocation& allocation) const {
  Tres tres = tres_of(allocation, config());
  tres.insert(job.ticket->options.licenses.begin(), job.ticket->options.licenses.end());
  tres["billing"] =
      config().partitions[bid.partition].billing_for(tres, config().priority.bills_largest);
  tres.emplace(kRunningJobs, 1);
  return tres;
}

bool Controller::try_to_start(Job& job, const Bid& bid, const NodeSet& nodes, Time limit) {
  job.wait = Job::kLimit;
  if (!is_within_limits(job, bid)) return false;
  std::vector<std::size_t> victims;
  std::optional<Allocation> allocation = select(bid, nodes, room_);
  if (!allocation && may_preempt_any(job, bid)) {
    allocation = select_by_preempting(job, bid, nodes, victims);
  }
  if (!allocation) {
    job.wait = Job::kResources;
    return false;
  }
  // Whole cores and whole nodes may come to more than was asked for.
  Tres tres = tres_held(job, bid, *allocation);
  if (!limits_.admits(*bid.standing, tres) ||
      limits_.lasting_objection(*bid.standing, tres, limit)) {
    job.tres = std::move(tres);
    return false;
  }
  for (const std::size_t victim : victims) {
    stop(jobs_[victim], preempt_mode_of(jobs_[victim]) == PreemptMode::kRequeue);
  }
  job.start = now_;
  job.bid = &bid - job.ticket->bids.data();
  job.allocation = std::move(*allocation);
  job.tres = std::move(tres);
  const std::optional<std::size_t> reservation = job.ticket->reservation;
  launch(job, std::min(now_ + limit, reservation ? reservations_[*reservation].end : kForever));
  return true;
}

bool Controller::start_at_once(const Job& job, const NodeSet& nodes) {
  for (const Bid& bid : job.ticket->bids) {
    if (bid.obstacle || !try_to_start(jobs_[job.index], bid, nodes, job.ticket->limit)) continue;
    leave_queue(job);
    return true;
  }
  return false;
}

void Controller::launch(Job& job, Time deadline) {
  job.state = Job::kRunning;
  job.deadline = std::clamp(deadline, now_ + 1, kForever);
  job.end = std::clamp(job.start + job.runtime, now_ + 1, job.deadline);
  count_running(job, 1);
  // Another may wait for this one to start.
  wants_main_ |= !parked_.empty();
  tell(JobEvent::kStarted, job);
}

void Controller::count_submitted(const Job& job, Amount sign) {
  if (job.ticket->bids.empty()) return;
  limits_.count(*job.ticket->bids[0].standing, one_submitted_job(), sign);
}

void Controller::count_running(const Job& job, Amount sign) {
  const Ticket& ticket = *job.ticket;
  if (sign > 0) {
    by_end_.emplace(job.end, job.index);
    by_deadline_.emplace(job.deadline, job.index);
  } else {
    by_end_.erase({job.end, job.index});
    by_deadline_.erase({job.deadline, job.index});
  }
  for (const NodeShare& share : job.allocation) room_.add(share, -sign);
  if (job.array != 0) arrays_[job.array].running += sign;
  if (ticket.bids.empty()) return;
  limits_.count(*ticket.bids[job.bid].standing, job.tres, sign);
  const double billing = static_cast<double>(sign * job.tres.at("billing"));
  fair_share_.add_rate(ticket.association, billing * accounting_.qos[ticket.qos].usage_factor,
                       now_);
}

void Controller::stop(Job& job, bool may_requeue) {
  ++job.preemptions;
  if (!may_requeue || job.ticket->bids.empty() ||
      !job.ticket->options.requeues.value_or(config().requeues)) {
    return finish(job, Job::kPreempted);
  }
  count_running(job, -1);
  job.state = Job::kPending;
  job.begin = now_ + kRequeueDelay;
  job.accrue = kForever;
  parked_.push_back(job.index);
  note_change();
  tell(JobEvent::kEvicted, job);
}

void Controller::finish(Job& job, Job::State how) {
  if (job.state == Job::kRunning) {
    count_running(job, -1);
  } else {
    job.allocation.clear();
    leave_queue(job);
  }
  count_submitted(job, -1);
  job.state = how;
  job.end = now_;
  note_change();
  tell(how == Job::kPreempted ? JobEvent::kEvicted : JobEvent::kEnded, job);
}

}  // namespace rq::slurm
