// Plans a purchase by replaying a trace on each machine that is tried.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.hpp"
#include "sim/trace_edits.hpp"
#include "site/offers.hpp"
#include "site/replays.hpp"
#include "site/slurm_purchase.hpp"

namespace rq {
namespace {

/// The most of something that the jobs would hold at once if none of them waited.
Amount peak_without_waits(const Trace& trace,
                          const std::function<Amount(std::uint32_t)>& of_demand) {
  std::vector<std::pair<Time, Amount>> changes;
  changes.reserve(2 * trace.jobs.size());
  for (const TraceJob& job : trace.jobs) {
    const Amount units = std::min(of_demand(job.demand), kMaxCountedCores);
    changes.emplace_back(job.arrival, units);
    // An instant's arrivals come before its ends.
    changes.emplace_back(job.arrival + job.run + 1, -units);
  }
  std::ranges::sort(changes);
  Amount peak = 0;
  Amount level = 0;
  for (const auto& change : changes) peak = std::max(peak, level += change.second);
  return std::min(peak, kMaxCountedCores);
}

/// If it shared none of them.
Amount nodes_for(const Trace& trace, std::uint32_t index, const Holdings& node) {
  const JobDemand& demand = trace.demands[index];
  const auto share = [](Amount asked, Amount has) {
    return has > 0 ? divide_rounding_up(asked, has) : 0;
  };
  return std::max({trace.script ? trace.script->tasks[index] : 1, demand.nodes,
                   share(demand.millicores, std::llround(node.cpus * kMilli)),
                   share(demand.memory_mib, node.memory_mib),
                   share(demand.milligpus, node.gpus * kMilli)});
}

class TracePlanner {
 public:
  TracePlanner(const PlanOrder& order, ReplaySetUp set_up, Planned& plan)
      : order_(order),
        config_(std::move(set_up.config)),
        basis_(std::move(set_up.basis)),
        trace_(plan.trace.emplace(std::move(set_up.trace))),
        outages_(std::move(set_up.outages)),
        slurm_(set_up.slurm),
        plan_(plan) {
    for (const std::string& text : order.targets) plan.targets.push_back(Target::parse(text));
    settle_machine();
  }

  void run() {
    if (!survey()) return;
    compare_with_record();
    const auto refusals = std::ranges::find_if(targets_, [&](const Target& target) {
      return target.key == "rejected" && target.is_upper_bound &&
             !target.is_met_by(target.figure_in(summary_));
    });
    // No smaller machine would take the jobs that this one refuses.
    if (refusals != targets_.end()) return blame_refusals();

    AdviceOptions options{.search = order_.search, .targets = plan_.targets};
    options.present = plan_.cores;

    if (options.search.trials == 0) options.search.trials = affordable_trials();
    plan_.advice = advise(
        plan_.offers, [this](const Probe& probe) { return judge(probe); }, options);
    if (order_.search.is_interrupted()) return;
    if (plan_.advice.answer) return detail_answer();
    find_obstacles();
  }

 private:
  /// Makes the machine once, so that no trial reads a file.
  void settle_machine() {
    MachineSpec& machine = config_.machine;
    std::vector<NodeGroupSpec> declared = machine.groups;
    for (const std::string& text : order_.offers) machine.groups.push_back(parse_offer(text));
    std::optional<Snapshot> base = base_machine(machine, basis_, trace_, plan_.warnings);
    const bool is_counted = !base;
    if (is_counted) {
      const bool has_cores = machine.cores > 0 || basis_.cores > 0 || trace_.machine_cores > 0;
      basis_.cores = has_cores ? cores_for(machine, basis_, trace_) : 0;
      basis_.graph = nullptr;
      base.emplace(Snapshot{empty_machine(false)});
    } else {
      if (!machine.file.empty() || machine.nodes > 0) basis_.engine = nullptr;
      basis_.graph = &graph_.emplace(base->graph);
      basis_.cores = 0;
    }
    machine = {
        .match_policy = machine.match_policy, .groups = declared, .autoscaler = machine.autoscaler};

    if (is_counted && declared.empty() && order_.offers.empty()) return offer_cores();
    const auto enough = [&](const Holdings& node) {
      return with_margin(
          peak_without_waits(trace_, [&](std::uint32_t i) { return nodes_for(trace_, i, node); }));
    };
    offers_.emplace(*base, std::move(declared), order_.offers, enough, basis_.options.load);
    plan_.offers = offers_->list();
    plan_.pricing = offers_->pricing();
  }

  /// Outages take some of it away.
  Amount with_margin(Amount enough) const {
    return std::min(outages_ ? 2 * enough : enough, kMaxCountedCores);
  }

