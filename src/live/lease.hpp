// Leader election through a Lease, as Kubernetes' own controllers do it.
#pragma once

#include "base/numbers.hpp"
#include "live/api_call.hpp"
#include "live/options.hpp"

namespace rq::service {

/// One replica's part in the election. No clock is compared with another machine's: a Lease has
/// lapsed once we have seen it unchanged for its duration.
class Lease {
 public:
  using Caller = std::function<ApiReply(ApiCall)>;

  Lease(const Options& options, std::string identity, Caller caller, Log& log);

  /// Takes or renews it. Returns the other replica that holds it, "" if we do, and nothing if the
  /// API server did not say.
  std::optional<std::string> claim(const std::function<Clock::time_point()>& clock = Clock::now);
  /// Lets another replica take over at once.
  void release();

 private:
  struct Record {
    std::string version;
    std::string holder;
    std::string renewed;
    std::chrono::seconds duration{};
    Amount transitions = 0;
  };

  static Record read(std::string text);
  ApiReply write(const Record& last, const std::string& holder);
  ApiReply call(ApiCall made) const;

  std::string name_;
  std::string collection_;
  std::chrono::seconds duration_;
  std::string identity_;
  Caller caller_;
  Log& log_;
  Record seen_;
  Clock::time_point seen_since_;
};

}  // namespace rq::service
