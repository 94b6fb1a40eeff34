// Reads the YAML file of `--queues`.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/numbers.hpp"
#include "base/spelling.hpp"
#include "base/units.hpp"
#include "flux/constraint.hpp"
#include "sched/backfill/policy.hpp"
#include "sched/order/order.hpp"
#include "site/queue_file.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxQueueFileBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxValues = 200'000;

constexpr std::string_view kFileKeys[] = {"queues",  "default-queue", "priority-classes",
                                          "machine", "node-groups",   "autoscaler"};
constexpr std::string_view kQueueKeys[] = {
    "name",         "aliases", "nodes", "quota", "cohort",  "borrow", "reclaim",  "policy",
    "reservations", "preempt", "retry", "pool",  "max-cpu", "order",  "half-life"};
constexpr std::string_view kSchedulerKeys[] = {"quota", "cohort",  "policy",
                                               "order", "preempt", "retry"};
constexpr std::string_view kRetryKeys[] = {"limit", "backoff", "factor"};
/// In the order of the enumerations.
constexpr std::string_view kPreemptions[] = {"never", "own-queue", "any-queue"};
constexpr std::string_view kReclaims[] = {"never", "lower-priority", "any"};

std::size_t read_choice(Value value, std::string_view what,
                        std::span<const std::string_view> choices) {
  return value.parsed_by([&](std::string_view text) { return check_choice(what, text, choices); });
}

std::string read_name(Value value) {
  const std::string_view name = value.text();
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (name.empty() || std::ranges::any_of(name, is_control)) value.fail_expecting("a name");
  return std::string(name);
}

std::int64_t read_at_least(Value value, std::int64_t least) {
  const std::optional<std::int64_t> number = value.try_integer();
  if (!number || *number < least) value.fail_expecting(fmt::format("an integer from {}", least));
  return *number;
}

struct Quantity {
  Amount amount;
  std::string unit;
};

Quantity read_quantity(Value value) {
  const std::string_view text = value.text();
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<Amount> amount = parse_integer(text.substr(0, digits));
  const std::string_view unit =
      text.substr(std::min(text.find_first_not_of(' ', digits), text.size()));
  if (!amount || (!unit.empty() && std::isalpha(static_cast<unsigned char>(unit[0])) == 0)) {
    value.fail_expecting("a whole amount such as 100 or 64 GiB");
  }
  return {*amount, std::string(unit)};
}

/// Restates the quota in the smaller of the two units, so that nothing is rounded.
void set_borrowing_limit(Quota& quota, Value value) {
  Quantity limit = read_quantity(value);
  if (limit.unit.empty()) limit.unit = quota.unit;
  const std::optional<Amount> ratio = convert_units(1, quota.unit, limit.unit);
  if (!ratio) value.fail(fmt::format("its unit does not convert to the quota's, '{}'", quota.unit));
  if (*ratio > 1) {
    quota.amount = convert_units(quota.amount, quota.unit, limit.unit).value();
    quota.unit = limit.unit;
  }
  quota.borrow = convert_units(limit.amount, limit.unit, quota.unit).value_or(0);
}

void read_borrowing(Value value, QueueSpec& queue) {
  if (!value.is_map()) {
    const bool borrows = value.boolean();
    if (borrows && queue.quotas.empty()) value.fail("a queue without a quota has none to exceed");
    for (Quota& quota : queue.quotas) quota.borrow = borrows ? kUnbounded : 0;
    return;
  }
  for (const Member limit : value.members()) {
    const auto quota = std::ranges::find(queue.quotas, limit.key.text(), &Quota::type);
    if (quota == queue.quotas.end()) {
      limit.key.fail("the queue has no quota of " + quote_briefly(limit.key.text()) + " to exceed");
    }
    set_borrowing_limit(*quota, limit.value);
  }
}

RetryPolicy read_retry(Value value) {
  value.allow_keys(kRetryKeys);
  RetryPolicy retry;
  if (const auto limit = value.find("limit")) retry.limit = read_at_least(*limit, 0);
  if (const auto backoff = value.find("backoff")) {
    retry.backoff = backoff->parsed_by(parse_duration);
  }
  if (const auto factor = value.find("factor")) retry.factor = read_at_least(*factor, 1);
  return retry;
}

void read_quotas(Value value, QueueSpec& queue) {
  if (const auto quotas = value.find("quota")) {
    for (const Member quota : quotas->members()) {
      Quantity quantity = read_quantity(quota.value);
      queue.quotas.push_back({.type = read_name(quota.key),
                              .amount = quantity.amount,
                              .unit = std::move(quantity.unit),
                              .line = quota.key.line()});
    }
  }
  if (const auto cohort = value.find("cohort")) queue.cohort = read_name(*cohort);
  if (const auto borrow = value.find("borrow")) {
    read_borrowing(*borrow, queue);
    if (queue.cohort.empty() && std::ranges::any_of(queue.quotas, &Quota::borrow)) {
      borrow->fail("a queue borrows from its `cohort`, and this one has none");
    }
  }
  if (const auto reclaim = value.find("reclaim")) {
    queue.reclaim = static_cast<Reclaim>(read_choice(*reclaim, "reclaim rule", kReclaims));
    if (queue.cohort.empty() && queue.reclaim != Reclaim::kNever) {
      reclaim->fail("a queue reclaims from its `cohort`, and this one has none");
    }
  }
}

