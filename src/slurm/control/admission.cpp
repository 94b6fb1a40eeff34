// What is checked when a job is submitted. Names that are unknown and shapes that no nodes could
// hold are refused. A job beyond a limit is taken and then held, unless the site says otherwise.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "slurm/control/controller.hpp"
#include "slurm/select/select.hpp"

namespace rq::slurm {
namespace {

constexpr const char* kBadAccount = "Invalid account or account/partition combination specified";
constexpr const char* kBadQos = "Invalid qos specification";
constexpr const char* kOverLimit =
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";

bool has_name(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool lets_in(const Access& access, std::string_view name) {
  return access.allowed.empty() ? !has_name(access.denied, name) : has_name(access.allowed, name);
}

template <typename Items>
std::string suggestion_among(const Items& items, std::string_view typed) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return did_you_mean(typed, names);
}

/// A limit of a partition: the reason that a job pends with, and sbatch's error if it is enforced.
struct Breach {
  Reason reason;
  std::string error;
};

JobArray array_of(const JobOptions& options) {
  return options.array.empty() ? JobArray{{-1}} : parse_array(options.array);
}

}  // namespace

class Controller::Admission {
 public:
  Admission(Controller& controller, Ticket& ticket)
      : controller_(controller),
        config_(controller.config()),
        accounting_(controller.accounting_),
        ticket_(ticket),
        options_(ticket.options) {}

  void run() {
    completed(options_.shape);
    find_partitions();
    find_association();
    find_qos();
    find_reservation();
    for (const auto& license : options_.licenses) {
      const auto own = config_.licenses.find(license.first);
      if (ticket_.was_listed || (own != config_.licenses.end() && own->second >= license.second)) {
        continue;
      }
      throw Rejection(
          "Invalid license specification",
          fmt::format("the cluster does not have {} of {}", license.second, license.first));
    }
    ticket_.dependency = parse_dependency(options_.dependency);
    for (const std::size_t partition : partitions_) ticket_.bids.push_back(bid_in(partition));
    choose_limit();
    judge_bids();
  }

 private:
  void doubt(Doubt::Scope scope, std::string_view cause) {
    if (!ticket_.was_listed) {
      options_.doubts.push_back({scope, Error::located(options_.source, 0, cause)});
    }
  }

  void find_partitions() {
    std::vector<std::string> names = options_.partitions;
    if (names.empty() && !config_.default_partition.empty()) names = {config_.default_partition};
    if (names.empty() && config_.is_listing) {
      doubt(Doubt::kEverything, "it names no partition, and a listing of nodes has no default");
      for (const Partition& partition : config_.partitions) names.push_back(partition.name);
    }
    if (names.empty()) {
      throw Rejection("No partition specified or system default partition",
                      "it names no partition, and none is the default");
    }
    for (const std::string& name : names) {
      const std::optional<std::size_t> partition = config_.find_partition(name);
      if (!partition) {
        throw Rejection("Invalid partition name specified",
                        "there is no partition " + quote_briefly(name) +
                            suggestion_among(config_.partitions, name));
      }
      if (std::ranges::count(partitions_, *partition) == 0) partitions_.push_back(*partition);
    }
    std::ranges::stable_sort(partitions_, std::greater(),
                             [&](std::size_t p) { return config_.partitions[p].tier; });
  }

  void find_association() {
    const std::string& user = ticket_.user;
    const bool is_checked =
        accounting_.lists_associations && config_.enforces_associations && !ticket_.was_listed;
    std::string account = options_.account;
    if (account.empty() && accounting_.default_accounts.contains(user)) {
      account = accounting_.default_accounts.at(user);
    }
    const std::optional<std::size_t> found =
        user.empty() ? std::nullopt
                     : accounting_.find(user, account, config_.partitions[partitions_[0]].name);
    if (found) {
      ticket_.association = *found;
      return;
    }
    if (is_checked && user.empty()) {
      doubt(Doubt::kEverything, "its limits depend on who submits it; give --user");
    } else if (is_checked && !accounting_.has_dump) {
      doubt(
          Doubt::kEverything,
          "sshare does not show which account it would go to; give --account, or sacctmgr's dump");
    } else if (is_checked) {
      throw Rejection(kBadAccount, account.empty() ? "there is no user " + quote_briefly(user)
                                                   : fmt::format("{} is not in the account {}",
                                                                 user, quote_briefly(account)));
    }
    has_account_ = !account.empty();
    const std::size_t parent =
        accounting_.add_account(has_account_ ? account : "root", Accounting::kRoot);
    ticket_.association = accounting_.add_user(user.empty() ? "?" : user, parent);
    if (controller_.fair_share_.size() < accounting_.associations.size()) {
      controller_.fair_share_.review(accounting_, controller_.now_);
    }
  }

