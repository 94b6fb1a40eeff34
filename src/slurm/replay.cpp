#include "slurm/replay.hpp"

#include <fmt/format.h>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "sim/trace_edits.hpp"
#include "slurm/control/controller.hpp"
#include "slurm/neutral/machine.hpp"

namespace rq::slurm {
namespace {

/// A trace has totals. What divides evenly among the nodes is taken to be asked of each.
JobShape shape_of(const JobDemand& demand) {
  const Amount nodes = std::min(demand.nodes, kMaxNodes);
  const Amount cpus = std::min(demand.cores(), kMaxCount / 2);
  JobShape shape{.min_nodes = nodes,
                 .max_nodes = nodes,
                 .tasks = cpus,
                 .is_exclusive = demand.has_whole_nodes};
  const bool is_even = nodes > 0 && cpus % nodes == 0;
  if (is_even) shape.tasks_per_node = cpus / nodes;
  if (demand.memory_mib > 0 || demand.has_whole_nodes) {
    const Amount mib = std::min(demand.memory_mib, kMaxSize);
    shape.memory = is_even || mib == 0 ? Memory{Memory::kNode, mib / std::max<Amount>(nodes, 1)}
                                       : Memory{Memory::kCpu, mib / cpus};
  }
  const Amount gpus = divide_rounding_up(demand.milligpus, kMilli);
  const std::string type =
      demand.gpu_models.find('|') == std::string::npos ? demand.gpu_models : "";
  if (gpus > 0 && nodes > 0 && gpus % nodes == 0) {
    shape.gres_per_node = {{"gpu", type, gpus / nodes}};
  } else if (gpus > 0) {
    shape.gpus = std::max(gpus, nodes);
    shape.gpu_type = type;
  }
  if (!demand.features.empty()) {
    shape.constraint = fmt::format("({})", fmt::join(split(demand.features, "|"), ")|("));
  }
  return shape;
}

std::string account_of(const Trace& trace, const TraceJob& job) {
  return job.account == 0 ? "root" : lower_case(trace.accounts[job.account]);
}

std::string user_of(const Trace& trace, const TraceJob& job) {
  return job.user == 0 ? "?" : trace.users[job.user];
}

/// The jobs of a trace were accepted once, so whoever the accounts lack is added to them.
Accounting accounting_for(const Trace& trace, const Cluster& cluster, Warnings& warnings) {
  Accounting accounting = cluster.accounting;
  const bool had_accounts = accounting.lists_associations;
  for (Association& association : accounting.associations) association.usage = 0;
  if (!had_accounts) accounting.add_user("root", Accounting::kRoot);
  Amount added = 0;
  for (const TraceJob& job : trace.jobs) {
    const std::string user = user_of(trace, job);
    const bool takes_default = job.account == 0 && accounting.default_accounts.contains(user);
    if (takes_default || accounting.find(user, account_of(trace, job), trace.queues[job.queue])) {
      continue;
    }
    accounting.add_user(user, accounting.add_account(account_of(trace, job), Accounting::kRoot));
    accounting.default_accounts.try_emplace(user, account_of(trace, job));
    ++added;
  }
  const std::size_t known_qos = accounting.qos.size();
  for (const std::string& name : std::span(trace.qos_names).subspan(1)) {
    accounting.add_qos(lower_case(name));
  }
  if (!had_accounts) {
    warnings.emplace_back(
        "no account dump was given, so the trace's accounts and users have equal shares and no "
        "limits");
  } else if (added > 0) {
    warnings.push_back(fmt::format("the account dump lacks {} of the trace; each gets one share",
                                   counted(added, "association")));
  }
  if (accounting.qos.size() > known_qos) {
    warnings.push_back(
        fmt::format("the priority and limits of {} QOS of the trace are not known; give `sacctmgr "
                    "show qos` with --state",
                    accounting.qos.size() - known_qos));
  }
  return accounting;
}

/// Gives the cores of running jobs numbers, for the charts.
class CoreNumbers {
 public:
  explicit CoreNumbers(const Config& config) : config_(config) {
    for (const Node& node : config.nodes) {
      first_.push_back(std::ssize(is_taken_));
      is_taken_.resize(is_taken_.size() + node.cpus());
    }
  }

