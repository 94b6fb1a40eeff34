// A node, from slurm.conf or from a listing; and the types that gres.conf gives its gpus.
#include <fmt/core.h>

#include "base/idset.hpp"
#include "base/split.hpp"
#include "slurm/read/config_reader.hpp"

namespace rq::slurm {
namespace {

constexpr std::size_t kMaxGresOfNode = 64;
constexpr Amount kMaxGpusOfNode = 1024;

/// What is not given follows from the rest, and a lone count of CPUs is one of sockets.
void read_processors(const Record& record, Node& node) {
  const auto count = [&](std::initializer_list<std::string_view> keys) {
    Amount value = 0;
    for (const std::string_view key : keys) record.read_count(key, value, kMaxCpusOfNode);
    return value;
  };
  const Amount cpus = count({"Procs", "CPUs", "CPUTot"});
  const Amount cores = std::max<Amount>(count({"CoresPerSocket"}), 1);
  node.hardware_threads = std::max<Amount>(count({"ThreadsPerCore"}), 1);
  node.sockets = count({"SocketsPerBoard"}) * std::max<Amount>(count({"Boards"}), 1);
  if (node.sockets == 0) node.sockets = count({"Sockets"});
  if (node.sockets == 0) node.sockets = std::max<Amount>(cpus / cores / node.hardware_threads, 1);
  node.cores = node.sockets * cores;
  if (saturating_multiply(node.cores, node.hardware_threads) > kMaxCpusOfNode) {
    record.fail("", fmt::format("a node may have at most {} CPUs", kMaxCpusOfNode));
  }
  node.threads = cpus == node.cores ? 1 : node.hardware_threads;
  // Slurm also takes a count of sockets for that of CPUs, and puts any other count right.
  if (cpus == node.sockets && cpus != node.cpus()) {
    node.cores = cpus;
    node.threads = 1;
  }

  Amount kept = count({"CoreSpecCount"});
  record.read("CpuSpecList", kept, [&](std::string_view ids) {
    return divide_rounding_up(Idset::parse(ids).size(), node.hardware_threads);
  });
  if (const Amount usable = count({"CPUEfctv"})) kept = node.cores - usable / node.threads;
  if (kept >= node.cores) record.fail("", "all of the node's cores are set aside");
  node.cores -= std::max<Amount>(kept, 0);
}

}  // namespace

Node read_node(const Record& record) {
  Node node;
  read_processors(record, node);
  Amount kept = 0;
  record.read_count("RealMemory", node.memory, kMaxSize);
  record.read_count("MemSpecLimit", kept, node.memory);
  node.real_memory = std::exchange(node.memory, node.memory - kept);
  record.read_count("TmpDisk", node.tmp_disk);
  record.read_count("Weight", node.weight);
  for (const Field& field : record.fields) {
    if (field.is("Feature") || field.is("Features") || field.is("AvailableFeatures")) {
      node.features = parse_list(field.is_set() ? field.value : "");
    }
  }
  record.read("Gres", node.gres, parse_gres);
  std::erase_if(node.gres, [](const Gres& gres) { return gres.count == 0; });
  if (node.gres.size() > kMaxGresOfNode || node.gpus() > kMaxGpusOfNode) {
    record.fail("Gres", fmt::format("a node may have {} kinds of generic resource, and {} gpus",
                                    kMaxGresOfNode, kMaxGpusOfNode));
  }
  node.is_down = is_closed_to_jobs(record);
  return node;
}

bool is_closed_to_jobs(const Record& node) {
  constexpr std::string_view kClosed[] = {"DOWN",         "DRAIN",   "DRAINED", "DRAINING",
                                          "FAIL",         "FAILING", "FUTURE",  "NOT_RESPONDING",
                                          "INVALID_REG",  "INVAL",   "ERROR",   "POWERING_DOWN",
                                          "REBOOT_ISSUED"};
  return node.text("State").find('*') != std::string_view::npos ||
         std::ranges::any_of(kClosed, [&](std::string_view state) {
           return node.lists("State", state) || node.lists("StateFlags", state);
         });
}

void read_gres_conf(const Input& input, Config& config) {
  std::vector<std::vector<Gres>> typed(config.nodes.size());
  for (const Record& record : read_conf_records(input)) {
    if (!record.has("Name") || !record.has("Type")) continue;
    Gres gres{std::string(record.text("Name")), std::string(record.text("Type")), 1};
    record.read("File", gres.count, [](auto files) { return std::ssize(expand_hosts(files)); });
    record.read("Count", gres.count, parse_limit_count);
    const auto add = [&](std::vector<Gres>& list) {
      const auto same = std::ranges::find_if(
          list, [&](const Gres& old) { return old.name == gres.name && old.type == gres.type; });
      if (same != list.end()) {
        same->count = saturating_add(same->count, gres.count);
      } else if (list.size() < kMaxGresOfNode) {
        list.push_back(gres);
      }
    };
    std::vector<std::string> hosts;
    record.read("NodeName", hosts, expand_hosts);
    if (hosts.empty()) std::ranges::for_each(typed, add);
    for (const std::string& host : hosts) {
      if (const std::optional<std::size_t> node = config.find_node(host)) add(typed[*node]);
    }
  }
  // The counts are those of slurm.conf.
  for (std::size_t n = 0; n < typed.size(); ++n) {
    std::vector<Gres>& own = config.nodes[n].gres;
    for (Gres& gres : typed[n]) {
      const auto plain = std::ranges::find_if(
          own, [&](const Gres& one) { return one.name == gres.name && one.type.empty(); });
      if (plain == own.end()) continue;
      gres.count = std::min(gres.count, plain->count);
      plain->count -= gres.count;
      own.push_back(gres);
    }
    std::erase_if(own, [](const Gres& gres) { return gres.count == 0; });
  }
}

}  // namespace rq::slurm
