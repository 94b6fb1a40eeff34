#include "sched/scenario_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "io/csv.hpp"
#include "match/score/policy.hpp"

namespace rq {
namespace {

constexpr std::string_view kPoolKeys[] = {"nodes",        "concurrency", "cpu-limit", "cpu-cap",
                                          "memory-limit", "memory-cap",  "dispatch"};
constexpr std::string_view kMachineKeys[] = {"file", "nodes",     "cores",       "memory",
                                             "gpus", "add-nodes", "match-policy"};
/// In the order of the enumeration.
constexpr std::string_view kDispatches[] = {"random", "least-loaded"};

Amount read_count(Value value) {
  constexpr Amount kMost = 100'000'000;
  const std::optional<Amount> count = value.try_integer();
  if (!count || *count < 1 || *count > kMost) {
    value.fail_expecting(fmt::format("an integer from 1 to {}", kMost));
  }
  return *count;
}

}  // namespace

Amount read_mebibytes(Value value) {
  const std::string_view text = value.text();
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::optional<double> count = parse_decimal(text.substr(0, end), '.');
  std::string unit(trimmed(text.substr(end)));
  if (!unit.empty() && !unit.ends_with('B')) unit += 'B';  // As in 64Gi.
  const std::optional<Amount> bytes = convert_units(1, unit, "B");
  if (!count || !bytes || *count <= 0) value.fail_expecting("an amount such as 64 GiB");
  const double mib = *count * static_cast<double>(*bytes) / (1 << 20);
  return static_cast<Amount>(std::min(std::ceil(mib), 1e12));
}

double read_cpus(Value value) {
  const std::optional<double> cpus = value.try_number();
  if (!cpus || *cpus < 0.001) value.fail_expecting("a number of cpus from 0.001");
  return *cpus;
}

PoolSpec read_pool_spec(Value value) {
  value.allow_keys(kPoolKeys);
  PoolSpec pool{.concurrency = read_count(value.at("concurrency"))};
  if (const auto nodes = value.find("nodes")) pool.nodes = read_count(*nodes);
  if (const auto limit = value.find("cpu-limit")) pool.cpu_limit = read_cpus(*limit);
  if (const auto cap = value.find("cpu-cap")) pool.cpu_cap = read_cpus(*cap);
  if (const auto limit = value.find("memory-limit")) pool.memory_limit_mib = read_mebibytes(*limit);
  if (const auto cap = value.find("memory-cap")) pool.memory_cap_mib = read_mebibytes(*cap);
  if (const auto name = value.find("dispatch")) {
    pool.dispatch = static_cast<Dispatch>(name->parsed_by(
        [](std::string_view text) { return check_choice("dispatch", text, kDispatches); }));
  }
  return pool;
}

MachineSpec read_machine_spec(Value value, const std::string& queue_file) {
  value.allow_keys(kMachineKeys);
  MachineSpec machine;
  if (const auto nodes = value.find("nodes")) machine.nodes = read_count(*nodes);
  if (const auto cores = value.find("cores")) machine.cores = read_count(*cores);
  if (const auto memory = value.find("memory")) machine.memory_mib = read_mebibytes(*memory);
  if (const auto gpus = value.find("gpus")) machine.gpus = read_count(*gpus);
  if (const auto added = value.find("add-nodes")) machine.added_nodes = read_count(*added);
  if (const auto policy = value.find("match-policy")) {
    policy->parsed_by(parse_policy);
    machine.match_policy = policy->text();
  }
  if (const auto file = value.find("file")) {
    if (file->text().empty()) file->fail_expecting("a file's name");
    if (machine.cores > 0) file->fail("a machine has a `file` or `cores`, not both");
    const bool is_absolute = file->text().starts_with('/');
    machine.file = queue_file.substr(0, is_absolute ? 0 : queue_file.rfind('/') + 1);
    machine.file += file->text();
  }
  if (machine.nodes > 0 && machine.cores == 0) value.fail("say how many `cores` each node has");
  const bool has_bare_cores = machine.cores > 0 && machine.added_nodes > 0;
  if (machine.nodes == 0 && (machine.memory_mib > 0 || machine.gpus > 0 || has_bare_cores)) {
    value.fail("say how many `nodes` the machine has");
  }
  return machine;
}

}  // namespace rq