  Idset take(const Allocation& allocation) {
    Idset numbers;
    for (const NodeShare& share : allocation) {
      Amount left = share.cores * config_.nodes[share.node].threads;
      for (Amount number = first_[share.node]; left > 0; ++number) {
        if (is_taken_[number]) continue;
        is_taken_[number] = true;
        numbers.insert(number);
        --left;
      }
    }
    return numbers;
  }
  void give_back(const Idset& numbers) {
    numbers.for_each([&](std::int64_t number) { is_taken_[number] = false; });
  }

 private:
  const Config& config_;
  std::vector<Amount> first_;
  std::vector<bool> is_taken_;
};

/// The source of the arrivals and outages, and the record of what becomes of the jobs.
class TraceFeed final : public EventSource {
 public:
  TraceFeed(const std::shared_ptr<const Cluster>& cluster, const Graph& graph,
            const Workload& workload, const ReplayOptions& options)
      : config_(cluster->config),
        trace_(workload.trace),
        options_(options),
        arrivals_(arrival_order(trace_)),
        controller_(cluster, accounting_for(trace_, *cluster, result_.warnings),
                    arrivals_.empty() ? 0 : trace_.jobs[arrivals_[0]].arrival),
        counted_left_(trace_.counted_jobs()) {
    result_.jobs.resize(trace_.jobs.size());
    measure_capacity();
    if (options.finds_causes) result_.causes.resize(trace_.jobs.size(), result_.capacity.size());
    for (const Closure& closure : workload.closures) add_outage(closure, graph);
    names_partitions_ = std::ranges::any_of(trace_.queues, [&](const std::string& name) {
      return config_.find_partition(name).has_value();
    });
    if (!names_partitions_ && trace_.queues.size() > 1) {
      result_.warnings.emplace_back(
          "none of the trace's queues is a partition, so all jobs go to the default one");
    }
    controller_.listen([this](JobEvent event, const Job& job) { record(event, job); });
  }

  ReplayResult run() {
    result_.was_interrupted = !run_to_end({this, &controller_}, options_, ended_, arrivals_.size());
    return std::move(result_);
  }

  double next_event() const override {
    return std::min(next_arrival(),
                    outages_.empty() ? kNoEvent : static_cast<double>(outages_.begin()->first));
  }

  void set_clock(double now) override {
    if (options_.finds_causes) add_waits(now - static_cast<double>(controller_.now()));
  }

  void act(double now) override {
    while (next_arrival() <= now && !options_.is_interrupted()) submit(arrivals_[next_++]);
    while (!outages_.empty() && static_cast<double>(outages_.begin()->first) <= now) {
      const Step step = std::move(outages_.extract(outages_.begin()).mapped());
      controller_.set_up(up_ = step.opens ? up_ | step.nodes : up_ - step.nodes);
      for (const Job& job : controller_.jobs()) {
        if (step.evicts && job.state == Job::kRunning &&
            nodes_of(job.allocation, config_).intersects(step.nodes)) {
          controller_.evict(job);
        }
      }
    }
  }

 private:
  struct Step {
    NodeSet nodes;
    bool opens;
    bool evicts;
  };

  void measure_capacity() {
    Amount cpus = 0;
    Amount memory = 0;
    Amount gpus = 0;
    for (const Node& node : config_.nodes) {
      cpus += node.cpus();
      memory += node.memory;
      gpus += node.gpus();
    }
    result_.capacity = {{"core", "", cpus, cpus}, {"memory", "MiB", memory}};
    if (gpus > 0) result_.capacity.push_back({"gpu", "", gpus});
  }

