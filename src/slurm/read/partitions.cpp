// A partition, from slurm.conf or from a listing.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "slurm/read/config_reader.hpp"

namespace rq::slurm {
namespace {

constexpr std::size_t kMaxPartitions = 1000;

NodeSet members_of(std::string_view text, const std::map<std::string, NodeSet>& node_sets,
                   const Config& config) {
  NodeSet nodes = config.no_nodes();
  for (const std::string& name : expand_hosts(text)) {
    if (const std::optional<std::size_t> node = config.find_node(name)) {
      nodes.set(*node);
    } else {
      nodes |= node_sets.contains(name) ? node_sets.at(name) : config.nodes_named(name);
    }
  }
  return nodes;
}

Partition::State partition_state(std::string_view text) {
  constexpr std::string_view kStates[] = {"up", "down", "drain", "inactive"};
  return static_cast<Partition::State>(check_choice("state", lower_case(text), kStates));
}

std::vector<std::string> names_unless_all(std::string_view text) {
  return parse_list(equal_ignoring_case(text, "ALL") ? "" : lower_case(text));
}

void read_sharing(const Record& record, Partition& partition) {
  const std::string_view key = record.has("OverSubscribe") ? "OverSubscribe" : "Shared";
  std::string mode = lower_case(record.text(key));
  if (record.has("Shares")) {
    constexpr Amount kForced = 0x8000;
    Amount shares = 1;
    record.read_count("Shares", shares);
    mode = shares == 0             ? "exclusive"
           : shares % kForced == 1 ? "no"
           : shares > kForced      ? "force"
                                   : "yes";
  }
  if (mode.empty()) return;
  constexpr std::string_view kModes[] = {"no", "exclusive", "yes", "force"};
  const std::string word = mode.substr(0, mode.find(':'));
  if (std::ranges::count(kModes, word) == 0) record.fail(key, unknown_choice(key, word, kModes));
  partition.is_exclusive = mode == "exclusive";
  partition.may_oversubscribe = word == "yes";
  if (word == "force" && mode != "force:1") {
    partition.doubts.push_back(
        not_followed(record, record.has("Shares") ? "Shares" : key, Doubt::kWait));
  }
}

void note_what_is_not_followed(const Record& record, Doubts& doubts) {
  // Each with the value at which it does nothing.
  constexpr std::pair<std::string_view, std::string_view> kKeys[] = {
      {"AllowGroups", "ALL"},
      {"AllocNodes", "ALL"},
      {"ExclusiveUser", "NO"},
      {"ExclusiveTopo", "NO"},
      {"MaxCPUsPerNode", "UNLIMITED"},
      {"MaxCPUsPerSocket", "UNLIMITED"},
      {"SelectTypeParameters", "NONE"},
      {"Topology", ""},
      {"Alternate", ""},
      {"Exclusive", "NO"}};
  for (const auto& [key, idle] : kKeys) {
    const std::string_view value = record.text(key);
    if (value.empty() || equal_ignoring_case(value, idle) || means_unlimited(value)) continue;
    if (key == "Alternate" && (!record.has("State") || record.lists("State", "UP"))) continue;
    const bool is_at_submission = key == "Alternate" || key.starts_with("All");
    doubts.push_back(
        not_followed(record, key, is_at_submission ? Doubt::kSubmission : Doubt::kStart));
  }
}

}  // namespace

void read_partition(const Record& record, const std::map<std::string, NodeSet>& node_sets,
                    Config& config) {
  const std::string& name = record.head().value;
  if (name.empty()) record.fail("", "PartitionName is empty");
  if (!config.find_partition(name)) {
    if (config.partitions.size() == kMaxPartitions) {
      record.fail("", fmt::format("a cluster may have at most {} partitions", kMaxPartitions));
    }
    config.partitions.push_back(
        {.name = name, .nodes = config.no_nodes(), .preempt_mode = config.preempt_mode});
  }
  Partition& partition = config.partitions[*config.find_partition(name)];
  partition.doubts.clear();
  record.read("Nodes", partition.nodes,
              [&](std::string_view text) { return members_of(text, node_sets, config); });
  record.read("State", partition.state, partition_state);
  record.read("MaxTime", partition.max_time, parse_minutes);
  record.read("DefaultTime", partition.default_time, [](std::string_view text) {
    return equal_ignoring_case(text, "NONE") ? 0 : parse_minutes(text);
  });
  if (partition.default_time > partition.max_time) partition.default_time = 0;
  record.read_count("MinNodes", partition.min_nodes);
  record.read("MaxNodes", partition.max_nodes, parse_limit_count);
  record.read_count("Priority", partition.tier);
  record.read_count("Priority", partition.job_factor);
  record.read_count("PriorityTier", partition.tier);
  record.read_count("PriorityJobFactor", partition.job_factor);
  read_job_defaults(record, partition.defaults);
  read_sharing(record, partition);
  record.read("LLN", partition.takes_least_loaded, parse_yes_or_no);
  record.read("RootOnly", partition.is_root_only, parse_yes_or_no);
  record.read("ReqResv", partition.needs_reservation, parse_yes_or_no);
  record.read("AllowAccounts", partition.accounts.allowed, names_unless_all);
  record.read("DenyAccounts", partition.accounts.denied, names_unless_all);
  record.read("AllowQos", partition.qos_names.allowed, names_unless_all);
  record.read("DenyQos", partition.qos_names.denied, names_unless_all);
  record.read("QOS", partition.qos, lower_case);
  record.read("TRESBillingWeights", partition.billing_weights, parse_tres_weights);
  note_what_is_not_followed(record, partition.doubts);
  if (config.preempt_type != Config::PreemptType::kNone) {
    // These bear on the jobs of other partitions.
    partition.preempt_mode = read_preempt_mode(record, partition.preempt_mode, config.doubts);
    if (record.has("GraceTime") && record.text("GraceTime") != "0") {
      config.doubts.push_back(not_followed(record, "GraceTime", Doubt::kWait));
    }
  }

  bool is_default = record.lists("Flags", "DEFAULT");
  record.read("Default", is_default, parse_yes_or_no);
  if (is_default) config.default_partition = name;
}

}  // namespace rq::slurm