void read_order(Value value, QueueSpec& queue) {
  if (const auto order = value.find("order")) {
    read_choice(*order, "queue order", queue_order_names());
    queue.order = order->text();
  }
  if (const auto half_life = value.find("half-life")) {
    if (queue.order != "fair-share") half_life->fail("only `order: fair-share` has a half-life");
    queue.half_life = half_life->parsed_by(parse_duration);
    if (queue.half_life == 0) half_life->fail_expecting("at least a second");
  }
}

QueueSpec read_queue(Value value, const std::string& source, std::set<std::string>& names) {
  const auto read_new_name = [&](Value name) {
    const auto [added, is_new] = names.insert(read_name(name));
    if (!is_new) name.fail("there is already a queue named " + quote_briefly(*added));
    return *added;
  };
  value.allow_keys(kQueueKeys);
  QueueSpec queue{.name = read_new_name(value.at("name")), .source = source, .line = value.line()};
  if (const auto aliases = value.find("aliases")) {
    for (const Value alias : aliases->items()) queue.aliases.push_back(read_new_name(alias));
  }
  if (const auto nodes = value.find("nodes")) queue.nodes = parse_constraint(*nodes);
  read_quotas(value, queue);
  if (const auto policy = value.find("policy")) {
    read_choice(*policy, "queue policy", queue_policy_names());
    queue.policy = policy->text();
  }
  read_order(value, queue);
  if (const auto depth = value.find("reservations")) {
    if (queue.policy != "conservative") depth->fail("only `policy: conservative` has this limit");
    queue.reservations = depth->text() == "all" ? kUnbounded : read_at_least(*depth, 1);
  }
  if (const auto preempt = value.find("preempt")) {
    queue.preemption =
        static_cast<Preemption>(read_choice(*preempt, "preemption rule", kPreemptions));
  }
  if (const auto retry = value.find("retry")) queue.retry = read_retry(*retry);
  if (const auto cpus = value.find("max-cpu")) queue.max_cpu = read_cpus(*cpus);
  if (const auto pool = value.find("pool")) {
    queue.pool = read_pool_spec(*pool);
    for (const std::string_view key : kSchedulerKeys) {
      if (const auto found = value.find(key)) found->fail(fmt::format("a pool has no `{}`", key));
    }
  }
  return queue;
}

void read_priority_classes(Value value, QueueConfig& config) {
  for (const Member named : value.members()) {
    if (parse_integer(named.key.text())) named.key.fail("a number cannot name a priority class");
    config.priority_classes[read_name(named.key)] = named.value.integer();
  }
}

}  // namespace

QueueConfig parse_queue_file(const Input& input) {
  const Document document = Document::parse(input, kMaxValues);
  const auto roots = document.roots().items();
  if (roots.empty()) throw Error(input.name, 0, "it is empty; a queue file needs `queues`");
  if (roots.size() > 1) roots[1].fail("a queue file is one YAML document");
  const Value root = roots[0];
  root.allow_keys(kFileKeys);

  const std::optional<Value> groups = root.find("node-groups");
  QueueConfig config;
  std::set<std::string> names;
  if (groups && !root.find("queues")) {
    config = QueueConfig::single();
  } else {
    for (const Value queue : root.at("queues").items()) {
      config.queues.push_back(read_queue(queue, input.name, names));
    }
  }
  if (config.queues.empty()) root.at("queues").fail("no queue is declared");
  if (const auto classes = root.find("priority-classes")) read_priority_classes(*classes, config);
  if (const auto machine = root.find("machine")) {
    config.machine = read_machine_spec(*machine, input.name);
  }
  if (groups) config.machine.groups = read_node_groups(*groups, input.name);
  if (const auto autoscaler = root.find("autoscaler")) {
    if (!groups) autoscaler->fail("an autoscaler needs `node-groups`, each with its `max`");
    config.machine.autoscaler = read_autoscaler(*autoscaler);
  }
  if (const auto name = root.find("default-queue")) {
    name->parsed_by([&](std::string_view text) { return config.queue_index(text); });
    config.default_queue = name->text();
  }
  return config;
}

Input read_queue_text(const std::string& path, std::size_t max_bytes) {
  return read_input(path, std::min(max_bytes, kMaxQueueFileBytes));
}

QueueConfig read_queue_file(const std::string& path, std::size_t max_bytes) {
  return parse_queue_file(read_queue_text(path, max_bytes));
}

}  // namespace rq
