#include "sched/order/order.hpp"

#include <algorithm>
#include <array>

#include "base/spelling.hpp"
#include "sched/order/fair_share.hpp"

namespace rq {
namespace {

/// An order that goes by the job alone.
class FixedOrder final : public QueueOrder {
 public:
  using Rank = double (*)(const QueuedJob&);
  explicit FixedOrder(Rank rank_of) : rank_of_(rank_of) {}

  std::unique_ptr<QueueOrder> clone() const override { return std::make_unique<FixedOrder>(*this); }
  double rank(const QueuedJob& job) const override { return rank_of_(job); }

 private:
  Rank rank_of_;
};

std::unique_ptr<QueueOrder> by_submission(const QueueSpec&) { return nullptr; }

std::unique_ptr<QueueOrder> shortest_first(const QueueSpec&) {
  return std::make_unique<FixedOrder>(
      [](const QueuedJob& job) { return static_cast<double>(job.estimate); });
}

std::unique_ptr<QueueOrder> largest_first(const QueueSpec&) {
  return std::make_unique<FixedOrder>(
      [](const QueuedJob& job) { return -static_cast<double>(job.need->cores); });
}

std::unique_ptr<QueueOrder> by_fair_share(const QueueSpec& queue) {
  return std::make_unique<FairShare>(queue.half_life);
}

struct NamedOrder {
  std::string_view name;
  std::unique_ptr<QueueOrder> (*make)(const QueueSpec&);
};

constexpr NamedOrder kOrders[] = {
    {kDefaultOrder, by_submission},
    {"shortest", shortest_first},
    {"largest", largest_first},
    {"fair-share", by_fair_share},
};

constexpr auto kOrderNames = [] {
  std::array<std::string_view, std::size(kOrders)> names;
  std::ranges::transform(kOrders, names.begin(), &NamedOrder::name);
  return names;
}();

}  // namespace

std::span<const std::string_view> queue_order_names() { return kOrderNames; }

std::unique_ptr<QueueOrder> make_queue_order(const QueueSpec& queue) {
  return kOrders[check_choice("queue order", queue.order, kOrderNames)].make(queue);
}

}  // namespace rq