  void find_qos() {
    const Association& association = accounting_.associations[ticket_.association];
    const std::vector<std::string>& allowed = association.qos_names;
    const std::string name = !options_.qos.empty()              ? options_.qos
                             : !association.default_qos.empty() ? association.default_qos
                             : allowed.size() == 1              ? allowed.front()
                                                                : "normal";
    has_qos_ = !options_.qos.empty() || accounting_.has_dump;
    if (config_.enforces_qos && !ticket_.was_listed) {
      if (accounting_.lists_qos && !accounting_.find_qos(name)) {
        throw Rejection(kBadQos, "there is no QOS " + quote_briefly(name) +
                                     suggestion_among(accounting_.qos, name));
      }
      if (!allowed.empty() && !ticket_.user.empty() && !has_name(allowed, name)) {
        throw Rejection(kBadQos,
                        fmt::format("{} may not use the QOS {} in the account {}", ticket_.user,
                                    quote_briefly(name), association.account));
      }
    }
    if (!accounting_.lists_qos && config_.enforces_limits && name != "normal") {
      doubt(Doubt::kStart,
            "the limits of its QOS are not known; give `sacctmgr show qos` with --state");
    }
    if (is_unlisted_qos(name)) {
      const bool bears_on_start =
          config_.enforces_limits || config_.preempt_type == Config::PreemptType::kQos;
      doubt_unlisted_qos(bears_on_start ? Doubt::kStart : Doubt::kOrder, name);
    }
    ticket_.qos = accounting_.add_qos(name);
  }

  /// The controller's own accounting also has those that earlier jobs named.
  bool is_unlisted_qos(const std::string& name) const {
    return accounting_.lists_qos && !controller_.cluster_->accounting.find_qos(name);
  }

  /// It holds for a listed job too.
  void doubt_unlisted_qos(Doubt::Scope scope, const std::string& name) {
    options_.doubts.push_back(
        {scope, Error::located(options_.source, 0,
                               fmt::format("the listing of QOS lacks {}, so its priority and "
                                           "limits are not known",
                                           quote_briefly(name)))});
  }

  void find_reservation() {
    const std::string& name = options_.reservation;
    if (name.empty()) return;
    const std::vector<Reservation>& all = controller_.reservations_;
    const auto found = std::ranges::find(all, name, &Reservation::name);
    if (found == all.end() && !controller_.cluster_->lists_reservations) {
      options_.doubts.push_back(
          {Doubt::kStart,
           Error::located(
               options_.source, 0,
               "its reservation is not known; give `scontrol show reservations` with --state")});
      return;
    }
    if (found == all.end() || (found->end <= controller_.now_ && !ticket_.was_listed)) {
      throw Rejection(
          "Requested reservation is invalid",
          "there is no reservation " + quote_briefly(name) + suggestion_among(all, name));
    }
    ticket_.reservation = found - all.begin();
    std::ranges::copy(found->doubts, std::back_inserter(options_.doubts));
    if (ticket_.user.empty()) {
      return doubt(Doubt::kStart, "its reservation is for certain users; give --user");
    }
    if (ticket_.was_listed ||
        (lets_in(found->users, ticket_.user) && lets_account_in(found->accounts))) {
      return;
    }
    throw Rejection("Access denied to requested reservation",
                    fmt::format("the reservation {} is not for {}", name, ticket_.user));
  }

