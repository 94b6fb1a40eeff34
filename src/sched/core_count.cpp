#include "sched/supply.hpp"

namespace rq {
namespace {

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

std::unique_ptr<Supply> make_core_count(Amount cores) { return std::make_unique<CoreCount>(cores); }

}  // namespace rq
