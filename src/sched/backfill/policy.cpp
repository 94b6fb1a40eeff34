#include "sched/backfill/policy.hpp"

#include <algorithm>
#include <array>

#include "base/spelling.hpp"
#include "sched/backfill/best_effort.hpp"
#include "sched/backfill/conservative.hpp"
#include "sched/backfill/easy.hpp"
#include "sched/backfill/fcfs.hpp"

namespace rq {
namespace {

template <typename Policy>
std::unique_ptr<QueuePolicy> make(Dispatcher& dispatcher, std::size_t queue) {
  return std::make_unique<Policy>(dispatcher, queue);
}

struct NamedPolicy {
  std::string_view name;
  std::unique_ptr<QueuePolicy> (*make)(Dispatcher&, std::size_t);
};

constexpr NamedPolicy kPolicies[] = {
    {"fcfs", make<FcfsPolicy>},
    {"best-effort", make<BestEffortPolicy>},
    {"easy", make<EasyPolicy>},
    {"conservative", make<ConservativePolicy>},
};

constexpr auto kNames = [] {
  std::array<std::string_view, std::size(kPolicies)> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = kPolicies[i].name;
  return names;
}();

}  // namespace

std::span<const std::string_view> queue_policy_names() { return kNames; }

std::unique_ptr<QueuePolicy> make_queue_policy(std::string_view name, Dispatcher& dispatcher,
                                               std::size_t queue) {
  return kPolicies[check_choice("queue policy", name, kNames)].make(dispatcher, queue);
}

}  // namespace rq
