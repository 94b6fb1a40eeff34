#include "sched/supply.hpp"

#include "sched/node_tally.hpp"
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

  bool may_fit(const Need& need, Window window) override { return may_have_nodes(need, window); }

  std::optional<Booking> fit(const Need& need, Window window) override {
    if (window.start == engine_.now() && is_short_of(need, window.start)) return std::nullopt;
    if (!may_fit(need, window)) return std::nullopt;
    std::optional<Placement> placement = engine_.place(*need.quorum, window);
    if (!placement) return std::nullopt;
    return Booking{window, std::move(*placement)};
  }

  bool has_room(const Need& need, Window window) override {
    return engine_.has_room(*need.quorum, window);
  }

  bool may_fit_without(const Need& need, Window window,
                       std::span<const QueuedJob* const> jobs) override {
    // Keeping the tally pays only where evictions are planned.
    if (!tally_ && open_trials_ == 0) tally_.emplace(engine_.ledger());
    std::vector<JobId> ids;
    ids.reserve(jobs.size());
    for (const QueuedJob* job : jobs) ids.push_back(job->id);
    if (!may_have_nodes(need, window, ids)) return false;
    if (keeps_tally() && tally_->sees_all_of(*engine_.shape_of(*need.quorum))) return true;
    std::vector<const Booking*> bookings;
    bookings.reserve(jobs.size());
    for (const QueuedJob* job : jobs) bookings.push_back(engine_.ledger().find(job->id));
    return engine_.may_fit_without(*need.quorum, window, bookings);
  }

  bool may_start_earlier(const QueuedJob& job, Time now) override {
    const Query& query = *job.need->quorum;
    if (keeps_tally()) {
      const std::shared_ptr<const Shape> shape = engine_.shape_of(query);
      if (!tally_->may_start_before(*shape, job.id, job.window, now)) return false;
      if (tally_->sees_all_of(*shape)) return true;
    }
    return engine_.may_start_before(query, *engine_.ledger().find(job.id));
  }

  std::optional<Booking> earliest(const Need& need, Window starts, Time duration) override {
    return engine_.place_earliest(*need.quorum, starts, duration);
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
    if (keeps_tally()) tally_->add(job.id, booking);
    engine_.hold(job.id, std::move(booking));
  }
  void release(const QueuedJob& job) override {
    if (keeps_tally()) tally_->remove(job.id);
    if (engine_.ledger().find(job.id) != nullptr) engine_.cancel(job.id);
  }
  bool release_if(const QueuedJob& job, const std::function<bool()>& is_worth_it) override {
    Engine::Trial trial(engine_);
    ++open_trials_;
    release(job);
    const bool stands = is_worth_it();
    --open_trials_;
    if (stands) trial.commit();
    if (stands && keeps_tally()) tally_->remove(job.id);
    return stands;
  }
  void hold_again(const QueuedJob& job) override { engine_.hold_again(job.id); }

  Booking booking_of(const QueuedJob& job) const override { return *engine_.ledger().find(job.id); }

  void on_trial(const std::function<void()>& trial) override {
    const Engine::Trial undone(engine_);
    ++open_trials_;
    trial();
    --open_trials_;
  }
  std::size_t mark_weights() override { return engine_.ledger().mark_weights(); }
  void restore_weights(std::size_t mark) override { engine_.restore_weights(mark); }

  void notice_changes() override { tally_.reset(); }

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
  /// It does not follow trials.
  bool keeps_tally() const { return tally_ && open_trials_ == 0; }

  bool may_have_nodes(const Need& need, Window window, std::span<const JobId> gone = {}) {
    return !keeps_tally() || window.start != engine_.now() ||
           tally_->may_fit(*engine_.shape_of(*need.quorum), window, gone);
  }

  Engine& engine_;
  std::optional<NodeTally> tally_;
  int open_trials_ = 0;
};

class CoreCount final : public Supply {
 public:
  explicit CoreCount(Amount cores) : cores_(cores) {}

  bool is_short_of(const Need& need, Time now) const override {
    return use_.peak({now, now + 1}) > cores_ - need.cores;
  }

  bool may_fit(const Need& need, Window window) override {
    return window.start < window.end && need.cores <= cores_ &&
           !use_.exceeds(cores_ - need.cores, window);
  }

  std::optional<Booking> fit(const Need& need, Window window) override {
    if (!may_fit(need, window)) return std::nullopt;
    return Booking{window, {}};
  }

  bool has_room(const Need& need, Window window) override { return may_fit(need, window); }

  bool may_fit_without(const Need&, Window, std::span<const QueuedJob* const>) override {
    return true;
  }

  bool may_start_earlier(const QueuedJob& job, Time now) override {
    const auto [start, end] = job.window;
    return use_.first_within(cores_ - job.need->cores, now, end - start, start) < start;
  }

  std::optional<Booking> earliest(const Need& need, Window starts, Time duration) override {
    if (need.cores > cores_) return std::nullopt;
    const Time start = use_.first_within(cores_ - need.cores, starts.start, duration);
    if (start >= starts.end) return std::nullopt;
    return Booking{Window::from(start, duration), {}};
  }

  /// One core is as good as another.
  std::optional<Booking> fit_cheaply(const Need& need, std::optional<Window> window,
                                     std::span<const Amount>) override {
    return window ? fit(need, *window) : Booking{};
  }
  bool is_free(const Need& need, const Booking& booking) override {
    return may_fit(need, booking.window);
  }
  Time next_end_after(Time t) const override { return t + 1; }

  void hold(const QueuedJob& job, Booking booking) override {
    add(booking.window, job.need->cores);
  }
  void release(const QueuedJob& job) override { add(job.window, -job.need->cores); }
  bool release_if(const QueuedJob& job, const std::function<bool()>& is_worth_it) override {
    release(job);
    const bool stands = is_worth_it();
    if (!stands) add(job.window, job.need->cores);
    return stands;
  }
  Booking booking_of(const QueuedJob& job) const override { return {job.window, {}}; }

  void on_trial(const std::function<void()>& trial) override {
    const std::size_t size = undo_.size();
    ++open_trials_;
    trial();
    --open_trials_;
    for (; undo_.size() > size; undo_.pop_back()) {
      use_.add(undo_.back().first, -undo_.back().second);
    }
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
  void add(Window window, Amount cores) {
    use_.add(window, cores);
    if (open_trials_ > 0) undo_.emplace_back(window, cores);
  }

  Amount cores_;
  Profile use_;
  std::vector<std::pair<Window, Amount>> undo_;
  int open_trials_ = 0;
};

}  // namespace

std::unique_ptr<Supply> make_engine_supply(Engine& engine) {
  return std::make_unique<EngineSupply>(engine);
}

std::unique_ptr<Supply> make_core_count(Amount cores) { return std::make_unique<CoreCount>(cores); }

}  // namespace rq
