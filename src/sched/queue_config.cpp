#include "sched/queue_config.hpp"

#include <algorithm>

#include "base/spelling.hpp"

namespace rq {

QueueConfig QueueConfig::single(std::string policy) {
  QueueConfig config;
  config.queues.push_back(
      {.name = "default", .policy = std::move(policy), .preemption = Preemption::kOwnQueue});
  return config;
}

std::optional<std::size_t> QueueConfig::find_queue(std::string_view name) const {
  if (name.empty()) name = default_queue;
  const auto answers = [&](std::size_t i) {
    return queues[i].name == name || std::ranges::count(queues[i].aliases, name) > 0;
  };
  if (hints) {
    const auto hint = hints->find(std::string(name));
    if (hint != hints->end() && hint->second < queues.size() && answers(hint->second)) {
      return hint->second;
    }
  }
  for (std::size_t i = 0; i < queues.size(); ++i) {
    if (name.empty() || answers(i)) return i;
  }
  return std::nullopt;
}

std::size_t QueueConfig::queue_index(std::string_view name) const {
  if (const auto index = find_queue(name)) return *index;
  std::vector<std::string_view> known;
  for (const QueueSpec& queue : queues) {
    known.push_back(queue.name);
    known.insert(known.end(), queue.aliases.begin(), queue.aliases.end());
  }
  throw Error(unknown_choice("queue", name.empty() ? default_queue : name, known));
}

Priority QueueConfig::priority(std::string_view name) const {
  if (name.empty()) return 0;
  if (const auto named = priority_classes.find(name); named != priority_classes.end()) {
    return named->second;
  }
  if (const auto number = parse_integer(name)) return *number;
  if (priority_classes.empty()) {
    throw Error("the priority " + quote_briefly(name) +
                " is not an integer, and no priority class is declared");
  }
  std::vector<std::string_view> known;
  for (const auto& named : priority_classes) known.push_back(named.first);
  throw Error(unknown_choice("priority class", name, known));
}

Warnings caveats_of(const QueueConfig& config) {
  Warnings warnings;
  for (const QueueSpec& queue : config.queues) {
    if (queue.cohort.empty() ||
        std::ranges::count(config.queues, queue.cohort, &QueueSpec::cohort) > 1) {
      continue;
    }
    std::vector<std::string_view> others;
    for (const QueueSpec& other : config.queues) {
      if (&other != &queue && !other.cohort.empty()) others.push_back(other.cohort);
    }
    const std::string hint = did_you_mean(queue.cohort, others);
    if (hint.empty()) continue;
    warnings.push_back(
        Error::located(queue.source, queue.line,
                       "no other queue is in the cohort " + quote_briefly(queue.cohort) + hint));
  }
  return warnings;
}

}  // namespace rq
