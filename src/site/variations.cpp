#include "site/variations.hpp"

#include <fmt/core.h>

#include <array>
#include <functional>
#include <utility>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "match/score/policy.hpp"
#include "sched/backfill/policy.hpp"
#include "sched/order/order.hpp"
#include "sim/trace.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxScenarios = 256;

Amount count_from(Amount least, std::string_view key, std::string_view text) {
  const std::optional<Amount> count = parse_integer(text);
  if (count && *count >= least && *count <= kMaxCountedCores) return *count;
  throw Error(fmt::format("{} must be a whole number from {} to {}, not {}", key, least,
                          kMaxCountedCores, quote_briefly(text)));
}

/// Changes the queues that `applies` picks. Throws `otherwise` if there is none.
void change_queues(SetUp& set_up, bool (*applies)(const QueueSpec&), const std::string& otherwise,
                   const std::function<void(QueueSpec&)>& change) {
  std::vector<QueueSpec>& queues = set_up.config.queues;
  if (std::ranges::none_of(queues, applies)) {
    throw queues.front().source.empty() ? Error(otherwise)
                                        : Error(queues.front().source, 0, otherwise);
  }
  for (QueueSpec& queue : queues) {
    if (applies(queue)) change(queue);
  }
}

bool is_scheduled(const QueueSpec& queue) { return !queue.pool && queue.system.empty(); }

std::string why_none_is_scheduled(const SetUp& set_up, std::string_view option) {
  const std::string& system = set_up.config.queues.front().system;
  return fmt::format(
      "{} does not apply: {}", option,
      system.empty() ? "all its queues are worker pools" : system + " runs its queues");
}

void set_policy(SetUp& set_up, std::string_view name) {
  check_choice("queue policy", name, queue_policy_names());
  change_queues(set_up, is_scheduled, why_none_is_scheduled(set_up, "--policy"),
                [&](QueueSpec& queue) { queue.policy = name; });
}

void set_order(SetUp& set_up, std::string_view name) {
  check_choice("queue order", name, queue_order_names());
  change_queues(set_up, is_scheduled, why_none_is_scheduled(set_up, "--order"),
                [&](QueueSpec& queue) { queue.order = name; });
}

void set_half_life(SetUp& set_up, std::string_view text) {
  const Time seconds = parse_duration(text);
  if (seconds == 0) throw Error("half-life must be at least a second");
  change_queues(
      set_up, [](const QueueSpec& queue) { return queue.order == "fair-share"; },
      "half-life needs the order fair-share", [&](QueueSpec& queue) { queue.half_life = seconds; });
}

void set_reservations(SetUp& set_up, std::string_view text) {
  const Amount depth = text == "all" ? kUnbounded : count_from(1, "reservations", text);
  change_queues(
      set_up, [](const QueueSpec& queue) { return queue.policy == "conservative"; },
      "reservations needs the policy conservative",
      [&](QueueSpec& queue) { queue.reservations = depth; });
}

void set_concurrency(SetUp& set_up, std::string_view text) {
  const Amount tasks = count_from(1, "concurrency", text);
  change_queues(
      set_up, [](const QueueSpec& queue) { return queue.pool.has_value(); },
      "concurrency needs a worker pool",
      [&](QueueSpec& queue) { queue.pool->concurrency = tasks; });
}

void set_cores(SetUp& set_up, std::string_view text) {
  MachineSpec& machine = set_up.config.machine;
  if (!machine.file.empty()) throw Error("cores cannot be varied on a machine from a file");
  (machine.cores > 0 ? machine.cores : set_up.cores) = count_from(1, "cores", text);
}

void set_nodes(SetUp& set_up, std::string_view text) {
  MachineSpec& machine = set_up.config.machine;
  if (machine.nodes == 0) {
    throw Error("nodes needs a queue file whose machine has `nodes`; otherwise vary add-nodes");
  }
  machine.nodes = count_from(1, "nodes", text);
}

void set_added_nodes(SetUp& set_up, std::string_view text) {
  MachineSpec& machine = set_up.config.machine;
  if (machine.cores > 0 && machine.nodes == 0) throw Error("add-nodes needs a machine with nodes");
  machine.added_nodes = count_from(0, "add-nodes", text);
}

void set_match_policy(SetUp& set_up, std::string_view name) {
  parse_policy(name);
  set_up.config.machine.match_policy = name;
}

void set_load(SetUp& set_up, std::string_view text) { set_up.load = parse_load_factor(text); }

struct VariedKey {
  std::string_view name;
  void (*set)(SetUp&, std::string_view);
};

constexpr VariedKey kVariedKeys[] = {{"policy", set_policy},
                                     {"order", set_order},
                                     {"half-life", set_half_life},
                                     {"reservations", set_reservations},
                                     {"concurrency", set_concurrency},
                                     {"cores", set_cores},
                                     {"nodes", set_nodes},
                                     {"add-nodes", set_added_nodes},
                                     {"match-policy", set_match_policy},
                                     {"load", set_load}};

}  // namespace

void set_key(SetUp& set_up, std::string_view key, std::string_view value) {
  std::array<std::string_view, std::size(kVariedKeys)> names;
  std::ranges::transform(kVariedKeys, names.begin(), &VariedKey::name);
  kVariedKeys[check_choice("key to vary", key, names)].set(set_up, value);
}

std::vector<SetUp> vary(std::vector<SetUp> set_ups, std::span<const std::string> variations) {
  std::vector<std::string_view> keys;
  for (const std::string& variation : variations) {
    std::string_view list = variation;
    const std::string_view key = take_until(list, '=');
    const std::vector<std::string_view> values = split(list, ", ");
    if (values.empty()) throw Error("--vary takes KEY=A,B,C, not " + quote_briefly(variation));
    if (std::ranges::count(keys, key) > 0) throw Error(quote_briefly(key) + " is varied twice");
    keys.push_back(key);
    if (set_ups.size() * values.size() > kMaxScenarios) {
      throw Error(fmt::format("--vary would make more than {} scenarios", kMaxScenarios));
    }
    for (const SetUp& base : std::exchange(set_ups, {})) {
      for (const std::string_view value : values) {
        SetUp& made = set_ups.emplace_back(base);
        set_key(made, key, value);
        made.name += fmt::format("{}{}={}", base.name.empty() ? "" : " ", key, value);
      }
    }
  }
  return set_ups;
}

double parse_load_factor(std::string_view text) {
  const std::optional<double> load = parse_as<double>(text);
  if (load && *load >= 0.01 && *load <= 100) return *load;
  throw Error("the load must be a number from 0.01 to 100, such as 1.2, not " +
              quote_briefly(text));
}

}  // namespace rq
