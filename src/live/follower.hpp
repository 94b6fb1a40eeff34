// Follows the API server's nodes and pods by Kubernetes' list and watch.
#pragma once

#include <condition_variable>
#include <future>
#include <list>

#include "live/api_client.hpp"
#include "live/mirror.hpp"

namespace rq::service {

/// The API server no longer has the history that was asked for.
class VersionExpired : public Error {
 public:
  VersionExpired() : Error("the version has expired") {}
};

/// Applies the API server's lists and events for one resource to a mirror. After any Error the
/// resource must be listed afresh.
class WatchStream {
 public:
  WatchStream(Resource resource, Mirror& mirror) : resource_(resource), mirror_(mirror) {}

  /// Returns the token for the next page, or "" after the last.
  std::string read_page(std::string text);
  /// Takes any piece of a watch's body: lines and chunks have nothing to do with each other.
  void read_events(std::string_view bytes);
  /// Throws if the body ended within a line.
  void end_events();

  /// Where the next watch starts.
  const std::string& version() const { return version_; }

 private:
  Document parse(std::string text) const;
  void read_event(std::string line);

  Resource resource_;
  Mirror& mirror_;
  std::string version_;
  std::string partial_line_;
};

/// Keeps a mirror in step with an API server, and has refused pods retried, for as long as it
/// exists. It outlasts any fault of the server's.
class Follower {
 public:
  /// Throws if the certificates or the key are bad.
  Follower(const ApiAccess& access, Mirror& mirror, Log& log);
  ~Follower();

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