  /// An account is let in, or kept out, with those below it.
  bool lets_account_in(const Access& access) {
    if (access.allowed.empty() && access.denied.empty()) return true;
    if (!has_account_) {
      doubt(Doubt::kStart, "only some accounts may run there; give --account, or sacctmgr's dump");
      return true;
    }
    bool is_named = false;
    accounting_.walk_up(ticket_.association, [&](std::size_t i) {
      is_named |= has_name(access.allowed.empty() ? access.denied : access.allowed,
                           accounting_.associations[i].account);
    });
    return is_named != access.allowed.empty();
  }

  Bid bid_in(std::size_t p) {
    const Partition& partition = config_.partitions[p];
    auto known = controller_.demands_.find({p, options_.shape});
    if (known == controller_.demands_.end()) {
      SharedDemand demand{demand_in(partition, options_.shape, config_),
                          controller_.demands_.size()};
      if (!select_nodes(demand, partition.nodes, controller_.empty_, config_)) {
        demand.misfit =
            why_no_nodes(demand, partition, partition.nodes, controller_.empty_, config_);
      }
      known = controller_.demands_
                  .emplace(std::pair(p, options_.shape),
                           std::make_shared<const SharedDemand>(std::move(demand)))
                  .first;
    }
    Bid bid{p, known->second,
            controller_.limits_.standing_of(ticket_.association, ticket_.qos, p, accounting_),
            known->second->tres};
    bid.tres.insert(options_.licenses.begin(), options_.licenses.end());
    bid.tres.emplace(kRunningJobs, 1);
    if (config_.enforces_limits && !partition.qos.empty() && is_unlisted_qos(partition.qos)) {
      doubt_unlisted_qos(Doubt::kStart, partition.qos);
    }
    if (options_.oversubscribes && partition.may_oversubscribe) {
      doubt(Doubt::kStart, "--oversubscribe is not followed");
    }
    for (const Gres& gres : options_.shape.gres_per_node) {
      if (gres.name == "mps" || gres.name == "shard") {
        doubt(Doubt::kStart, "shares of a gpu are not followed");
      }
    }
    return bid;
  }

  /// The default is that of the first partition, wherever the job then runs.
  void choose_limit() {
    const Partition& first = config_.partitions[partitions_[0]];
    ticket_.limit = options_.limit > 0 ? options_.limit : first.default_time;
    if (ticket_.limit > 0) return;
    ticket_.limit = first.max_time;
    for (const Bound& bound : ticket_.bids[0].standing->of_each_job) {
      if (bound.resource == kWallTime) ticket_.limit = std::min(ticket_.limit, bound.amount);
    }
    ticket_.limit = std::max(ticket_.limit, kMinute);
  }

  std::optional<Breach> breach_of(const Partition& partition, const Demand& demand) {
    const Qos& qos = accounting_.qos[ticket_.qos];
    const std::string& name = partition.name;
    const auto node_limit = [&](std::string_view verb, Amount count) {
      return Breach{
          {"PartitionNodeLimit", fmt::format("{} {} {}", name, verb, counted(count, "node"))},
          "Node count specification invalid"};
    };
    if ((partition.needs_reservation || qos.needs_reservation) && options_.reservation.empty()) {
      return Breach{{"PartitionConfig", "it may run there only in a reservation"},
                    "Access/permission denied"};
    }
    if (partition.is_root_only && ticket_.user != "root" && !ticket_.was_listed) {
      return Breach{{"PartitionConfig", name + " is for root alone"}, "Access/permission denied"};
    }
    if (demand.asked_cpus > partition.total.at("cpu")) {
      return Breach{
          {"PartitionConfig", fmt::format("it needs {} CPUs, and {} has {}", demand.asked_cpus,
                                          name, partition.total.at("cpu"))},
          "More processors requested than permitted"};
    }
    if (demand.asked_min_nodes > partition.total.at("node")) {
      return node_limit("has only", partition.total.at("node"));
    }
    if (demand.asked_max_nodes > 0 && demand.asked_min_nodes < partition.min_nodes &&
        !qos.overrides_min_nodes) {
      return node_limit("gives a job at least", partition.min_nodes);
    }
    if (std::max(demand.asked_min_nodes, demand.asked_max_nodes) > partition.max_nodes &&
        !qos.overrides_max_nodes) {
      return node_limit("gives a job at most", partition.max_nodes);
    }
    if (ticket_.least_limit() > partition.max_time && !qos.overrides_max_time) {
      return Breach{{"PartitionTimeLimit",
                     fmt::format("its time limit is {}, and {} allows {}",
                                 limit_text(ticket_.limit), name, limit_text(partition.max_time))},
                    "Requested time limit is invalid (missing or exceeds some limit)"};
    }
    if (demand.exceeds_max_memory) {
      return Breach{
          {"MaxMemPerLimit", "it asks for more memory than " + name + " gives a job on a node"},
          "Memory specification can not be satisfied"};
    }
    if (!ticket_.was_listed || has_account_) {
      if (!lets_account_in(partition.accounts)) {
        return Breach{{"AccountNotAllowed",
                       fmt::format("{} is not for the account {}", name,
                                   accounting_.associations[ticket_.association].account)},
                      kBadAccount};
      }
    }
    if (lets_in(partition.qos_names, qos.name)) return std::nullopt;
    if (has_qos_) {
      return Breach{{"QOSNotAllowed", fmt::format("{} is not for the QOS {}", name, qos.name)},
                    kBadQos};
    }
    doubt(Doubt::kStart, "only some QOS may run there; give --qos, or sacctmgr's dump");
    return std::nullopt;
  }

