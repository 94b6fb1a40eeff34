// The settings of slurm.conf that bear on scheduling: those that are followed, and those that are
// only named. All others pass in silence.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "slurm/read/config_reader.hpp"

namespace rq::slurm {
namespace {

struct Unfollowed {
  std::string_view key;
  Doubt::Scope scope;
  /// The values at which it does nothing, or is followed.
  std::string_view harmless = {};
};

constexpr Unfollowed kUnfollowed[] = {
    {"JobSubmitPlugins", Doubt::kSubmission},
    {"CliFilterPlugins", Doubt::kSubmission, "cli_filter/none,cli_filter/syslog,syslog"},
    {"NodeFeaturesPlugins", Doubt::kEverything},
    {"SelectType", Doubt::kStart, "select/cons_tres,select/cons_res"},
    {"TopologyPlugin", Doubt::kStart, "topology/tree,topology/none,topology/default,topology/flat"},
    {"TopologyParam", Doubt::kStart, "RouteTree,RoutePart"},
    {"MCSPlugin", Doubt::kStart, "mcs/none"},
    {"SuspendProgram", Doubt::kWait},
    {"PowerPlugin", Doubt::kStart, "power/none"},
    {"PreemptType", Doubt::kWait, "preempt/none,preempt/partition_prio,preempt/qos"},
    {"PreemptExemptTime", Doubt::kWait, "0,00:00:00,-1,NONE"},
    {"PreemptParameters", Doubt::kWait, "youngest_first,send_user_signal"},
    {"SchedulerType", Doubt::kOrder, "sched/backfill,sched/builtin"},
    {"PriorityType", Doubt::kOrder, "priority/multifactor,priority/basic"},
    {"PrioritySiteFactorPlugin", Doubt::kOrder, "site_factor/none"},
    {"PriorityUsageResetPeriod", Doubt::kOrder, "NONE"},
    {"PriorityFlags", Doubt::kOrder,
     "FAIR_TREE,NO_FAIR_TREE,ACCRUE_ALWAYS,CALCULATE_RUNNING,MAX_TRES,SMALL_RELATIVE_TO_TIME,"
     "NO_NORMAL_ALL,NO_NORMAL_ASSOC,NO_NORMAL_PART,NO_NORMAL_QOS,NO_NORMAL_TRES"},
    {"SelectTypeParameters", Doubt::kStart,
     "CR_Core,CR_Core_Memory,CR_CPU,CR_CPU_Memory,CR_LLN,CR_Pack_Nodes,CR_CORE_DEFAULT_DIST_BLOCK,"
     "CR_ONE_TASK_PER_CORE"},
};

/// A typo in one of these would leave a default in force without a word.
constexpr std::string_view kFollowedKeys[] = {"AccountingStorageEnforce",
                                              "DefCpuPerGPU",
                                              "DefMemPerCPU",
                                              "DefMemPerGPU",
                                              "DefMemPerNode",
                                              "EnforcePartLimits",
                                              "FairShareDampeningFactor",
                                              "MaxArraySize",
                                              "MaxMemPerCPU",
                                              "MaxMemPerNode",
                                              "NodeName",
                                              "PartitionName",
                                              "PreemptMode",
                                              "PreemptType",
                                              "PriorityCalcPeriod",
                                              "PriorityDecayHalfLife",
                                              "PriorityFavorSmall",
                                              "PriorityFlags",
                                              "PriorityMaxAge",
                                              "PriorityType",
                                              "PriorityWeightAge",
                                              "PriorityWeightAssoc",
                                              "PriorityWeightFairshare",
                                              "PriorityWeightJobSize",
                                              "PriorityWeightPartition",
                                              "PriorityWeightQOS",
                                              "PriorityWeightTRES",
                                              "SchedulerParameters",
                                              "SchedulerType",
                                              "SelectType",
                                              "SelectTypeParameters",
                                              "TopologyPlugin"};

void warn_of_typos(const Record& settings, Warnings& warnings) {
  for (const Field& field : settings.fields) {
    const std::string key = lower_case(field.key);
    if (std::ranges::any_of(kFollowedKeys, [&](auto known) { return field.is(known); })) continue;
    for (const std::string_view known : kFollowedKeys) {
      // One letter wrong, lost or added, or two swapped, leaves at most two that differ.
      const std::string lower = lower_case(known);
      const auto head = std::ranges::mismatch(key, lower).in1 - key.begin();
      const auto tail =
          std::mismatch(key.rbegin(), key.rend(), lower.rbegin(), lower.rend()).first -
          key.rbegin();
      const bool is_swap = std::ranges::is_permutation(key, lower);
      if (std::max(std::ssize(key), std::ssize(lower)) - head - tail > (is_swap ? 2 : 1)) continue;
      warnings.push_back(
          settings.located(field.key, fmt::format("Slurm has no setting {}; did you mean '{}'?",
                                                  quote_briefly(field.key), known)));
      break;
    }
  }
}

void note_unfollowed_settings(const Record& settings, Config& config) {
  for (const auto& [key, scope, harmless] : kUnfollowed) {
    for (const std::string_view value : split(settings.text(key), ",")) {
      if (lists_word(harmless, value)) continue;
      config.doubts.push_back(
          {scope, settings.located(key, fmt::format("{}={} is not followed", key, value))});
    }
  }
  if (settings.lists("SelectTypeParameters", "CR_ONE_TASK_PER_CORE") &&
      std::ranges::any_of(config.nodes, [](const Node& node) { return node.threads > 1; })) {
    config.doubts.push_back(
        {Doubt::kEverything,
         settings.located("SelectTypeParameters", "CR_ONE_TASK_PER_CORE is not followed")});
  }
}

void read_priority(const Record& settings, PrioritySettings& priority) {
  priority.is_multifactor = !settings.lists("PriorityType", "priority/basic");
  settings.read_count("PriorityWeightAge", priority.age);
  settings.read_count("PriorityWeightAssoc", priority.association);
  settings.read_count("PriorityWeightFairshare", priority.fair_share);
  settings.read_count("PriorityWeightJobSize", priority.job_size);
  settings.read_count("PriorityWeightPartition", priority.partition);
  settings.read_count("PriorityWeightQOS", priority.qos);
  settings.read("PriorityWeightTRES", priority.tres, parse_tres_weights);
  settings.read("PriorityDecayHalfLife", priority.half_life, parse_minutes);
  settings.read("PriorityMaxAge", priority.max_age, parse_minutes);
  settings.read("PriorityCalcPeriod", priority.period, parse_minutes);
  if (priority.period == 0) settings.fail("PriorityCalcPeriod", "PriorityCalcPeriod is 0");
  settings.read("FairShareDampeningFactor", priority.dampening,
                [](std::string_view text) { return parse_count(text, 1); });
  settings.read("PriorityFavorSmall", priority.favors_small, parse_yes_or_no);
  const auto flag = [&](std::string_view name) { return settings.lists("PriorityFlags", name); };
  priority.is_fair_tree = !flag("NO_FAIR_TREE") && !flag("DEPTH_OBLIVIOUS");
  priority.size_is_relative_to_time = flag("SMALL_RELATIVE_TO_TIME");
  priority.always_accrues = flag("ACCRUE_ALWAYS");
  priority.bills_largest = flag("MAX_TRES");
  priority.scales_association = !flag("NO_NORMAL_ALL") && !flag("NO_NORMAL_ASSOC");
  priority.scales_partition = !flag("NO_NORMAL_ALL") && !flag("NO_NORMAL_PART");
  priority.scales_qos = !flag("NO_NORMAL_ALL") && !flag("NO_NORMAL_QOS");
  priority.scales_tres = !flag("NO_NORMAL_ALL") && !flag("NO_NORMAL_TRES");
}

void read_scheduler(const Record& settings, Config& config) {
  using S = SchedulerSettings;
  constexpr std::string_view kKey = "SchedulerParameters";
  struct Number {
    std::string_view name;
    Amount S::*member;
    Amount least = 0;
    Amount most = kMaxCount;
  };
  constexpr Number kNumbers[] = {
      {"default_queue_depth", &S::default_queue_depth},
      {"partition_job_depth", &S::partition_job_depth},
      {"sched_interval", &S::sched_interval, 1},
      {"sched_max_job_start", &S::sched_max_job_start},
      {"bf_interval", &S::bf_interval, 1, 10'800},
      {"bf_window", &S::bf_window, 1, 43'200},
      {"bf_resolution", &S::bf_resolution, 1, 3600},
      {"bf_window_linear", &S::bf_window_linear},
      {"bf_max_job_test", &S::bf_max_job_test, 1, 1'000'000},
      {"bf_max_job_user", &S::bf_max_job_user},
      {"bf_max_job_part", &S::bf_max_job_part},
      {"bf_max_job_user_part", &S::bf_max_job_user_part},
      {"bf_max_job_assoc", &S::bf_max_job_assoc},
      {"bf_max_job_start", &S::bf_max_job_start, 0, 10'000},
      {"bf_max_job_array_resv", &S::bf_max_job_array_resv, 0, 1000},
      {"bf_job_part_count_reserve", &S::bf_job_part_count_reserve, 0, 100'000},
      {"bf_min_age_reserve", &S::bf_min_age_reserve, 0, 30 * kDay},
      {"bf_min_prio_reserve", &S::bf_min_prio_reserve}};
  // These are about the controller's own load, or about jobs that have doubts of their own.
  constexpr std::string_view kHarmless =
      "defer,defer_batch,assoc_limit_stop,assoc_limit_continue,bf_one_resv_per_job,"
      "preempt_youngest_first,batch_sched_delay,bf_continue,bf_max_time,bf_yield_interval,"
      "bf_yield_sleep,bf_yield_rpc_cnt,bf_running_job_reserve,bf_hetjob_immediate,bf_hetjob_prio,"
      "build_queue_timeout,max_rpc_cnt,max_sched_time,max_script_size,max_submit_line_size,"
      "max_switch_wait,max_depend_depth,sched_min_interval,kill_invalid_depend,"
      "nohold_on_prolog_fail,no_env_cache,salloc_wait_nodes,sbatch_wait_nodes,step_retry_count,"
      "step_retry_time,requeue_setup_env_fail,enable_user_top,disable_user_top,"
      "disable_hetjob_steps,reduce_completing_frag,allow_zero_lic,delay_boot,Ignore_NUMA,"
      "bb_array_stage_cnt";

  SchedulerSettings& scheduler = config.scheduler;
  for (std::string_view value : split(settings.text(kKey), ", ")) {
    const std::string name = lower_case(take_until(value, '='));
    const auto* const number = std::ranges::find(kNumbers, name, &Number::name);
    if (number != std::end(kNumbers)) {
      settings.read(kKey, scheduler.*number->member,
                    [&](std::string_view) { return parse_count(value, -kMaxCount); });
    } else if (!lists_word(kHarmless, name)) {
      const bool is_on_order = name.starts_with("bf_") && name != "bf_busy_nodes";
      config.doubts.push_back(
          {name.starts_with("preempt_") ? Doubt::kWait
           : is_on_order                ? Doubt::kOrder
                                        : Doubt::kStart,
           settings.located(kKey, fmt::format("{}={} is not followed", kKey, name))});
    }
  }
  scheduler.backfills =
      !settings.lists("SchedulerType", "sched/builtin") && scheduler.bf_interval != -1;
  scheduler.defer = settings.lists(kKey, "defer") || settings.lists(kKey, "defer_batch");
  scheduler.assoc_limit_stop = settings.lists(kKey, "assoc_limit_stop");
  scheduler.bf_one_resv_per_job = settings.lists(kKey, "bf_one_resv_per_job");
  if (scheduler.sched_interval == -1) {
    config.doubts.push_back(
        {Doubt::kStart, settings.located(kKey, "sched_interval=-1 is not followed")});
  }
  // Slurm falls back on its default for a value that is out of range.
  for (const auto& [name, member, least, most] : kNumbers) {
    if (scheduler.*member < least || scheduler.*member > most) scheduler.*member = S().*member;
  }
  if (scheduler.bf_max_job_assoc != 0) scheduler.bf_max_job_user = 0;
}

Config::Enforcement enforcement_of(std::string_view text) {
  if (equal_ignoring_case(text, "ALL")) return Config::Enforcement::kAll;
  return equal_ignoring_case(text, "ANY") || parse_yes_or_no(text) ? Config::Enforcement::kAny
                                                                   : Config::Enforcement::kNo;
}

void read_enforcement(const Record& settings, Config& config) {
  const auto has = [&](std::string_view word) {
    return settings.lists("AccountingStorageEnforce", word) ||
           settings.lists("AccountingStorageEnforce", "all");
  };
  config.enforces_limits = has("limits") || has("safe") || has("2");
  config.enforces_qos = has("qos");
  config.enforces_associations = config.enforces_limits || config.enforces_qos ||
                                 has("associations") || has("wckeys") || has("1");
  settings.read("EnforcePartLimits", config.partition_limits, enforcement_of);
}

}  // namespace

Doubt not_followed(const Record& record, std::string_view key, Doubt::Scope scope) {
  constexpr std::size_t kMostShown = 60;
  return {scope, record.located(key, fmt::format("{}={} is not followed", key,
                                                 record.text(key).substr(0, kMostShown)))};
}

void read_job_defaults(const Record& record, JobDefaults& defaults) {
  // They come in pairs, of which the later counts.
  for (const Field& field : record.fields) {
    const bool is_default = field.is("DefMemPerCPU") || field.is("DefMemPerNode");
    if (!is_default && !field.is("MaxMemPerCPU") && !field.is("MaxMemPerNode")) continue;
    Amount mib = 0;
    if (!means_unlimited(record.text(field.key))) record.read_mib(field.key, mib);
    const Memory::Per per = lower_case(field.key).ends_with("cpu") ? Memory::kCpu : Memory::kNode;
    (is_default ? defaults.memory : defaults.max_memory) = mib == 0 ? Memory() : Memory{per, mib};
  }
  record.read_count("DefCpuPerGPU", defaults.cpus_per_gpu, kMaxCpusOfNode);
  record.read_mib("DefMemPerGPU", defaults.memory_per_gpu);
  Tres listed;
  record.read("JobDefaults", listed, parse_tres);
  if (listed.contains("defcpupergpu")) {
    defaults.cpus_per_gpu = std::min(listed["defcpupergpu"], kMaxCpusOfNode);
  }
  if (listed.contains("defmempergpu")) {
    defaults.memory_per_gpu = std::min(listed["defmempergpu"], kMaxSize);
  }
}

PreemptMode read_preempt_mode(const Record& record, PreemptMode otherwise, Doubts& doubts) {
  PreemptMode mode = otherwise;
  for (const std::string& word : parse_list(lower_case(record.text("PreemptMode")))) {
    if (word == "off") {
      mode = PreemptMode::kOff;
    } else if (word == "cancel" || word == "requeue") {
      mode = word == "cancel" ? PreemptMode::kCancel : PreemptMode::kRequeue;
    } else if (word != "cluster") {
      if (word == "suspend") mode = PreemptMode::kOff;
      doubts.push_back(not_followed(record, "PreemptMode", Doubt::kWait));
    }
  }
  return mode;
}

void read_settings(const Record& settings, Config& config, Warnings& warnings) {
  warn_of_typos(settings, warnings);
  note_unfollowed_settings(settings, config);
  settings.read("ClusterName", config.cluster, lower_case);
  settings.read("GresTypes", config.gres_names, parse_list);
  settings.read("Licenses", config.licenses, parse_licenses);
  settings.read("JobRequeue", config.requeues, parse_yes_or_no);
  settings.read_count("MaxArraySize", config.max_array_size);
  read_job_defaults(settings, config.defaults);
  const std::string selection = lower_case(settings.text("SelectTypeParameters"));
  config.is_cons_res = settings.lists("SelectType", "select/cons_res");
  config.counts_used_cpus = selection.find("cr_cpu") != std::string::npos;
  config.tracks_memory = selection.empty() || selection.find("memory") != std::string::npos;
  config.takes_least_loaded = settings.lists("SelectTypeParameters", "CR_LLN");
  read_enforcement(settings, config);
  read_priority(settings, config.priority);
  read_scheduler(settings, config);

  if (settings.lists("PreemptType", "preempt/qos")) config.preempt_type = Config::PreemptType::kQos;
  if (settings.lists("PreemptType", "preempt/partition_prio")) {
    config.preempt_type = Config::PreemptType::kPartition;
  }
  config.preempt_mode = read_preempt_mode(settings, PreemptMode::kOff, config.doubts);
  config.preempts_youngest_first = settings.lists("PreemptParameters", "youngest_first") ||
                                   settings.lists("SchedulerParameters", "preempt_youngest_first");
}

}  // namespace rq::slurm
