#include "traces/sacct_jobs.hpp"

#include "traces/sacct_features.hpp"

namespace rq {
namespace {

/// A job that was cancelled in the queue may have its end as its start.
bool never_started(const SacctRecord& record) {
  if (record.state == "PENDING" || record.has_no_start || record.node_list == "None assigned" ||
      record.id.find('[') != std::string::npos) {
    return true;
  }
  const bool took_time = record.elapsed > 0 || (record.start >= 0 && record.end > record.start);
  return record.state.starts_with("CANCELLED") && !took_time && record.node_list.empty() &&
         !record.lists_allocated;
}

Amount first_known(std::initializer_list<Amount> amounts) {
  const auto* const known = std::ranges::find_if(amounts, [](Amount one) { return one > 0; });
  return known == amounts.end() ? 0 : *known;
}

/// What a job was given comes before what it asked for.
JobDemand demand_of(const SacctRecord& record) {
  using enum SacctRecord::MemoryPer;
  const SacctTres& given = record.allocated;
  const SacctTres& asked = record.requested;
  JobDemand demand{.nodes = first_known({given.nodes, asked.nodes})};
  const Amount nodes = std::max<Amount>(demand.nodes, 1);
  const Amount cpus = std::max(first_known({given.cpus, asked.cpus}), demand.nodes);
  demand.millicores = saturating_multiply(cpus, kMilli);

  const Amount times = record.memory_per == kNode ? nodes : record.memory_per == kCpu ? cpus : 1;
  demand.memory_mib =
      first_known({given.memory_mib, saturating_multiply(record.memory_mib.value_or(0), times),
                   asked.memory_mib});
  demand.has_whole_nodes = record.memory_mib == 0 && record.memory_per == kNode &&
                           demand.memory_mib == 0 && !record.lists_allocated;

  const Amount gpus =
      first_known({given.gpus(), asked.gpus(), saturating_multiply(record.per_node.gpus(), nodes)});
  demand.milligpus = saturating_multiply(gpus, kMilli);
  for (const SacctTres* const list : {&given, &asked, &record.per_node}) {
    if (demand.gpu_models.empty()) demand.gpu_models = list->gpu_types;
  }
  return demand;
}

}  // namespace

void SacctTres::add(std::string_view key, Amount amount) {
  constexpr std::string_view kTyped = "gres/gpu:";
  if (key == "cpu") {
    cpus = amount;
  } else if (key == "node") {
    nodes = amount;
  } else if (key == "mem") {
    memory_mib = amount;
  } else if (key == "gres/gpu") {
    all_gpus = saturating_add(all_gpus, amount);
  } else if (key.starts_with(kTyped) && amount > 0) {
    typed_gpus = saturating_add(typed_gpus, amount);
    gpu_types.append(gpu_types.empty() ? "" : "|").append(key.substr(kTyped.size()));
  } else if (amount > 0 && key != "gres/gpumem" && key != "gres/gpuutil") {
    has_others |= key.starts_with("gres/") || key.starts_with("license/") || key.starts_with("bb/");
  }
}

void SacctJobs::add(SacctRecord record) {
  latest_ = std::max({latest_, record.submit, record.start, record.end});
  if (never_started(record)) return builder_.leave_out(record.line, "never started");
  const bool has_ended =
      record.state != "RUNNING" && record.state != "SUSPENDED" && !record.has_no_end;
  const auto [known, is_new] =
      seen_.try_emplace({record.cluster, record.id, record.submit, record.start}, has_ended);
  if (!is_new && (known->second || !has_ended)) {
    return builder_.leave_out(record.line, "listed twice");
  }
  known->second = has_ended;
  if (has_ended) {
    add_job(record, false);
  } else {
    running_.push_back(std::move(record));
  }
}

void SacctJobs::add_job(const SacctRecord& record, bool is_running) {
  // Times have no zone, so End less Start is wrong when the clocks change.
  const Time end = is_running ? latest_ : record.end;
  const bool has_span = record.start >= 0 && end >= 0;
  TraceRow row{.line = record.line,
               .name = record.id,
               .submit = record.submit,
               .eligible = record.eligible,
               .start = record.start,
               .run = record.elapsed >= 0 || !has_span ? record.elapsed : end - record.start,
               .estimate = record.limit,
               .demand = demand_of(record),
               .queue = record.partition,
               .user = record.user,
               .account = record.account,
               .qos = record.qos,
               .hosts = record.node_list,
               .cpu_seconds = record.cpu_seconds,
               .has_run = true,
               .is_running = is_running};
  // The cpu time that it used, as against the cpus that it was given.
  if (row.run > 0) row.cpu_demand = row.cpu_seconds / static_cast<double>(row.run);
  const Features features = read_features(record.constraints);
  row.demand.features = features.text;
  if (!builder_.add(row)) return;

  if (!features.caveat.empty()) builder_.note_ignored(features.caveat);
  if (row.demand.has_whole_nodes) {
    builder_.note_counted("asked for all of each node's memory, taken as whole nodes");
  }
  if (row.demand.gpu_models.find('|') != std::string::npos) {
    builder_.note_ignored("how many gpus are of each type; any of the types will do");
  }
  note_what_is_ignored(record);
}

void SacctJobs::note_what_is_ignored(const SacctRecord& record) {
  clusters_.add(record.cluster);
  qos_names_.add(record.qos);
  priorities_.add(record.priority);
  const std::pair<bool, std::string_view> facts[] = {
      {record.has_reservation, "the reservations that they ran in"},
      {record.was_suspended, "the time for which they were suspended"},
      {record.has_array_limit, "the limit on an array's tasks at once"},
      {record.id.find('+') != std::string::npos, "that a heterogeneous job's parts start together"},
      {record.allocated.has_others || record.requested.has_others || record.per_node.has_others,
       "licences, burst buffers and generic resources other than gpus"}};
  for (const auto& [is_so, what] : facts) {
    if (is_so) builder_.note_ignored(what);
  }
  if (record.state == "REQUEUED" || record.was_restarted) {
    builder_.note_counted(
        "runs of requeued jobs, each as a job of its own; only sacct --duplicates lists all");
  }
}

Trace SacctJobs::finish() {
  for (const SacctRecord& record : running_) {
    if (seen_.at({record.cluster, record.id, record.submit, record.start})) {
      builder_.leave_out(record.line, "listed twice");
    } else {
      add_job(record, true);
    }
  }
  builder_.note_ignored("a cluster other than the commonest; all share one machine here",
                        clusters_.exceptions());
  builder_.note_ignored("a QOS other than the commonest, with its priority and limits",
                        qos_names_.exceptions());
  builder_.note_ignored("a Priority other than the commonest", priorities_.exceptions());
  return builder_.finish();
}

}  // namespace rq
