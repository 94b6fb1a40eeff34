#pragma once

#include <condition_variable>
#include <future>
#include <list>

#include "live/api_client.hpp"
#include "live/watch_stream.hpp"

namespace rq::service {

/// Keeps a mirror in step with an API server, and has refused pods retried, for as long as it
/// exists. It outlasts any fault of the server's.
class Follower {
 public:
  /// Throws if the certificates or the key are bad.
  Follower(const ApiAccess& access, Mirror& mirror, Log& log);
  ~Follower();
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;

 private:
  struct Task {
    Task(const ApiAccess& access, const BearerToken& token) : client(access, token) {}

    ApiClient client;
    std::future<void> work;
  };

  void follow(Resource resource, ApiClient& client);
  void list(Resource resource, ApiClient& client, WatchStream& stream);
  void watch(Resource resource, ApiClient& client, WatchStream& stream);
  /// Reviews the gangs, and has their refused pods retried.
  void tend(ApiClient& client);
  void retry(const Gangs::Retry& pod, ApiClient& client);
  /// False if it is time to stop.
  bool pause(Clock::duration length);
  bool is_stopping() { return !pause({}); }

  Mirror& mirror_;
  Log& log_;
  BearerToken token_;
  std::mutex mutex_;
  std::condition_variable stop_signal_;
  bool must_stop_ = false;
  std::list<Task> tasks_;
};

}  // namespace rq::service