  void add_outage(const Closure& closure, const Graph& graph) {
    NodeSet nodes = config_.no_nodes();
    const std::set<VertexId> closed(closure.vertices.begin(), closure.vertices.end());
    for (VertexId v = 0; v < graph.size(); v += graph.type(v) == kNode ? 1 : graph.alike_from(v)) {
      for (VertexId above = v; graph.type(v) == kNode && above != kNoVertex;
           above = graph.parent(kContainment, above)) {
        if (closed.contains(above)) nodes.set(graph.rank(v));
      }
    }
    const Time end = closure.window.end >= kHorizon ? kForever : closure.window.end;
    if (closure.kind == Outage::Kind::kMaintenance) {
      return controller_.add_reservation(
          {.name = "maintenance", .start = closure.window.start, .end = end, .nodes = nodes});
    }
    outages_.emplace(closure.window.start, Step{nodes, false, closure.kind == Outage::Kind::kDown});
    // Before whatever closes them again at that instant.
    if (end < kForever) {
      outages_.emplace_hint(outages_.lower_bound(end), end, Step{nodes, true, false});
    }
  }

  double next_arrival() const {
    if (next_ == arrivals_.size()) return kNoEvent;
    const Time arrival = trace_.jobs[arrivals_[next_]].arrival;
    // What comes after a window matters only to the jobs of the window.
    return counted_left_ == 0 && trace_.window && arrival >= trace_.window->to
               ? kNoEvent
               : static_cast<double>(arrival);
  }

  void submit(std::size_t index) {
    const TraceJob& job = trace_.jobs[index];
    JobOptions options{.shape = shape_of(trace_.demand(index)),
                       .account = lower_case(trace_.accounts[job.account]),
                       .qos = lower_case(trace_.qos_names[job.qos]),
                       .limit = job.estimate};
    if (names_partitions_) options.partitions = parse_list(trace_.queues[job.queue]);
    try {
      Ticket ticket = controller_.admit(options, user_of(trace_, job));
      if (!ticket.may_start()) {
        throw Rejection(ticket.bids[0].obstacle->slurm,
                        "it would wait for ever: " + ticket.bids[0].obstacle->text);
      }
      indexes_.resize(controller_.jobs().size());
      indexes_.push_back(index);
      const Job& submitted =
          controller_.submit(std::move(ticket), job.timed_out ? job.estimate + 1 : job.run);
      if (job.role == TraceJob::Role::kInPlace) put_in_place(submitted, trace_.hosts[job.hosts]);
    } catch (const Rejection& rejection) {
      result_.jobs[index].state = JobOutcome::State::kRejected;
      result_.jobs[index].refusal = result_.refusals.size();
      result_.refusals.push_back(
          fmt::format("{} ({})", rejection.what(), rejection.reason().slurm));
      note_end(index);
    }
  }

  /// For one that was running when the window began: on its own nodes if it can be.
  void put_in_place(const Job& job, const std::string& hosts) {
    NodeSet own = config_.no_nodes();
    try {
      own = config_.nodes_named(hosts);
    } catch (const Error&) {
      own.reset();
    }
    if (!controller_.start_at_once(job, own)) controller_.start_at_once(job, ~config_.no_nodes());
  }

  void note_end(std::size_t index) {
    ++ended_;
    counted_left_ -= trace_.jobs[index].is_counted() ? 1 : 0;
    if (options_.on_end) options_.on_end(index, result_.jobs[index]);
  }

  void record(JobEvent event, const Job& job) {
    const std::size_t index = indexes_[job.index];
    JobOutcome& outcome = result_.jobs[index];
    outcome.preemptions = job.preemptions;
    if (options_.finds_causes && job.state == Job::kPending) waiting_.insert(job.index);
    if (event == JobEvent::kSubmitted) return;
    if (event == JobEvent::kStarted) {
      waiting_.erase(job.index);
      outcome.start = job.start;
      outcome.units = {job.tres.at("cpu"), job.tres.at("mem"), amount_in(job.tres, "gres/gpu")};
      outcome.units.resize(result_.capacity.size());
      if (options_.numbers_leaves) outcome.leaves = cores_.take(job.allocation);
      return;
    }
    cores_.give_back(outcome.leaves);
    if (job.has_ended()) {
      outcome.state = job.state == Job::kCompleted  ? JobOutcome::State::kCompleted
                      : job.state == Job::kTimedOut ? JobOutcome::State::kKilled
                                                    : JobOutcome::State::kFailed;
      outcome.end = job.end;
      return note_end(index);
    }
    if (options_.finds_causes) {
      result_.causes.of(index)[WaitCauses::kEvicted] +=
          static_cast<double>(controller_.now() - outcome.start);
    }
    result_.lost_runs.push_back({index, std::exchange(outcome.start, -1), controller_.now(),
                                 std::exchange(outcome.units, {}),
                                 std::exchange(outcome.leaves, {})});
  }