  void offer_cores() {
    plan_.cores = basis_.cores;
    Amount widest = 1;
    for (const TraceJob& job : trace_.jobs) {
      if (job.is_counted()) widest = std::max(widest, trace_.demands[job.demand].cores());
    }
    const Amount peak =
        peak_without_waits(trace_, [&](std::uint32_t i) { return trace_.demands[i].cores(); });
    const Amount most = std::max(with_margin(peak), basis_.cores);
    // One core too few for the widest job shows why no fewer will do.
    const Amount least = has_target_on("rejected") ? 1 : std::clamp<Amount>(widest - 1, 1, most);
    plan_.offers = {{"cores", 1, least, most}};
  }

  bool has_target_on(std::string_view key) const {
    return std::ranges::any_of(plan_.targets,
                               [&](const Target& one) { return lower_case(one.key) == key; });
  }

  Scenario scenario_for(const Counts& counts) const {
    QueueConfig config = config_;
    ReplayBasis basis = basis_;
    if (offers_) {
      config.machine.groups = offers_->groups_with(counts);
    } else {
      basis.cores = counts.front();
    }
    Scenario scenario =
        slurm_ != nullptr
            ? slurm_scenario_with(*slurm_, *basis.graph, config.machine.groups, basis.options.load)
            : make_scenario("", std::move(config), basis, trace_);
    scenario.outages = outages_;
    return scenario;
  }

  ScenarioRun replay_on(const Trace& trace, const Scenario& scenario, bool finds_causes) const {
    return run_scenario(trace, scenario, order_.replay.options.first_seed,
                        {.interrupted = order_.search.interrupted,
                         .numbers_leaves = false,
                         .finds_causes = finds_causes});
  }

  Counts greatest() const {
    return offers_ ? offers_->greatest() : Counts{plan_.offers.front().most};
  }

  /// Learns which figures there are, and which jobs even the greatest machine refuses. That is
  /// quick if each job runs for a second.
  bool survey() {
    Trace brief = trace_;
    for (TraceJob& job : brief.jobs) {
      job.run = 1;
      job.timed_out = false;
    }
    const Scenario scenario = scenario_for(greatest());
    is_by_count_ = scenario.reserve == Reserve::kCount;
    run_ = replay_on(brief, scenario, true);
    if (run_.was_interrupted) return false;
    std::ranges::copy(run_.warnings, std::back_inserter(plan_.warnings));
    summary_ = summarize(brief, run_);
    for (Target& target : plan_.targets) {
      target.resolve(summary_);
      finds_causes_ |= target.key.starts_with("idle_");
    }
    targets_ = plan_.targets;
    // A machine that leaves its hardest jobs out would otherwise look the better for it.
    for (const std::string key : {"rejected", "unfinished"}) {
      if (!has_target_on(key)) targets_.emplace_back(Target::parse(key + "<=0")).resolve(summary_);
    }

    return true;
  }

  void compare_with_record() {
    if (plan_.cores == 0) return;
    try {
      const Scenario present =
          scenario_for(offers_ ? Counts(plan_.offers.size()) : Counts{*plan_.cores});
      plan_.machine = present.description();
      if (!trace_.has_record()) return;
      const ScenarioRun run = replay_on(trace_, present, false);
      plan_.agreement = run.was_interrupted ? std::nullopt : agreement_of(trace_, run);
      if (plan_.agreement && plan_.agreement->is_far_off()) {
        plan_.warnings.push_back(far_off_warning(*plan_.agreement, trace_, present, run));
      }
    } catch (const Error&) {
      // Until something is bought, it is no machine that the trace could run on.
    }
  }

  Candidate verdict_on(const Trace& trace, const ScenarioRun& run, const Summary& summary) const {
    Candidate candidate{.passes = true};
    // Those that go without saying come last, and count first.
    for (const Target& target : targets_) {
      const double figure = target.figure_in(summary);
      const bool is_implied = candidate.figures.size() == plan_.targets.size();
      if (!is_implied) candidate.figures.push_back(figure);
      if (target.is_met_by(figure) || (!std::exchange(candidate.passes, false) && !is_implied)) {
        continue;
      }
      if (!is_implied) {
        candidate.fault = fmt::format("{} is {}", target.label, format_figure(target.unit, figure));
        continue;
      }
      candidate.fault = target.key == "rejected"
                            ? run.refusals.front().text(trace)
                            : counted(std::llround(figure), "job") + " never ran";
      std::ranges::fill(candidate.figures, std::nan(""));
      break;
    }
    return candidate;
  }