  /// Returns what would refuse the job, if this were its only partition.
  std::optional<Reason> judge(Bid& bid) {
    const Partition& partition = config_.partitions[bid.partition];
    const SharedDemand& demand = *bid.demand;
    const auto refusal = [&](const char* pending, Reason reason) {
      bid.obstacle = {pending, reason.text};
      return reason;
    };
    if (partition.state >= Partition::kDrain &&
        (!ticket_.was_listed || partition.state == Partition::kInactive)) {
      return refusal("PartitionInactive", {"Required partition not available (inactive or drain)",
                                           partition.name + " takes no new jobs"});
    }

    if (const std::optional<Breach> breach = breach_of(partition, demand)) {
      bid.obstacle = breach->reason;
      if (config_.partition_limits == Config::Enforcement::kNo) return std::nullopt;
      Reason reason{breach->error, breach->reason.text};
      if (config_.partition_limits == Config::Enforcement::kAll && !ticket_.was_listed) {
        throw Rejection(reason.slurm, reason.text);
      }
      return reason;
    }
    if (!demand.misfit.empty()) return refusal("BadConstraints", {kNoSuchNodes, demand.misfit});
    bid.obstacle =
        controller_.limits_.lasting_objection(*bid.standing, bid.tres, ticket_.least_limit());
    if (bid.obstacle && bid.standing->denies_on_limit) {
      return Reason{bid.obstacle->slurm + ": " + kOverLimit, bid.obstacle->text};
    }
    if (partition.state == Partition::kDown) {
      bid.obstacle = {"PartitionDown", partition.name + " is down"};
    }
    return std::nullopt;
  }

  void judge_bids() {
    std::vector<Reason> refusals;
    for (Bid& bid : ticket_.bids) {
      if (std::optional<Reason> refusal = judge(bid)) refusals.push_back(std::move(*refusal));
      bid.factors =
          controller_.multifactor_.fixed_factors(*bid.demand, config_.partitions[bid.partition],
                                                 accounting_.associations[ticket_.association],
                                                 accounting_.qos[ticket_.qos], ticket_.limit);
      bid.factors.nice = options_.nice;
    }
    if (ticket_.was_listed) return;
    if (refusals.size() == ticket_.bids.size()) {
      throw Rejection(refusals[0].slurm, refusals[0].text);
    }
    if (options_.nice < 0 && ticket_.user != "root") {
      doubt(Doubt::kStart, "only an operator may give a negative --nice");
    }
  }