  /// By what the last main pass made of each job.
  void add_waits(double seconds) {
    if (seconds <= 0) return;
    for (const std::size_t waiting : waiting_) {
      const Job& job = controller_.jobs()[waiting];
      const std::size_t cause = job.begin > controller_.now() ? WaitCauses::kEvicted
                                : job.wait == Job::kLimit     ? WaitCauses::kQuota
                                : job.wait == Job::kNodesAway ? WaitCauses::kReservation
                                : job.wait == Job::kResources ? shortage_of(job)
                                                              : WaitCauses::kBehindHead;
      result_.causes.of(indexes_[waiting])[cause] += seconds;
    }
  }

  /// The first type of which its nodes have too little free in all; or else fragmentation.
  std::size_t shortage_of(const Job& job) const {
    const Demand& demand = *job.ticket->bids.front().demand;
    const Room& room = controller_.room();
    std::array<Amount, 3> lacking = {demand.cpus, demand.tres.at("mem"),
                                     amount_in(demand.tres, "gres/gpu")};
    for_each_node(demand.eligible & up_, [&](std::size_t n) {
      const Node& node = config_.nodes[n];
      lacking[0] -= room.cores(n) * node.threads;
      lacking[1] -= room.memory(n);
      for (std::size_t g = 0; g < node.gres.size(); ++g) {
        lacking[2] -= node.gres[g].name == "gpu" ? room.gres(n, g) : 0;
      }
    });
    for (std::size_t type = 0; type < result_.capacity.size(); ++type) {
      if (lacking[type] > 0) return WaitCauses::kShortage + type;
    }
    return WaitCauses::kFragmentation;
  }

  const Config& config_;
  const Trace& trace_;
  const ReplayOptions& options_;
  std::vector<std::uint32_t> arrivals_;
  ReplayResult result_;
  Controller controller_;
  std::size_t counted_left_;
  CoreNumbers cores_{config_};
  NodeSet up_ = ~config_.no_nodes();
  std::multimap<Time, Step> outages_;
  bool names_partitions_ = false;
  /// The trace's index of each of the controller's jobs.
  std::vector<std::size_t> indexes_;
  std::set<std::size_t> waiting_;
  std::size_t next_ = 0;
  std::size_t ended_ = 0;
};

}  // namespace

Scenario scenario_of(const Cluster& cluster, const LoadOptions& options) {
  const auto empty = std::make_shared<Cluster>(Cluster{cluster.config, cluster.accounting});
  for (Node& node : empty->config.nodes) node.is_down = false;
  const auto graph =
      std::make_shared<const Graph>(make_graph(empty->config, options, Cores::kCpus));
  Scenario scenario{.name = "",
                    .config = QueueConfig::single(),
                    .graph = graph,
                    .settings = {},
                    .reserve = Reserve::kResources};
  for (const Node& node : empty->config.nodes) scenario.cores += node.cpus();
  Doubts doubts = cluster.all_doubts();
  // The jobs of a trace are as they were after their submission.
  std::erase_if(doubts, [](const Doubt& doubt) { return doubt.scope == Doubt::kSubmission; });
  if (!doubts.empty()) {
    scenario.warnings.push_back(
        fmt::format("it is unknown how far the replay is off for {}, first {}",
                    counted(std::ssize(doubts), "setting"), doubts[0].text));
  }
  scenario.system = {
      "as Slurm would with " + cluster.config.source.substr(cluster.config.source.rfind('/') + 1),
      [empty, graph](const Workload& workload, const ReplayOptions& replay) {
        return TraceFeed(empty, *graph, workload, replay).run();
      }};
  return scenario;
}

void drop_remarks_on_priority(Trace& trace) {
  std::erase_if(trace.ignored, [](const Remark& remark) {
    return remark.text.starts_with("a QOS other") || remark.text.starts_with("a Priority other");
  });
}

}  // namespace rq::slurm
