// What the extender and the scheduler have in common.
#pragma once

#include "live/cluster.hpp"
#include "live/write.hpp"

namespace rq::service {

/// Finds pods their nodes. It hears what the watch shows, and says what to write to the cluster.
/// It makes no call itself, so that a test can drive it.
class Placer {
 public:
  virtual ~Placer() = default;

  /// For a pod that is not kGone.
  virtual void observe(PodReport report, Clock::time_point now) = 0;
  virtual void forget(Pod& pod) = 0;
  /// The copy of the cluster is up to date again. The rest are called only while it is.
  virtual void resume(Clock::time_point now) = 0;
  /// Acts on time that has passed, and on room that has appeared.
  virtual void review(Clock::time_point now) = 0;

  /// Whether `next_write` may have something, now or at a further call.
  virtual bool has_work() const = 0;
  virtual std::optional<Write> next_write(Clock::time_point now) = 0;
  /// Whether a write that has failed is worth another try.
  virtual bool is_wanted(const Write& write) = 0;
  /// What came of a write in the end. A binding is tried only once.
  virtual void finish(const Write& /*write*/, const ApiReply& /*reply*/,
                      Clock::time_point /*now*/) {}
  /// From now on it ends what it has begun and begins nothing.
  virtual void wind_down() {}

  /// Why each gang waits, by Pod::group.
  virtual std::map<std::string_view, std::string_view> reasons() const = 0;
};

}  // namespace rq::service
