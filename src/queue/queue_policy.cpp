#include "queue/queue_policy.hpp"

namespace rq {

std::span<const std::string_view> queue_policy_names() {
  static constexpr std::string_view kNames[] = {"fcfs", "best-effort", "easy", "conservative"};
  return kNames;
}

}  // namespace rq
