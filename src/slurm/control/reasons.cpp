// Why a job waits, and what is in doubt about it.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "slurm/control/controller.hpp"
#include "slurm/select/select.hpp"

namespace rq::slurm {
namespace {

void add_new(Warnings& texts, const std::string& text) {
  if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
}

void for_each_doubt(const Ticket& ticket, const Config& config,
                    const std::function<void(const Doubt&)>& visit) {
  std::ranges::for_each(config.doubts, visit);
  std::ranges::for_each(ticket.options.doubts, visit);
  for (const Bid& bid : ticket.bids) {
    std::ranges::for_each(config.partitions[bid.partition].doubts, visit);
    std::ranges::for_each(bid.standing->doubts, visit);
  }
}

bool could_compete(const Bid& a, const Bid& b) {
  return !a.obstacle && !b.obstacle && a.demand->eligible.intersects(b.demand->eligible);
}

}  // namespace

Reason Controller::why_waiting(const Job& job) const {
  const Ticket& ticket = *job.ticket;
  if (ticket.options.is_held) return {"JobHeldUser", "it is held"};
  if (ticket.bids.empty()) return {"BadConstraints", "it asks for what the configuration lacks"};
  const auto open = std::ranges::find_if(ticket.bids, [](const Bid& bid) { return !bid.obstacle; });
  if (open == ticket.bids.end()) return *ticket.bids.front().obstacle;
  const Bid& bid = *open;
  if (const Met met = dependency_of(job); met != Met::kYes) {
    return {met == Met::kNever ? "DependencyNeverSatisfied" : "Dependency",
            "it depends on " +
                ticket.options.dependency.substr(0, ticket.options.dependency.find('('))};
  }
  if (job.begin > now_) return {"BeginTime", "it may not start before " + date_text(job.begin)};
  if (job.throttle > 0 && arrays_.at(job.array).running >= job.throttle) {
    return {"JobArrayTaskLimit",
            fmt::format("its array may run {} at once", counted(job.throttle, "task"))};
  }
  if (const auto objection = limits_.objection(*bid.standing, bid.tres)) return *objection;
  if (job.wait == Job::kLimit) {
    if (const auto objection = limits_.objection(*bid.standing, job.tres)) return *objection;
    if (const auto objection =
            limits_.lasting_objection(*bid.standing, job.tres, ticket.least_limit())) {
      return *objection;
    }
  }

  const Partition& partition = config().partitions[bid.partition];
  if (!fits_when_empty(bid, up_)) {
    const std::string down = hosts_text(config().names_of(
        (bid.demand->required.empty() ? bid.demand->eligible : bid.demand->required) - up_));
    return {"ReqNodeNotAvail, UnavailableNodes:" + down,
            "it needs nodes that are down or drained: " + down};
  }
  NodeSet nodes = up_;
  keep_unreserved(nodes, ticket, now_, ticket.least_limit());
  if (!fits_when_empty(bid, nodes)) {
    if (ticket.reservation) return {"Reservation", "its reservation is not open, or is too small"};
    // Maintenance comes before any other, and then the earliest.
    const Reservation* const first =
        &*std::ranges::min_element(reservations_, {}, [&](const Reservation& one) {
          const bool is_in_the_way = one.end > now_ && one.start < now_ + ticket.least_limit() &&
                                     one.nodes.intersects(bid.demand->eligible);
          return std::tuple(!is_in_the_way, !one.is_maintenance, one.start);
        });
    return {first->is_maintenance ? "ReqNodeNotAvail, Reserved for maintenance"
                                  : "ReqNodeNotAvail, May be reserved for other job",
            fmt::format("its time limit of {} reaches into the reservation {}, from {} to {}",
                        limit_text(ticket.limit), quote_briefly(first->name),
                        date_text(first->start), date_text(first->end))};
  }
  if (job.wait == Job::kPriority || select(bid, nodes, room_)) {
    return {"Priority", "jobs of higher priority wait for the same nodes"};
  }
  return {"Resources", why_no_nodes(*bid.demand, partition, nodes, room_, config())};
}

Warnings Controller::doubts_about(const Ticket& ticket, Outlook::Verdict verdict) const {
  const bool may_start = ticket.may_start();
  Warnings texts;
  for_each_doubt(ticket, config(), [&](const Doubt& doubt) {
    // In the order of the scopes.
    const bool applies[] = {!ticket.was_listed, true, may_start || ticket.bids.empty(),
                            may_start && verdict != Outlook::Verdict::kNow, false};
    if (applies[doubt.scope]) add_new(texts, doubt.text);
  });
  return texts;
}

Warnings Controller::doubts_about_order(const Ticket& ticket) const {
  const auto is_rival = [&](std::size_t index) {
    const Ticket& other = *jobs_[index].ticket;
    return &other != &ticket && other.may_start() &&
           std::ranges::any_of(ticket.bids, [&](const Bid& own) {
             return std::ranges::any_of(
                 other.bids, [&](const Bid& theirs) { return could_compete(own, theirs); });
           });
  };
  if (std::ranges::none_of(line_, is_rival, &Place::job) &&
      std::ranges::none_of(parked_, is_rival)) {
    return {};
  }
  Warnings texts = order_doubts_;
  for_each_doubt(ticket, config(), [&](const Doubt& doubt) {
    if (doubt.scope == Doubt::kOrder) add_new(texts, doubt.text);
  });
  const PrioritySettings& priority = config().priority;
  if (priority.is_multifactor && priority.fair_share > 0 && !accounting_.lists_usage &&
      !cluster_->jobs.empty()) {
    texts.emplace_back(
        "its place in the queue depends on past usage; give `sshare -a` with --state");
  }
  return texts;
}

Warnings Controller::doubts_about_refusal(const JobOptions& options) const {
  Warnings texts;
  const auto add = [&](const Doubts& doubts) {
    for (const Doubt& doubt : doubts) {
      if (doubt.scope <= Doubt::kEverything) add_new(texts, doubt.text);
    }
  };
  add(config().doubts);
  add(options.doubts);
  for (const std::string& name : options.partitions) {
    const std::optional<std::size_t> p = config().find_partition(name);
    if (p && config().partitions[*p].state != Partition::kUp) add(config().partitions[*p].doubts);
  }
  return texts;
}

}  // namespace rq::slurm
