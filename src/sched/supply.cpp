#include "sched/supply.hpp"

#include "sched/quota/cheapest.hpp"

namespace rq {
namespace {

class EngineSupply final : public Supply {
 public:
  explicit EngineSupply(Engine& engine) : engine_(engine) {}

  /// The matcher would see this too, but only after compiling a request that it has forgotten, and
  /// a deep queue has more kinds of request than it remembers.
  bool is_short_of(const Need& need, Time /*now*/) const override {
    return std::ranges::any_of(need.least, [&](const auto& least) {
      return engine_.ledger().is_short_of(least.first, least.second);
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
    for (Time t = from; t < kHorizon; t = next_end_after(t)) {
      if (auto later = fit(need, Window::from(t, duration))) return later;
    }
    return std::nullopt;
  }

  std::optional<Booking> fit_cheaply(const Need& need, std::optional<Window> window,
                                     std::span<const Amount> limits) override {
    std::optional<Placement> placement = place_cheaply(engine_, *need.quorum, window, limits);
    if (!placement) return std::nullopt;
    return Booking{window.value_or(kAfterAllJobs), std::move(*placement)};
  }

  bool is_free(const Need& need, const Booking& booking) override {
    const Holds& holds = engine_.ledger().holds();
    return !booking.placement.empty() && engine_.is_usable(*need.quorum, booking.placement) &&
           holds.vertices_are_free(booking.placement, booking.window) &&
           holds.pools_have_room(booking.placement, booking.window);
  }

  Time next_end_after(Time t) const override {
    return engine_.ledger().timetable().first_end_from(t + 1).value_or(kHorizon);
  }

  void hold(const QueuedJob& job, Booking booking) override {
    engine_.hold(job.id, std::move(booking));
  }
  void release(const QueuedJob& job) override {
    if (engine_.ledger().find(job.id) != nullptr) engine_.cancel(job.id);
  }
  Booking booking_of(const QueuedJob& job) const override { return *engine_.ledger().find(job.id); }

  void on_trial(const std::function<void()>& trial) override {
    const Engine::Trial undone(engine_);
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
    return Stock{*type, unit == nullptr ? "" : *unit, engine_.settings().vocabulary};
  }

  std::vector<Amount> units_of(const Need& /*need*/, const Booking& booking) const override {
    return units_taken(engine_.tree(), booking.placement);
  }

 private:
  Engine& engine_;
};

class CoreCount final : public Supply {
 public:
  explicit CoreCount(Amount cores) : cores_(cores) {}

  bool is_short_of(const Need& need, Time now) const override {
    return use_.peak({now, now + 1}) > cores_ - need.cores;
  }

  std::optional<Booking> fit(const Need& need, Window window) override {
    if (window.start >= window.end || is_short_of(need, window.start) ||
        use_.peak(window) > cores_ - need.cores) {
      return std::nullopt;
    }
    return Booking{window, {}};
  }

  std::optional<Booking> earliest(const Need& need, Time from, Time duration) override {
    if (need.cores > cores_) return std::nullopt;
    const Time start = use_.first_within(cores_ - need.cores, from, duration);
    if (start >= kHorizon) return std::nullopt;
    return Booking{Window::from(start, duration), {}};
  }

  /// One core is as good as another.
  std::optional<Booking> fit_cheaply(const Need& need, std::optional<Window> window,
                                     std::span<const Amount>) override {
    return window ? fit(need, *window) : Booking{};
  }
  bool is_free(const Need& need, const Booking& booking) override {
    return fit(need, booking.window).has_value();
  }
  Time next_end_after(Time t) const override { return t + 1; }

  void hold(const QueuedJob& job, Booking booking) override {
    use_.add(booking.window, job.need->cores);
  }
  void release(const QueuedJob& job) override { use_.add(job.window, -job.need->cores); }
  Booking booking_of(const QueuedJob& job) const override { return {job.window, {}}; }

  void on_trial(const std::function<void()>& trial) override {
    Profile before = use_;
    trial();
    use_ = std::move(before);
  }

  std::optional<Stock> find_stock(const std::string& type) const override {
    if (type != "core") return std::nullopt;
    return Stock{kCore, ""};
  }

  std::vector<Amount> units_of(const Need& need, const Booking& /*booking*/) const override {
    std::vector<Amount> units(kCore + 1);
    units[kCore] = need.cores;
    return units;
  }

 private:
  Amount cores_;
  Profile use_;
};

}  // namespace

std::unique_ptr<Supply> make_engine_supply(Engine& engine) {
  return std::make_unique<EngineSupply>(engine);
}

std::unique_ptr<Supply> make_core_count(Amount cores) { return std::make_unique<CoreCount>(cores); }

}  // namespace rq
