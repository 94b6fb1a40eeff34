#include "slurm/read/job_reader.hpp"

#include <fmt/core.h>

#include <set>

#include "base/idset.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"
#include "io/csv.hpp"
#include "slurm/read/config_reader.hpp"
#include "slurm/sbatch.hpp"

namespace rq::slurm {
namespace {

/// One of the numbers in "12:0:*:*", where a star is 0.
Amount nth_count(std::string_view text, std::size_t index) {
  const std::vector<std::string_view> parts = split(text, ":");
  return index >= parts.size() || parts[index] == "*" ? 0 : parse_count(parts[index]);
}

Tres listed_tres(const Record& record, std::string_view key) {
  Tres tres;
  record.read(record.has(key) ? key : "TRES", tres, parse_tres);
  return tres;
}

void read_gpu_options(const Record& record, JobOptions& options) {
  JobShape& shape = options.shape;
  record.read("TresPerNode", shape.gres_per_node, parse_gres);
  const auto read_gpus = [&](std::string_view key, Amount& count) {
    std::vector<Gres> list;
    record.read(key, list, parse_gres);
    for (const Gres& gres : list) {
      if (gres.name == "gpu") {
        count = gres.count;
        if (!gres.type.empty()) shape.gpu_type = gres.type;
      } else if (gres.name != "cpu") {
        options.doubts.push_back(not_followed(record, key, Doubt::kStart));
      }
    }
  };
  read_gpus("TresPerJob", shape.gpus);
  read_gpus("TresPerTask", shape.gpus_per_task);
  read_gpus("CpusPerTres", shape.cpus_per_gpu);
  shape.cpus_per_gpu = std::min(shape.cpus_per_gpu, kMaxCpusOfNode);
  Amount memory = 0;
  read_gpus("MemPerTres", memory);
  // Beside another amount it is the partition's default, which then applies again.
  if (memory > 0) shape.memory = shape.memory.mib > 0 ? Memory() : Memory{Memory::kGpu, memory};
}

void read_shape(const Record& record, JobOptions& options) {
  JobShape& shape = options.shape;
  record.read("NumNodes", shape, [&](std::string_view text) {
    JobShape sized;
    sized.min_nodes = parse_count(take_until(text, '-'), 0, kMaxNodes);
    if (!text.empty()) sized.max_nodes = parse_count(text, sized.min_nodes);
    return sized;
  });
  record.read_count("MaxNodes", shape.max_nodes);
  // Without a range, NumNodes is only an estimate.
  if (const Tres asked = listed_tres(record, "ReqTRES"); shape.max_nodes == 0) {
    shape.min_nodes = asked.contains("node") ? std::min(asked.at("node"), shape.min_nodes) : 1;
  }
  record.read_count("CPUs/Task", shape.cpus_per_task, kMaxCpusOfNode);
  record.read_count("NumTasks", shape.tasks);
  if (shape.cpus_per_task == 1) shape.cpus_per_task = 0;
  record.read("NtasksPerN:B:S:C", shape.tasks_per_node,
              [](auto text) { return nth_count(text, 0); });
  record.read("NtasksPerN:B:S:C", shape.tasks_per_core,
              [](auto text) { return nth_count(text, 3); });
  record.read("ReqB:S:C:T", shape.threads_per_core, [](auto text) { return nth_count(text, 3); });
  record.read_count("NtasksPerNode", shape.tasks_per_node);
  record.read_count("NtasksPerCore", shape.tasks_per_core);
  record.read_count("ThreadsPerCore", shape.threads_per_core);
  record.read_count("MinCPUsNode", shape.min_cpus_per_node);
  record.read_mib("MinTmpDiskNode", shape.tmp_disk);
  if (record.has("MinMemoryCPU") || record.has("MinMemoryNode")) {
    shape.memory.per = record.has("MinMemoryCPU") ? Memory::kCpu : Memory::kNode;
    record.read_mib(record.has("MinMemoryCPU") ? "MinMemoryCPU" : "MinMemoryNode",
                    shape.memory.mib);
  }
  read_gpu_options(record, options);
  // One task is also what is listed for a job that gave no count.
  if (shape.tasks == 1 && shape.gpus_per_task == 0 && (shape.gpus > 0 || shape.min_nodes > 1)) {
    shape.tasks = 0;
  }
  shape.constraint = record.text("Features");
  shape.prefer = record.text("Prefer");
  shape.nodelist = record.text("ReqNodeList");
  shape.exclude = record.text("ExcNodeList");
  shape.is_exclusive =
      record.lists("OverSubscribe", "NO") || record.text("OverSubscribe") == "none";
  record.read("Contiguous", shape.is_contiguous, parse_yes_or_no);
}

JobOptions listed_options(const Record& record) {
  JobOptions options{record.located("", "job " + record.head().value),
                     std::string(record.text("JobName"))};
  options.partitions = parse_list(record.text("Partition"));
  options.account = lower_case(record.text("Account"));
  options.qos = lower_case(record.text("QOS"));
  options.reservation = record.text("Reservation");
  options.dependency = record.text("Dependency");
  if (!record.lists("TimeLimit", "Partition_Limit")) {
    record.read("TimeLimit", options.limit, parse_minutes);
  }
  record.read("TimeMin", options.min_limit, parse_minutes);
  record.read("Licenses", options.licenses, parse_licenses);
  record.read("Nice", options.nice, [](auto text) { return parse_count(text, -kMaxCount); });
  record.read("Requeue", options.requeues, parse_yes_or_no);
  options.is_held = record.text("Priority") == "0";
  read_shape(record, options);
  for (const std::string_view key : {"HetJobId", "Deadline", "Switches", "TresPerSocket"}) {
    if (record.has(key)) options.doubts.push_back(not_followed(record, key, Doubt::kStart));
  }
  return options;
}

/// The lines that -d adds: "Nodes=cn[1-2] CPU_IDs=0-5 Mem=48000 GRES=".
Allocation detailed_allocation(const Record& record, const Config& config) {
  Allocation allocation;
  std::size_t first = 0;
  for (const Field& field : record.fields) {
    const Record one{record.file, {field}};
    if (field.key == "Nodes") {
      first = allocation.size();
      for_each_node(nodes_in(one, "Nodes", config),
                    [&](std::size_t n) { allocation.push_back({n}); });
      if (allocation.size() > config.nodes.size()) one.fail("Nodes", "a node is listed twice");
    }
    for (NodeShare& share : std::span(allocation).subspan(first)) {
      const Node& node = config.nodes[share.node];
      one.read("CPU_IDs", share.cores, [&](std::string_view ids) {
        return std::min(divide_rounding_up(Idset::parse(ids).size(), node.hardware_threads),
                        node.cores);
      });
      one.read_count("Cores", share.cores, kMaxCpusOfNode);
      one.read_mib("Mem", share.memory);
      one.read("GRES", share.gres,
               [&](std::string_view text) { return read_gres_held(text, node); });
    }
  }
  std::ranges::sort(allocation, {}, &NodeShare::node);
  if (std::ranges::adjacent_find(allocation, {}, &NodeShare::node) != allocation.end()) {
    record.fail("Nodes", "a node is listed twice");
  }
  return allocation;
}

/// Without -d there are only totals, which are spread evenly.
Allocation even_allocation(const Record& record, const Config& config) {
  const NodeSet nodes = nodes_in(record, "NodeList", config);
  Tres left = listed_tres(record, "AllocTRES");
  if (!left.contains("cpu")) record.read_count("NumCPUs", left["cpu"]);
  auto open = static_cast<Amount>(nodes.count());
  const auto part = [&](const std::string& name, Amount most) {
    const Amount amount = std::min(divide_rounding_up(left[name], open), most);
    left[name] -= amount;
    return amount;
  };
  Allocation allocation;
  for_each_node(nodes, [&](std::size_t n) {
    const Node& node = config.nodes[n];
    NodeShare share{n, divide_rounding_up(part("cpu", node.cpus()), node.threads),
                    part("mem", node.memory)};
    for (const Gres& gres : node.gres) share.gres.push_back(part("gres/" + gres.name, gres.count));
    allocation.push_back(std::move(share));
    --open;
  });
  return allocation;
}

void read_times(const Record& record, ListedJob& job, Time& latest) {
  Time evaluated = 0;
  record.read("SubmitTime", job.submit, parse_date);
  record.read("EligibleTime", job.begin, parse_date);
  record.read("AccrueTime", job.accrue, parse_date);
  record.read("LastSchedEval", evaluated, parse_date);
  latest = std::max({latest, job.submit, evaluated});
  if (!job.is_running) return;
  if (!record.has("StartTime")) record.fail("", "a running job has no StartTime");
  record.read("StartTime", job.start, parse_date);
  job.end = job.options.limit == 0 ? kForever : std::min(job.start + job.options.limit, kForever);
  if (job.options.limit < kForever) record.read("EndTime", job.end, parse_date);
  Time ran = 0;
  record.read("RunTime", ran, [](std::string_view text) {
    return static_cast<Time>(parse_clock_duration(text).value_or(0));
  });
  latest = std::max(latest, job.start + std::min(ran, kHorizon));
}

void read_array(const Record& record, ListedJob& job) {
  record.read_count("ArrayJobId", job.array);
  record.read_count("ArrayTaskThrottle", job.throttle);
  if (job.array == 0 || !record.has("ArrayTaskId")) return;
  std::string_view tasks = record.text("ArrayTaskId");
  if (parse_integer(tasks)) {
    record.read_count("ArrayTaskId", job.task);
  } else if (tasks.find("...") != std::string_view::npos) {
    record.fail("ArrayTaskId", "ArrayTaskId is cut short; SLURM_BITSTR_LEN=0 prints it whole");
  } else {
    record.read("ArrayTaskId", job.options.array, [](std::string_view text) {
      parse_array(text);
      return std::string(text);
    });
  }
}

/// Cuts the share down to what the room has, and takes it. Returns whether it was whole.
bool fit_into(Room& room, NodeShare& share) {
  bool is_whole = true;
  const auto cut = [&](Amount& amount, Amount most) {
    is_whole &= amount <= most;
    amount = std::min(amount, most);
  };
  cut(share.cores, room.cores(share.node));
  cut(share.memory, room.memory(share.node));
  for (std::size_t g = 0; g < share.gres.size(); ++g) cut(share.gres[g], room.gres(share.node, g));
  room.add(share, -1);
  return is_whole;
}

/// What the nodes have in use beyond the jobs.
Allocation unexplained(Allocation in_use, const Room& room, const Config& config) {
  const auto beyond = [](Amount used, Amount all, Amount free) {
    return std::clamp<Amount>(used - (all - free), 0, free);
  };
  for (NodeShare& share : in_use) {
    const Node& node = config.nodes[share.node];
    share.cores = beyond(share.cores, node.cores, room.cores(share.node));
    share.memory =
        beyond(config.tracks_memory ? share.memory : 0, node.memory, room.memory(share.node));
    for (std::size_t g = 0; g < share.gres.size(); ++g) {
      share.gres[g] = beyond(share.gres[g], node.gres[g].count, room.gres(share.node, g));
    }
  }
  std::erase_if(in_use,
                [](const NodeShare& share) { return share.cores == 0 && share.memory == 0; });
  return in_use;
}

}  // namespace

std::vector<Amount> read_gres_held(std::string_view text, const Node& node) {
  std::vector<Amount> held(node.gres.size());
  for (Gres& gres : parse_gres(text)) {
    for (std::size_t g = 0; g < held.size(); ++g) {
      const Gres& own = node.gres[g];
      if (own.name != gres.name) continue;
      if (!gres.type.empty() && !own.type.empty() && own.type != gres.type) continue;
      const Amount part = std::min(gres.count, own.count - held[g]);
      held[g] += part;
      gres.count -= part;
    }
  }
  return held;
}

void read_jobs(std::span<const Record> records, const std::optional<Allocation>& in_use,
               Cluster& cluster) {
  Config& config = cluster.config;
  Room room(config);
  std::set<JobId> ids;
  std::map<std::string_view, Doubt> doubts;
  const auto doubt = [&](const Record& record, Doubt::Scope scope, std::string_view cause) {
    doubts.try_emplace(cause, Doubt{scope, record.located("", cause)});
  };
  for (const Record& record : records) {
    ListedJob job;
    record.read("JobId", job.id, [](std::string_view text) { return parse_count(text, 1); });
    if (job.id == 0 || !record.has("JobState")) {
      record.fail("", "a job needs a JobId and a JobState");
    }
    if (!ids.insert(job.id).second) record.fail("", fmt::format("job {} is listed twice", job.id));
    cluster.last_id = std::max(cluster.last_id, job.id);
    const auto is = [&](std::string_view state) { return record.lists("JobState", state); };
    if (is("SUSPENDED")) doubt(record, Doubt::kStart, "suspended jobs are not followed");
    job.is_running = is("RUNNING") || is("CONFIGURING") || is("STOPPED");
    if (!job.is_running && !is("PENDING")) continue;

    job.user = record.text("UserId").substr(0, record.text("UserId").find('('));
    job.options = listed_options(record);
    record.read_count("Priority", job.priority);
    read_times(record, job, cluster.latest);
    read_array(record, job);
    if (job.is_running) {
      job.allocation = detailed_allocation(record, config);
      if (job.allocation.empty()) {
        job.allocation = even_allocation(record, config);
        if (job.allocation.size() > 1) {
          doubt(record, Doubt::kStart,
                "only `scontrol -d show jobs` has a job's share of each node");
        }
      }
      for (NodeShare& share : job.allocation) {
        if (!config.tracks_memory) share.memory = 0;
        if (!fit_into(room, share)) {
          doubt(record, Doubt::kWait, "its jobs hold more than a node has");
        }
      }
    }
    cluster.jobs.push_back(std::move(job));
  }
  for (const auto& one : doubts) config.doubts.push_back(one.second);

  Allocation rest = in_use ? unexplained(*in_use, room, config) : Allocation();
  if (rest.empty()) return;
  config.doubts.push_back(
      {Doubt::kWait,
       fmt::format("no listed job accounts for all that is in use on {}, so it has no end",
                   hosts_text(config.names_of(nodes_of(rest, config))))});
  cluster.jobs.push_back({.id = ++cluster.last_id,
                          .options = {.name = "unlisted jobs"},
                          .end = kForever,
                          .allocation = std::move(rest),
                          .is_running = true});
}

}  // namespace rq::slurm
