// One of the scheduler's replicas: it stands by until it holds the Lease, and then schedules.
#pragma once

#include <future>

#include "live/api_client.hpp"
#include "live/lease.hpp"
#include "live/mirror.hpp"
#include "live/stop_signal.hpp"

namespace rq::service {

/// Works on a thread of its own for as long as it exists. The options must outlive it.
class Replica {
 public:
  Replica(const Options& options, Credentials& credentials, Mirror& mirror, Log& log);
  ~Replica();

 private:
  void run();
  /// Returns once we may no longer, or should stop.
  void lead();
  /// As Lease::claim.
  std::optional<std::string> claim();
  Clock::duration time_allowed() const;

  const Options& options_;
  Credentials& credentials_;
  Mirror& mirror_;
  Log& log_;
  Clock::duration duration_;
  std::string identity_;
  ApiClient client_;
  Lease lease_;
  /// No other replica takes over before this.
  std::atomic<Clock::time_point> lapse_ = Clock::time_point();
  StopSignal stop_;
  std::future<void> work_;
};

}  // namespace rq::service