  Controller& controller_;
  const Config& config_;
  Accounting& accounting_;
  Ticket& ticket_;
  JobOptions& options_;
  std::vector<std::size_t> partitions_;
  /// Whether they are known, and not only stood in for.
  bool has_account_ = true;
  bool has_qos_ = true;
};

Ticket Controller::admit(const JobOptions& options, const std::string& user) {
  Ticket ticket{options, user};
  Admission(*this, ticket).run();
  return ticket;
}

const Job& Controller::submit(Ticket ticket, Time runtime) {
  const JobOptions& options = ticket.options;
  const JobArray array = array_of(options);
  if (array.tasks.back() >= config().max_array_size) {
    throw Rejection("Invalid job array specification",
                    fmt::format("the tasks of an array must be below {}", config().max_array_size));
  }
  if (std::ssize(jobs_) + std::ssize(array.tasks) > kMaxJobs && !options.array.empty()) {
    throw Error(fmt::format("a cluster may have at most {} jobs", kMaxJobs));
  }
  if (const auto objection = limits_.objection(
          *ticket.bids[0].standing, {{std::string(kSubmittedJobs), std::ssize(array.tasks)}})) {
    throw Rejection(objection->slurm + ": " + kOverLimit, objection->text);
  }
  return take(std::move(ticket), runtime);
}

const Job& Controller::take(Ticket ticket, Time runtime) {
  const JobOptions& options = ticket.options;
  const JobArray array = array_of(options);
  Job job{.id = 0,
          .ticket = nullptr,
          .array = options.array.empty() ? 0 : last_id_ + 1,
          .throttle = array.throttle,
          .submit = now_,
          .begin = options.begin.empty() ? now_ : parse_begin(options.begin, now_),
          .accrue = config().priority.always_accrues ? now_ : kForever,
          .runtime = runtime};
  job.ticket = std::make_shared<const Ticket>(std::move(ticket));
  const std::size_t first = jobs_.size();
  for (const Amount task : array.tasks) {
    job.id = last_id_ + 1;
    job.task = task;
    add_job(job);
  }
  return jobs_[first];
}

void Controller::adopt(const ListedJob& listed) {
  Ticket ticket{.options = listed.options, .user = listed.user, .was_listed = true};
  // What it holds is known, so that what it asked for need not be possible any more.
  if (listed.is_running) {
    ticket.options.shape.constraint = ticket.options.shape.nodelist = ticket.options.shape.exclude =
        ticket.options.dependency = "";
  }
  try {
    if (!listed.options.partitions.empty()) Admission(*this, ticket).run();
  } catch (const Error& error) {
    ticket.bids.clear();
    ticket.options.doubts.push_back(
        {Doubt::kStart, fmt::format("{}: {}", listed.options.source, error.what())});
  }
  if (!listed.is_running && !ticket.options.doubts.empty() && order_doubts_.empty()) {
    order_doubts_.push_back(ticket.options.doubts.front().text);
  }
  if (const Amount weight = config().priority.fair_share;
      weight > 0 && !accounting_.lists_usage && listed.priority > 0 && !ticket.bids.empty()) {
    Factors factors = ticket.bids.front().factors;
    multifactor_.bring_up_to_date(factors, now_ - listed.accrue, 0);
    ticket.fair_share = std::clamp(
        static_cast<double>(listed.priority - factors.total) / static_cast<double>(weight), 0.0,
        1.0);
  }
  Job job{.id = listed.id,
          .ticket = std::make_shared<const Ticket>(std::move(ticket)),
          .array = listed.array,
          .task = listed.task,
          .throttle = listed.array == 0 ? 0 : listed.throttle,
          .submit = listed.submit,
          .begin = listed.begin,
          .accrue = listed.accrue,
          .start = listed.start > 0 ? listed.start : now_,
          .allocation = listed.allocation};
  if (listed.is_running) {
    job.state = Job::kRunning;
    if (!job.ticket->bids.empty()) job.tres = tres_held(job, job.ticket->bids[0], job.allocation);
    return launch(add_job(std::move(job)), listed.end);
  }
  const std::string& tasks = listed.options.array;
  for (const Amount task : tasks.empty() ? std::vector{listed.task} : parse_array(tasks).tasks) {
    if (std::ssize(jobs_) >= kMaxJobs) {
      throw Error(
          fmt::format("{}: a cluster may have at most {} jobs", listed.options.source, kMaxJobs));
    }
    job.task = task;
    add_job(job);
    job.id = last_id_ + 1;
  }
}

}  // namespace rq::slurm
