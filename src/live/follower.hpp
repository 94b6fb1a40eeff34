// Follows the API server's nodes and pods by Kubernetes' list and watch.
#pragma once

#include <future>
#include <list>

#include "live/api_client.hpp"
#include "live/backoff.hpp"
#include "live/mirror.hpp"
#include "live/stop_signal.hpp"

namespace rq::service {

/// The API server no longer has the history that was asked for.
class VersionExpired : public Error {
 public:
  VersionExpired() : Error("the version has expired") {}
};

/// Applies the API server's lists and events for one resource to a mirror.
class WatchStream {
 public:
  WatchStream(Resource resource, Mirror& mirror) : resource_(resource), mirror_(mirror) {}

  /// Returns the token for the next page, or "" after the last.
  std::string read_page(std::string text);
  /// Takes any piece of a watch's body: lines and chunks have nothing to do with each other.
  void read_events(std::string_view bytes);
  /// Drops any event that was cut short.
  void resume_from(std::string version);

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

/// Keeps a mirror in step with an API server for as long as it exists. It outlasts any fault of
/// the server's, and repeats no more than the request that failed if it can.
class Follower {
 public:
  Follower(Credentials& credentials, Mirror& mirror, Log& log);
  /// Leaves the mirror out of sync.
  ~Follower();

 private:
  struct Task {
    Task(Resource followed, Credentials& credentials) : resource(followed), client(credentials) {}

    Resource resource;
    ApiClient client;
    std::future<void> work;
  };

  void follow(Task& task);
  void list(Task& task, WatchStream& stream);
  /// Returns the list's version.
  std::string read_list(Task& task, const std::string& path, WatchStream& stream);
  /// Returns only when it is time to stop.
  void watch(Task& task, WatchStream& stream);
  /// After a request has failed. Throws if another try would be of no use.
  void await_another_try(const Task& task, const ApiReply& reply, Backoff& backoff);

  Mirror& mirror_;
  Log& log_;
  StopSignal stop_;
  std::list<Task> tasks_;
};

}  // namespace rq::service
