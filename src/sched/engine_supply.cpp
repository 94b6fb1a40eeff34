#include <algorithm>

#include "engine/engine.hpp"
#include "sched/quota/holdings.hpp"
#include "sched/supply.hpp"

namespace rq {
namespace {

class EngineSupply final : public Supply {
 public:
  explicit EngineSupply(Engine& engine) : engine_(engine) {}

  /// The matcher would see this too, but only after compiling a request that it has forgotten, and
  /// a deep queue has more kinds of request than it remembers.
  bool is_short_of(const Need& need, Time /*now*/) const override {
    return std::ranges::any_of(need.least, [&](const auto& least) {
      const PruneFilters& filters = engine_.ledger().filters();
      return least.second > filters.total(least.first) - filters.used(least.first);
    });
  }

  std::optional<Booking> fit(const Need& need, Window window) override {
    if (window.start == engine_.now() && is_short_of(need, window.start)) return std::nullopt;
    std::optional<Placement> placement = engine_.place(*need.quorum, window);
    if (!placement) return std::nullopt;
    return Booking{window, std::move(*placement)};
  }

  std::optional<Booking> earliest(const Need& need, Time from, Time duration) override {
    std::optional<Booking> booking = engine_.place_earliest(*need.quorum, duration);
    if (!booking || booking->window.start >= from) return booking;
    for (std::optional<Time> t = from; t && *t < kHorizon;
         t = engine_.ledger().timetable().first_end_from(*t + 1)) {
      if (auto later = fit(need, Window::from(*t, duration))) return later;
    }
    return std::nullopt;
  }

  void hold(const QueuedJob& job, Booking booking) override {
    engine_.ledger().book(job.id, std::move(booking));
  }
  void release(const QueuedJob& job) override {
    if (engine_.ledger().find(job.id) != nullptr) engine_.ledger().release(job.id);
  }
  Booking booking_of(const QueuedJob& job) const override { return *engine_.ledger().find(job.id); }

  void on_trial(const std::function<void()>& trial) override {
    const Ledger::Transaction transaction(engine_.ledger());
    trial();
  }

  std::optional<Stock> find_stock(const std::string& name) const override {
    const std::optional<TypeId> type = engine_.graph().find_type(name);
    if (!type) return std::nullopt;
    const std::string* unit = nullptr;
    for (const Kind& kind : engine_.graph().kinds()) {
      if (kind.type != *type) continue;
      if (unit != nullptr && *unit != kind.unit) {
        throw Error("the machine's pools of " + quote_briefly(name) + " differ in their unit");
      }
      unit = &kind.unit;
    }
    return Stock{*type, unit == nullptr ? "" : *unit};
  }

  std::vector<Amount> units_of(const Need& /*need*/, const Booking& booking) const override {
    return units_taken(engine_.tree(), booking.placement);
  }

 private:
  Engine& engine_;
};

}  // namespace

std::unique_ptr<Supply> make_engine_supply(Engine& engine) {
  return std::make_unique<EngineSupply>(engine);
}

}  // namespace rq