  /// On any thread: it reads the members, and changes only what it makes.
  Candidate judge(const Probe& probe) const try {
    std::optional<Trace> busier;
    if (probe.load != 1) scale_load(busier.emplace(trace_), probe.load);
    const Trace& trace = busier ? *busier : trace_;
    std::atomic<bool> stops = false;
    const Target* lost = nullptr;
    TargetWatch watch(targets_, trace, run_);
    ReplayOptions options{
        .interrupted = &stops, .numbers_leaves = false, .finds_causes = finds_causes_};
    options.progress = [&](std::size_t, std::size_t) {
      if (order_.search.is_interrupted()) stops = true;
    };
    if (!probe.runs_to_end) {
      options.on_end = [&](std::size_t job, const JobOutcome& outcome) {
        if (lost == nullptr && (lost = watch.note_end(job, outcome)) != nullptr) stops = true;
      };
    }
    const ScenarioRun run =
        run_scenario(trace, scenario_for(probe.counts), order_.replay.options.first_seed, options);
    if (stops) return {.fault = lost == nullptr ? "" : "it misses " + lost->text};
    return verdict_on(trace, run, summarize(trace, run));
  } catch (const Error& error) {
    // The greatest machine had no such fault, so this one is too small, as for its worker pools.
    return {.figures = std::vector(plan_.targets.size(), std::nan("")), .fault = error.what()};
  }

  /// Under a minute's worth, by a measure that is the same on every computer.
  std::size_t affordable_trials() const {
    // Making twenty vertices takes about as long as placing a job.
    const std::size_t work = trace_.jobs.size() + (graph_ ? graph_->size() / 20 : 0);
    if (slurm_ != nullptr) return std::clamp<std::size_t>(500'000 / work, 30, 5000);
    return std::clamp<std::size_t>((is_by_count_ ? 30'000'000 : 1'000'000) / work, 60, 5000);
  }

  void detail_answer() {
    const CompareOptions& asked = order_.replay.options;
    if (asked.by.empty() && !asked.replay.finds_causes && !asked.keeps_runs) return;
    plan_.run = run_scenario(
        trace_, scenario_for(plan_.advice.answer->counts), asked.first_seed,
        {.numbers_leaves = asked.keeps_runs, .finds_causes = asked.replay.finds_causes});
    plan_.summary = summarize(trace_, *plan_.run, asked.by);
  }

  void blame_refusals() {
    const std::string machine = plan_.name_of(greatest());
    for (const ScenarioRun::Refusal& refusal : run_.refusals) {
      plan_.obstacles.push_back(fmt::format("Even with {}, {}.", machine, refusal.text(trace_)));
    }
    plan_.obstacles.push_back(fmt::format(
        "No node on offer helps. To plan for the other jobs, give --target 'rejected<={}'.",
        summary_.overall["rejected"]));
    plan_.advice.is_exhaustive = true;
  }

  void find_obstacles() {
    const ScenarioRun run = replay_on(trace_, scenario_for(greatest()), true);
    if (run.was_interrupted) return;
    const Summary summary = summarize(trace_, run);
    Candidate most = verdict_on(trace_, run, summary);
    most.counts = greatest();
    plan_.obstacles = offers_ ? offers_->obstacles(plan_, most, order_.search.budget)
                              : obstacles_to(plan_, most, order_.search.budget);
    if (!most.passes) blame_waits(summary);
  }

  /// Of the jobs that the first target which is missed is about.
  void blame_waits(const Summary& summary) {
    constexpr double kWorthNaming = 0.1;
    const auto missed = std::ranges::find_if(targets_, [&](const Target& target) {
      return !target.is_met_by(target.figure_in(summary));
    });
    std::vector<CauseTotal> causes = missed->metrics_in(summary)->causes;
    std::ranges::stable_sort(causes, std::greater(), &CauseTotal::seconds);
    double all = 0;
    for (const CauseTotal& cause : causes) all += cause.seconds;
    std::vector<std::string> parts;
    for (const CauseTotal& cause : causes) {
      if (cause.seconds <= kWorthNaming * all) break;
      parts.push_back(fmt::format("{} ({:.0f}%)", cause.label, 100 * cause.seconds / all));
    }
    if (parts.empty()) return;
    plan_.obstacles.push_back(fmt::format("Why jobs wait there: {}.", fmt::join(parts, "; ")));
  }

  const PlanOrder& order_;
  QueueConfig config_;
  ReplayBasis basis_;
  const Trace& trace_;
  std::shared_ptr<const Outages> outages_;
  const slurm::Cluster* slurm_;
  Planned& plan_;
  std::optional<Graph> graph_;
  /// Empty if only cores are on offer.
  std::optional<Offers> offers_;

  /// Of the survey.
  ScenarioRun run_;
  Summary summary_;

  /// The user's, and then those that go without saying.
  std::vector<Target> targets_;
  bool finds_causes_ = false;
  bool is_by_count_ = false;
};

}  // namespace

Planned Site::plan_for_trace(const PlanOrder& order) {
  Planned plan;
  ReplaySetUp set_up =
      set_up_replay(order.replay, order.queue_file, order.policy, true, plan.warnings);
  TracePlanner(order, std::move(set_up), plan).run();
  plan.was_interrupted = order.search.is_interrupted();
  return plan;
}

}  // namespace rq
