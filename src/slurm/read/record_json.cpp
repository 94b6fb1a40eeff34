// Turns `scontrol --json` into the records of the text, so that one reader serves both. Members
// moved between versions of the API, so a key may have several sources; the last that is set
// counts.
#include <fmt/format.h>

#include "base/split.hpp"
#include "io/document.hpp"
#include "slurm/read/record.hpp"

namespace rq::slurm {
namespace {

enum class Form { kPlain, kNonZero, kDate };

struct Source {
  std::string_view key;
  std::string_view path;
  Form form = Form::kPlain;
};

constexpr Source kNodeSources[] = {{"NodeName", "name"},
                                   {"CPUTot", "cpus"},
                                   {"CPUEfctv", "effective_cpus"},
                                   {"Sockets", "sockets"},
                                   {"CoresPerSocket", "cores"},
                                   {"ThreadsPerCore", "threads"},
                                   {"RealMemory", "real_memory"},
                                   {"MemSpecLimit", "specialized_memory"},
                                   {"TmpDisk", "temporary_disk"},
                                   {"Weight", "weight"},
                                   {"AvailableFeatures", "features"},
                                   {"Gres", "gres"},
                                   {"GresUsed", "gres_used"},
                                   {"State", "state"},
                                   {"StateFlags", "state_flags"},
                                   {"Partitions", "partitions"},
                                   {"CPUAlloc", "alloc_cpus"},
                                   {"AllocMem", "alloc_memory"},
                                   {"LastBusyTime", "last_busy", Form::kDate}};

constexpr Source kPartitionSources[] = {
    {"PartitionName", "name"},
    {"Nodes", "nodes/configured"},
    {"State", "partition/state"},
    {"Flags", "flags"},
    {"AllocNodes", "nodes/allowed_allocation"},
    {"AllowAccounts", "accounts/allowed"},
    {"DenyAccounts", "accounts/deny"},
    {"AllowGroups", "groups/allowed"},
    {"AllowQos", "qos/allowed"},
    {"DenyQos", "qos/deny"},
    {"QoS", "qos/assigned"},
    {"TRESBillingWeights", "tres/billing_weights"},
    {"DefaultTime", "defaults/time"},
    {"JobDefaults", "defaults/job"},
    {"DefMemPerCPU", "defaults/partition_memory_per_cpu", Form::kNonZero},
    {"DefMemPerNode", "defaults/partition_memory_per_node", Form::kNonZero},
    {"MaxMemPerCPU", "maximums/partition_memory_per_cpu", Form::kNonZero},
    {"MaxMemPerNode", "maximums/partition_memory_per_node", Form::kNonZero},
    {"MaxCPUsPerNode", "maximums/cpus_per_node"},
    {"MaxNodes", "maximums/nodes"},
    {"MaxTime", "maximums/time"},
    {"MinNodes", "minimums/nodes"},
    {"Shares", "maximums/shares"},
    {"GraceTime", "grace_time"},
    {"PriorityJobFactor", "priority/job_factor"},
    {"PriorityTier", "priority/tier"}};

constexpr Source kReservationSources[] = {{"ReservationName", "name"},
                                          {"StartTime", "start_time", Form::kDate},
                                          {"EndTime", "end_time", Form::kDate},
                                          {"Nodes", "node_list"},
                                          {"CoreCnt", "core_count"},
                                          {"Flags", "flags"},
                                          {"Users", "users"},
                                          {"Groups", "groups"},
                                          {"Accounts", "accounts"},
                                          {"Licenses", "licenses"}};

constexpr Source kJobSources[] = {{"JobId", "job_id"},
                                  {"JobName", "name"},
                                  {"UserId", "user_id"},
                                  {"UserId", "user_name"},
                                  {"Account", "account"},
                                  {"QOS", "qos"},
                                  {"Partition", "partition"},
                                  {"JobState", "job_state"},
                                  {"Reason", "state_reason"},
                                  {"Priority", "priority"},
                                  {"Nice", "nice"},
                                  {"Dependency", "dependency"},
                                  {"Requeue", "requeue"},
                                  {"TimeLimit", "time_limit"},
                                  {"TimeMin", "time_minimum", Form::kNonZero},
                                  {"SubmitTime", "submit_time", Form::kDate},
                                  {"EligibleTime", "eligible_time", Form::kDate},
                                  {"AccrueTime", "accrue_time", Form::kDate},
                                  {"StartTime", "start_time", Form::kDate},
                                  {"EndTime", "end_time", Form::kDate},
                                  {"Deadline", "deadline", Form::kDate},
                                  {"LastSchedEval", "last_sched_evaluation", Form::kDate},
                                  {"ArrayJobId", "array_job_id", Form::kNonZero},
                                  {"ArrayTaskId", "array_task_id"},
                                  {"ArrayTaskId", "array_task_string"},
                                  {"ArrayTaskThrottle", "array_max_tasks", Form::kNonZero},
                                  {"HetJobId", "het_job_id", Form::kNonZero},
                                  {"ReqNodeList", "required_nodes"},
                                  {"ExcNodeList", "excluded_nodes"},
                                  {"NodeList", "nodes"},
                                  {"NumNodes", "node_count"},
                                  {"MaxNodes", "max_nodes", Form::kNonZero},
                                  {"NumCPUs", "cpus"},
                                  {"NumTasks", "tasks", Form::kNonZero},
                                  {"CPUs/Task", "cpus_per_task", Form::kNonZero},
                                  {"NtasksPerNode", "tasks_per_node", Form::kNonZero},
                                  {"NtasksPerCore", "tasks_per_core", Form::kNonZero},
                                  {"ThreadsPerCore", "threads_per_core", Form::kNonZero},
                                  {"ReqTRES", "tres_req_str"},
                                  {"AllocTRES", "tres_alloc_str"},
                                  {"MinCPUsNode", "minimum_cpus_per_node"},
                                  {"MinMemoryNode", "memory_per_node"},
                                  {"MinMemoryCPU", "memory_per_cpu", Form::kNonZero},
                                  {"MinTmpDiskNode", "minimum_tmp_disk_per_node"},
                                  {"Features", "features"},
                                  {"Prefer", "prefer"},
                                  {"OverSubscribe", "shared"},
                                  {"Contiguous", "contiguous"},
                                  {"Licenses", "licenses"},
                                  {"Reservation", "resv_name"},
                                  {"Switches", "required_switches", Form::kNonZero},
                                  {"TresPerJob", "tres_per_job"},
                                  {"TresPerNode", "tres_per_node"},
                                  {"TresPerSocket", "tres_per_socket"},
                                  {"TresPerTask", "tres_per_task"},
                                  {"CpusPerTres", "cpus_per_tres"},
                                  {"MemPerTres", "memory_per_tres"}};

std::optional<Value> member_at(Value value, std::string_view path) {
  for (const std::string_view name : split(path, "/")) {
    const std::optional<Value> member = value.is_map() ? value.find(name) : std::nullopt;
    if (!member) return std::nullopt;
    value = *member;
  }
  return value;
}

/// A list is joined by commas, and {"set", "infinite", "number"} is what it stands for.
std::string flattened(Value value) {
  if (value.is_scalar()) return std::string(value.text());
  std::string text;
  if (value.is_list()) {
    for (const Value item : value.items()) text += (text.empty() ? "" : ",") + flattened(item);
  } else if (value.is_map() && value.find("number")) {
    if (value.at("infinite").boolean()) return "UNLIMITED";
    if (value.at("set").boolean()) return flattened(value.at("number"));
  }
  return text;
}

std::string text_at(Value value, std::string_view path) {
  const std::optional<Value> member = member_at(value, path);
  return member ? flattened(*member) : "";
}

Record record_from(const Input& input, Value item, std::span<const Source> sources) {
  Record record{input.name};
  item.at(sources.front().path).text();
  for (const Source& source : sources) {
    const std::optional<Value> member = member_at(item, source.path);
    std::string text = member ? flattened(*member) : "";
    if (!member || (text.empty() && !record.fields.empty())) continue;
    if (source.form != Form::kPlain && (text == "0" || text == "UNLIMITED")) continue;
    if (source.form == Form::kDate) {
      const Time seconds = parse_integer(text).value_or(-1);
      if (seconds < 0 || seconds > 2 * kMaxCount) member->fail_expecting("a Unix time");
      text = date_text(local_date(seconds));
    }
    record.fields.push_back({std::string(source.key), std::move(text), member->line()});
  }
  return record;
}

/// What -d adds to the text: the share of each node.
void add_shares(Value job, Record& record) {
  std::optional<Value> nodes = member_at(job, "job_resources/nodes/allocation");
  if (!nodes) nodes = member_at(job, "job_resources/allocated_nodes");
  if (!nodes || !nodes->is_list()) return;
  const std::optional<Value> gres = job.find("gres_detail");
  for (std::size_t i = 0; i < nodes->items().size(); ++i) {
    const Value node = nodes->items()[i];
    const auto add = [&](std::string key, std::string text) {
      record.fields.push_back({std::move(key), std::move(text), node.line()});
    };
    add("Nodes", text_at(node, "name") + text_at(node, "nodename"));
    add("Mem", text_at(node, "memory/allocated") + text_at(node, "memory_allocated"));
    if (gres && gres->is_list() && i < gres->items().size()) {
      add("GRES", flattened(gres->items()[i]));
    }
    Amount cores = 0;
    const auto count = [&](Value value, const auto& again) -> void {
      if (value.is_list()) {
        for (const Value item : value.items()) again(item, again);
      } else if (value.is_map()) {
        for (const Member member : value.members()) again(member.value, again);
      } else if (value.is_scalar() && (equal_ignoring_case(value.text(), "allocated") ||
                                       value.text() == "allocated_and_in_use")) {
        ++cores;
      }
    };
    count(node, count);
    add("Cores", std::to_string(cores));
  }
}

}  // namespace

bool is_json(const Input& input) { return trim(input.text, " \t\n").starts_with('{'); }

std::vector<Record> read_json_records(const Input& input) {
  const Document document = Document::parse(input);
  if (document.roots().items().empty()) throw Error(input.name, 0, "the file is empty");
  const Value top = document.roots().items()[0];
  const std::pair<std::string_view, std::span<const Source>> kinds[] = {
      {"nodes", kNodeSources},
      {"partitions", kPartitionSources},
      {"reservations", kReservationSources},
      {"jobs", kJobSources}};
  for (const auto& [name, sources] : kinds) {
    const std::optional<Value> list = top.find(name);
    if (!list) continue;
    check_record_count(input, sources.front().key, list->items().size());
    std::vector<Record> records;
    for (const Value item : list->items()) {
      if (name == "jobs" && !item.find("job_state")) {
        item.fail("this job has no 'job_state'; sacct's output is for `replay`");
      }
      records.push_back(record_from(input, item, sources));
      if (name == "jobs") add_shares(item, records.back());
    }
    return records;
  }
  top.fail("expected the nodes, jobs, partitions or reservations of `scontrol --json show`");
}

}  // namespace rq::slurm
