// Replays a trace under one set of queues, or compares several.
#include "site/replays.hpp"

#include "base/spelling.hpp"
#include "kube/queues.hpp"
#include "sched/backfill/policy.hpp"
#include "sim/groups.hpp"
#include "sim/trace_edits.hpp"
#include "site/node_groups.hpp"
#include "site/queue_file.hpp"
#include "site/slurm_site.hpp"
#include "site/timeline_file.hpp"
#include "site/variations.hpp"
#include "slurm/replay.hpp"
#include "traces/trace.hpp"

namespace rq {
namespace {

constexpr std::string_view kRecorded = "recorded";
constexpr std::size_t kMaxScenarioBytes = std::size_t{64} << 20;

ReplayBasis basis_for(const ReplayOrder& order, const Engine& engine, const SiteOptions& options,
                      kube::CatalogPtr catalog, SlurmSite* slurm, Warnings& warnings) {
  for (const std::string& by : order.options.by) check_choice("grouping", by, grouping_names());
  ReplayBasis basis{options.load_file.empty() ? nullptr : &engine.graph(),
                    order.cores,
                    order.reserve,
                    options,
                    &engine,
                    std::move(catalog)};
  if (slurm == nullptr) return basis;
  if (engine.tree().facts(kNode).vertices != std::ssize(slurm->cluster().config.nodes)) {
    warnings.emplace_back(
        "it runs on the nodes of the configuration, and not on those that were attached or "
        "left by `remove`; change a copy of slurm.conf for that");
  }
  // Its graph, which counts CPUs and has every node up, also serves other queues on that cluster.
  basis.graph = slurm->scenario().graph.get();
  basis.engine = nullptr;
  return basis;
}

Trace timeline_for(const Input& input, const ReplayOrder& order, ReplayBasis& basis) {
  if (order.from || order.to) {
    throw Error(input.name, 0, "--from and --to do not apply to a timeline");
  }
  if (basis.engine == nullptr || !kube::is_cluster(basis.engine->graph())) {
    return read_timeline(input, empty_machine(true), basis.catalog);
  }
  basis.graph = &basis.engine->graph();
  return read_timeline(input, *basis.graph, basis.catalog);
}

/// Where no queue is declared, pods pass one another as they do under kube-scheduler.
void suit_queue_to(const Trace& trace, QueueConfig& config) {
  QueueSpec& first = config.queues.front();
  if (trace.script && first.source.empty()) first.policy = "best-effort";
}

/// Scenarios have no say in which rows count, so that each sees the same jobs, alone or compared.
Trace trace_for(const ReplayOrder& order, ReplayBasis& basis, Warnings& warnings,
                bool for_any_machine = false) {
  const bool has_other_machine = for_any_machine || basis.graph != nullptr || basis.cores > 0;
  const std::size_t most = std::min(basis.options.max_file_bytes, kMaxTraceBytes);
  const Input input = read_input(order.trace, most);
  Trace trace = is_timeline(input) ? timeline_for(input, order, basis)
                                   : read_trace(input, {order.columns, has_other_machine});
  std::ranges::copy(trace.warnings, std::back_inserter(warnings));
  if (order.from || order.to) {
    cut_to_window(trace, {order.from ? time_on_clock(trace, *order.from) : 0,
                          order.to ? time_on_clock(trace, *order.to) : kHorizon});
  }
  return trace;
}

std::shared_ptr<const Outages> outages_for(const ReplayOrder& order, const ReplayBasis& basis,
                                           const Trace& trace, Warnings& warnings) {
  if (!order.events) return nullptr;
  return std::make_shared<Outages>(
      read_outages(read_input(*order.events, basis.options.max_file_bytes), trace, warnings));
}

QueueConfig queues_in(const std::string& file, const SiteOptions& options, Warnings& warnings) {
  const Input input = read_input(file, std::min(options.max_file_bytes, kMaxScenarioBytes));
  if (input.text.find("apiVersion") != std::string::npos) {
    const Document document = Document::parse(input);
    if (kube::has_objects(document)) return kube::read_queues(document, warnings);
  }
  QueueConfig config = parse_queue_file(input);
  std::ranges::move(caveats_of(config), std::back_inserter(warnings));
  return config;
}

/// A file's name without its folder and extension, unless another scenario would have that too.
std::string scenario_name(const std::string& path, std::span<const std::string> all) {
  const auto stem = [](const std::string& whole) {
    const std::string name = whole.substr(whole.rfind('/') + 1);
    return name.substr(0, name.rfind('.'));
  };
  return std::ranges::count(all, stem(path), stem) > 1 || stem(path).empty() ? path : stem(path);
}

/// A file comes before a word of ours, and what has a dot or a slash can only be a file.
bool names_a_file(const std::string& name) {
  return name == "-" || name.find_first_of("./") != std::string::npos || FileVersion::of(name);
}

QueueConfig queues_named(const std::string& name, const SiteOptions& options, Warnings& warnings) {
  if (names_a_file(name)) return queues_in(name, options, warnings);
  std::vector known(queue_policy_names().begin(), queue_policy_names().end());
  known.push_back(kRecorded);
  if (std::ranges::count(known, name) > 0) return QueueConfig::single(name);
  throw Error(unknown_choice("scenario", name, known) + "; or give a queue file");
}

/// Whether the order leaves everything to the system's own scheduler.
bool leaves_scheduling(const ReplayOrder& order) {
  return order.cores == 0 && !order.reserve && !order.queue_order;
}

/// The loaded cluster for "slurm"; or that of a slurm.conf, with the loaded accounts and QOS.
std::optional<Scenario> slurm_scenario(const std::string& name, SlurmSite* site,
                                       const SiteOptions& options, Warnings& warnings) {
  if (!names_a_file(name)) {
    if (name != "slurm" || site == nullptr) return std::nullopt;
    return site->scenario();
  }
  // A pipe can be read only once, and is left to the reader of queue files.
  if (!FileVersion::of(name)) return std::nullopt;
  const Input input = read_input(name, options.max_file_bytes);
  if (!slurm::describes_a_cluster(input)) return std::nullopt;
  slurm::Cluster cluster = slurm::read_cluster(input, {}, warnings);
  if (site != nullptr) cluster.accounting = site->cluster().accounting;
  return slurm::scenario_of(cluster, options.load);
}

/// Its use is a share of the machine that a scenario without one of its own would have, if any.
Scenario recorded_scenario(const ReplayBasis& basis, const Trace& trace) {
  if (!trace.has_record()) {
    throw Error(trace.source, 0, "it has no start times, so there is no `recorded` scenario");
  }
  const bool has_machine = basis.graph != nullptr || basis.cores > 0 || trace.machine_cores > 0;
  Scenario scenario = has_machine
                          ? make_scenario("", QueueConfig::single(), basis, trace)
                          : Scenario{.name = "", .config = QueueConfig::single(), .settings = {}};
  scenario.name = kRecorded;
  scenario.is_recorded = true;
  return scenario;
}

}  // namespace

ReplaySetUp Site::set_up_replay(const ReplayOrder& order,
                                const std::optional<std::string>& queue_file,
                                const std::optional<std::string>& policy, bool for_any_machine,
                                Warnings& warnings) {
  SetUp set_up{"", queue_file ? queues_in(*queue_file, options_, warnings) : root().queues_};
  if (policy) set_key(set_up, "policy", *policy);
  if (order.queue_order) set_key(set_up, "order", *order.queue_order);
  ReplayBasis basis =
      basis_for(order, whole_engine(), options_, jobspecs_.catalog(), slurm_.get(), warnings);
  Trace trace = trace_for(order, basis, warnings, for_any_machine);
  if (!policy) suit_queue_to(trace, set_up.config);
  scale_load(trace, order.load);
  std::shared_ptr<const Outages> outages = outages_for(order, basis, trace, warnings);
  const bool is_slurm = slurm_ && slurm_->picks_nodes() && !queue_file && !policy &&
                        leaves_scheduling(order) && !trace.script;
  if (is_slurm) slurm::drop_remarks_on_priority(trace);
  return {std::move(set_up.config), std::move(basis), std::move(trace), std::move(outages),
          is_slurm ? &slurm_->cluster() : nullptr};
}

Replayed Site::replay(const ReplayOrder& order, const std::optional<std::string>& queue_file,
                      const std::optional<std::string>& policy) {
  Replayed result;
  ReplaySetUp set_up = set_up_replay(order, queue_file, policy, false, result.warnings);
  const Trace& trace = result.trace = std::move(set_up.trace);
  Scenario& scenario = result.scenario =
      set_up.slurm != nullptr ? slurm_->scenario()
                              : make_scenario("", std::move(set_up.config), set_up.basis, trace);
  scenario.outages = set_up.outages;
  result.run = run_scenario(trace, scenario, order.options.first_seed, order.options.replay);
  result.summary = summarize(trace, result.run, order.options.by);
  std::ranges::copy(result.run.warnings, std::back_inserter(result.warnings));
  if (result.run.was_interrupted) {
    result.warnings.emplace_back("the results cover only the jobs that had ended");
  }
  if (!trace.has_record()) return result;

  result.recorded_run = recorded_run(trace, scenario);
  result.recorded = summarize(trace, *result.recorded_run, order.options.by);
  result.agreement = agreement_of(trace, result.run);
  if (result.agreement && result.agreement->is_far_off() && !result.run.was_interrupted) {
    result.warnings.push_back(far_off_warning(*result.agreement, trace, scenario, result.run));
  }
  return result;
}

Comparison Site::compare(const ReplayOrder& order, std::span<const std::string> scenarios,
                         std::span<const std::string> variations) {
  Comparison result;
  result.first_seed = order.options.first_seed;
  std::vector<SetUp> set_ups;
  std::optional<std::size_t> before_recorded;
  std::map<std::size_t, Scenario> of_slurm;
  for (const std::string& name : scenarios) {
    if (name == kRecorded && !names_a_file(name)) {
      before_recorded = set_ups.size();
    } else if (auto scenario = slurm_scenario(name, slurm_.get(), options_, result.warnings)) {
      if (!variations.empty() || !leaves_scheduling(order)) {
        throw Error(name, 0,
                    "--vary, --order, --cores and --reserve do not apply to Slurm; change a copy "
                    "of its configuration");
      }
      of_slurm.emplace(set_ups.size(), std::move(*scenario));
      set_ups.push_back({scenario_name(name, scenarios), QueueConfig::single()});
    } else {
      set_ups.push_back(
          {scenario_name(name, scenarios), queues_named(name, options_, result.warnings)});
    }
  }
  if (slurm_ && set_ups.empty() && !variations.empty()) {
    result.warnings.emplace_back(
        "--vary runs the built-in queues, not Slurm's; compare changed copies of slurm.conf for "
        "that");
  }
  if (set_ups.empty() && !variations.empty()) set_ups.push_back({"", root().queues_});
  if (set_ups.size() == 1 && !variations.empty()) set_ups[0].name.clear();
  for (SetUp& set_up : set_ups) {
    if (order.queue_order) set_key(set_up, "order", *order.queue_order);
  }
  ReplayBasis basis = basis_for(order, whole_engine(), options_, jobspecs_.catalog(), slurm_.get(),
                                result.warnings);
  result.trace = trace_for(order, basis, result.warnings);
  if (result.trace.script && !of_slurm.empty()) {
    throw Error(result.trace.source, 0, "a timeline needs Kubernetes nodes, and not Slurm's");
  }
  for (SetUp& set_up : set_ups) {
    if (scenarios.empty() || !set_up.config.machine.groups.empty()) {
      suit_queue_to(result.trace, set_up.config);
    }
  }
  const std::size_t bases = std::max<std::size_t>(set_ups.size(), 1);
  set_ups = vary(std::move(set_ups), variations);

  const auto outages = outages_for(order, basis, result.trace, result.warnings);
  std::vector<Scenario> made;
  for (SetUp& set_up : set_ups) {
    ReplayBasis own = basis;
    if (set_up.cores > 0) own.cores = set_up.cores;
    made.push_back(of_slurm.contains(made.size())
                       ? of_slurm.at(made.size())
                       : make_scenario(set_up.name, std::move(set_up.config), own, result.trace));
    made.back().name = set_up.name;
    made.back().outages = outages;
    made.back().load = set_up.load > 0 ? set_up.load : order.load;
  }
  if (!of_slurm.empty() && of_slurm.size() == made.size()) {
    slurm::drop_remarks_on_priority(result.trace);
  }
  if (before_recorded) {
    const auto place = static_cast<std::ptrdiff_t>(*before_recorded * made.size() / bases);
    made.insert(made.begin() + place,
                recorded_scenario(
                    of_slurm.empty() ? basis : ReplayBasis{of_slurm.begin()->second.graph.get()},
                    result.trace));
  }
  result.scenarios = rq::compare(result.trace, made, order.options);
  if (result.scenarios.empty()) result.warnings.emplace_back("unfinished runs cannot be compared");
  for (Compared& one : result.scenarios) {
    if (!before_recorded) one.agreement.reset();
    for (const std::string& warning : one.warnings) {
      result.warnings.push_back(one.name + ": " + warning);
    }
  }
  return result;
}

}  // namespace rq
