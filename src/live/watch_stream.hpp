#pragma once

#include <string>
#include <string_view>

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
  /// For a page or an event.
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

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

}  // namespace rq::service
