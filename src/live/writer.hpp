// Sends a placer's writes to the API server, many at a time.
#pragma once

#include <future>

#include "live/api_client.hpp"
#include "live/backoff.hpp"
#include "live/mirror.hpp"
#include "live/stop_signal.hpp"

namespace rq::service {

/// Works on a thread of its own for as long as it exists. A write that fails holds up no other.
class Writer {
 public:
  struct Settings {
    /// Names this process in events.
    std::string instance = {};
    /// Writes are logged, and taken to have succeeded.
    bool is_dry_run = false;
    /// How long a write that starts now may take; 0 if none may start.
    std::function<Clock::duration()> time_allowed = [] { return Clock::duration::max(); };
  };

  Writer(Credentials& credentials, Mirror& mirror, Log& log, Settings settings);
  ~Writer() { finish(); }

  /// Gives what has been begun a few seconds to end. False if some of it may still be under way.
  bool finish();

 private:
  struct Attempt {
    Write write;
    Backoff backoff{std::chrono::milliseconds(100), std::chrono::seconds(10)};
    int failures = 0;
  };

  void run();
  void send_what_is_due();
  void send(Attempt attempt);
  void handle(Attempt attempt, const ApiReply& reply);

  Mirror& mirror_;
  Log& log_;
  Settings settings_;
  ApiClient client_;
  std::multimap<Clock::time_point, Attempt> delayed_;
  /// The server has asked us to send nothing until then.
  Clock::time_point quiet_until_;
  /// The placer had no write when it was last asked, but has more to think about.
  bool has_more_ = false;
  StopSignal stop_;
  std::future<void> work_;
};

}  // namespace rq::service
