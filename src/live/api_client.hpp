// HTTPS calls to the API server, through libcurl.
#pragma once

#include <atomic>
#include <list>

#include "live/api_call.hpp"
#include "live/credentials.hpp"

namespace rq::service {

/// Keeps its connections open from call to call. It is for one thread, but for `wake` and `close`.
class ApiClient {
 public:
  /// For this long the server may be silent.
  static constexpr int kSilenceSeconds = 75;

  explicit ApiClient(Credentials& credentials);
  ~ApiClient();

  /// Waits for the reply. Throws only what the call's `receive` does.
  ApiReply call(ApiCall call);

  /// For many calls at once: `done` is called from a later `poll`.
  void start(ApiCall call, std::function<void(ApiReply)> done);
  /// Waits for at most so long for something to happen, and handles it.
  void poll(Clock::duration longest);
  std::size_t calls_under_way() const;

  /// Ends the wait of a `poll`, or else of the next.
  void wake();
  /// Makes `call` fail, now and from now on.
  void close();

 private:
  class Transfer;

  Credentials& credentials_;
  void* multi_;
  std::list<Transfer> busy_;
  std::list<Transfer> idle_;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace rq::service
