// Replays a trace under one set of queues, or compares several.

#include "base/spelling.hpp"
#include "sched/backfill/policy.hpp"
#include "site/queue_file.hpp"
#include "site/scenarios.hpp"
#include "site/site.hpp"
#include "traces/trace.hpp"

namespace rq {
namespace {

ReplayBasis basis_for(const ReplayOrder& order, const Engine& engine, const SiteOptions& options) {
  return {options.load_file.empty() ? nullptr : &engine.graph(), order.cores, order.reserve,
          options};
}

/// Scenarios have no say in which rows count, so that each sees the same jobs, alone or compared.
Trace trace_for(const ReplayOrder& order, const ReplayBasis& basis, Warnings& warnings) {
  const bool has_other_machine = basis.graph != nullptr || basis.cores > 0;
  const std::size_t most = std::min(basis.options.max_file_bytes, kMaxTraceBytes);
  Trace trace = read_trace(read_input(order.trace, most), {order.columns, has_other_machine});
  std::ranges::copy(trace.warnings, std::back_inserter(warnings));
  return trace;
}

QueueConfig queues_in(const std::string& file, const SiteOptions& options, Warnings& warnings) {
  QueueConfig config = read_queue_file(file, options.max_file_bytes);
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

}  // namespace

Replayed Site::replay(const ReplayOrder& order, const std::optional<std::string>& queue_file,
                      const std::optional<std::string>& policy) {
  Replayed result;
  QueueConfig config =
      queue_file ? queues_in(*queue_file, options_, result.warnings) : root().queues_;
  if (policy) {
    check_choice("queue policy", *policy, queue_policy_names());
    if (std::ranges::all_of(config.queues, [](const QueueSpec& q) { return q.pool.has_value(); })) {
      throw Error(config.queues.front().source, 0,
                  "--policy does not apply: all its queues are worker pools");
    }
    for (QueueSpec& queue : config.queues) queue.policy = *policy;
  }
  const ReplayBasis basis = basis_for(order, whole_engine(), options_);
  result.trace = trace_for(order, basis, result.warnings);
  result.scenario = make_scenario("", std::move(config), basis, result.trace);
  result.run =
      run_scenario(result.trace, result.scenario, order.options.first_seed, order.options.replay);
  result.summary = summarize(result.trace, result.run);
  std::ranges::copy(result.run.warnings, std::back_inserter(result.warnings));
  if (result.run.was_interrupted)
    result.warnings.emplace_back("the results cover only the jobs that had ended");
  return result;
}

Comparison Site::compare(const ReplayOrder& order, std::span<const std::string> scenarios) {
  Comparison result;
  result.first_seed = order.options.first_seed;
  std::vector<QueueConfig> configs;
  for (const std::string& name : scenarios) {
    const bool is_policy =
        std::ranges::count(queue_policy_names(), name) > 0 && !FileVersion::of(name);
    configs.push_back(is_policy ? QueueConfig::single(name)
                                : queues_in(name, options_, result.warnings));
  }
  const ReplayBasis basis = basis_for(order, whole_engine(), options_);
  result.trace = trace_for(order, basis, result.warnings);
  std::vector<Scenario> made;
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    made.push_back(make_scenario(scenario_name(scenarios[i], scenarios), std::move(configs[i]),
                                 basis, result.trace));
  }
  result.scenarios = rq::compare(result.trace, made, order.options);
  if (result.scenarios.empty()) result.warnings.emplace_back("unfinished runs cannot be compared");
  for (const Compared& one : result.scenarios) {
    for (const std::string& warning : one.warnings)
      result.warnings.push_back(one.name + ": " + warning);
  }
  return result;
}

}  // namespace rq
