// Windows of time, and step functions over them such as the availability profile of backfilling.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/numbers.hpp"

namespace rq {

/// The times from `start` up to but not including `end`.
struct Window {
  Time start;
  Time end;

  /// A duration of 0 means until the horizon.
  static Window from(Time start, Time duration) {
    return {start, duration == 0 || duration > kHorizon - start ? kHorizon : start + duration};
  }
  bool contains(Time t) const { return start <= t && t < end; }
  bool overlaps(Window other) const { return start < other.end && other.start < end; }
  bool operator==(const Window&) const = default;
};

/// For comparing durations, of which 0 is the longest.
constexpr Time length_of(Time duration) { return duration == 0 ? kHorizon : duration; }

/// Later than every hold, so that the machine and the quotas are idle.
inline constexpr Window kAfterAllJobs = {kHorizon, kHorizon + 1};

/// The index of the last step that begins by `t`, or else 0. It has no branch to mispredict.
template <typename Step>
std::size_t last_up_to(std::span<const Step> steps, Time t) {
  const Step* first = steps.data();
  for (std::size_t count = steps.size(); count > 1; count -= count / 2) {
    first += first[count / 2].time <= t ? count / 2 : 0;
  }
  return first - steps.data();
}

/// A value that changes over time, and is zero before its first step and from its last.
template <typename Value>
class Steps {
 public:
  struct Step {
    Time time;
    Value value;
    bool operator==(const Step&) const = default;
  };

  bool empty() const { return steps_.empty(); }

  /// The steps from the one in force at `t` on, or all of them if `t` is before the first.
  std::span<const Step> from(Time t) const {
    if (steps_.size() > kFew) return from_finger(t);
    return std::span(steps_).subspan(last_up_to<Step>(steps_, t));
  }

  /// Calls `visit(value, end)` for each value in force in the window, the latest first, until that
  /// returns false. The zeros before the first step and from the last are left out.
  template <typename Visit>
  void visit_backward(Window window, Visit visit) const {
    if (steps_.empty()) return;
    const Step* const last = std::min(from(window.end - 1).data(), &steps_.back() - 1);
    if (last->time >= window.end) return;
    for (const Step* next = last + 1; next != steps_.data() && next->time > window.start; --next) {
      if (!visit(next[-1].value, next->time)) return;
    }
  }

  /// Replaces each value in the window with `change(value)`, which must be one-to-one.
  template <typename Change>
  void apply(Window window, Change change) {
    if (steps_.empty()) {
      steps_.assign({{window.start, change(Value{})}, {window.end, Value{}}});
      return;
    }
    const std::size_t first = split_at(window.start);
    const std::size_t end = split_at(window.end);
    for (std::size_t i = first; i < end; ++i) steps_[i].value = change(steps_[i].value);
    join_at(end);
    join_at(first);
  }

  bool operator==(const Steps& other) const { return steps_ == other.steps_; }

 private:
  static constexpr std::size_t kFew = 16;

  /// Behind a long backlog a binary search misses the cache at every turn, while the answer is
  /// mostly near the last one. So this searches outward from there, in strides that double.
  [[gnu::noinline]] std::span<const Step> from_finger(Time t) const {
    std::size_t low = std::min(finger_, steps_.size() - 1);
    std::size_t high = low + 1;
    for (std::size_t stride = 1; low > 0 && steps_[low].time > t; stride *= 2) {
      high = std::exchange(low, low - std::min(stride, low));
    }
    for (std::size_t stride = 1; high < steps_.size() && steps_[high].time <= t; stride *= 2) {
      low = std::exchange(high, std::min(high + stride, steps_.size()));
    }
    while (high - low > 1) {
      const std::size_t middle = (low + high) / 2;
      (steps_[middle].time <= t ? low : high) = middle;
    }
    finger_ = low;
    return std::span(steps_).subspan(low);
  }

  std::size_t split_at(Time t) {
    const std::size_t in_force = from(t).data() - steps_.data();
    if (steps_[in_force].time == t) return in_force;
    const bool before_all = steps_[in_force].time > t;
    const std::size_t at = before_all ? 0 : in_force + 1;
    steps_.insert(steps_.begin() + at, {t, before_all ? Value{} : steps_[in_force].value});
    return at;
  }

  void join_at(std::size_t i) {
    if (steps_[i].value == (i == 0 ? Value{} : steps_[i - 1].value)) {
      steps_.erase(steps_.begin() + i);
    }
  }

  std::vector<Step> steps_;
  mutable std::size_t finger_ = 0;
};

/// How many units are in use over time.
class Profile {
 public:
  bool empty() const { return steps_.empty(); }

  /// As Steps::from.
  std::span<const Steps<Amount>::Step> from(Time t) const { return steps_.from(t); }

  template <typename Visit>
  void visit_backward(Window window, Visit visit) const {
    steps_.visit_backward(window, visit);
  }

  void add(Window window, Amount amount) {
    if (amount != 0) steps_.apply(window, [amount](Amount used) { return used + amount; });
  }

  Amount peak(Window window) const {
    Amount peak = 0;
    for (const auto& step : steps_.from(window.start)) {
      if (step.time >= window.end) break;
      peak = std::max(peak, step.value);
    }
    return peak;
  }

  /// Whether the peak is above the limit, which is not negative.
  bool exceeds(Amount limit, Window window) const {
    for (const auto& step : steps_.from(window.start)) {
      if (step.time >= window.end) break;
      if (step.value > limit) return true;
    }
    return false;
  }

  /// The first start at or after `t` from which use stays within `limit` (not negative) for
  /// `duration`, 0 meaning until the horizon. Use from `until` on does not count.
  Time first_within(Amount limit, Time t, Time duration, Time until = kHorizon) const {
    const auto steps = steps_.from(t);
    // As in Boyer and Moore's search, a window is read from its end and jumps past what blocks it.
    for (std::size_t read = 0;;) {
      const Time end = std::min(Window::from(t, duration).end, until);
      const std::size_t unread = std::exchange(read, read + count_before(steps.subspan(read), end));
      std::size_t clear = read;
      while (clear > unread && steps[clear - 1].value <= limit) --clear;
      if (clear == unread) return t;
      t = steps[clear].time;
    }
  }

  bool operator==(const Profile&) const = default;

 private:
  static std::size_t count_before(std::span<const Steps<Amount>::Step> steps, Time t) {
    constexpr std::size_t kNear = 8;
    if (steps.size() > kNear && steps[kNear].time < t) return last_up_to(steps, t - 1) + 1;
    std::size_t count = 0;
    while (count < steps.size() && steps[count].time < t) ++count;
    return count;
  }

  Steps<Amount> steps_;
};

}  // namespace rq
