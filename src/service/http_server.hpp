// Listens for HTTP or HTTPS, and bounds what any client can cost: its headers, its body, its time
// and its share of the connections. A client that stalls holds no thread.
#pragma once

#include <functional>
#include <memory>

#include "live/http.hpp"
#include "live/log.hpp"
#include "live/options.hpp"

namespace rq::service {

/// Answers requests, on threads of its own, for as long as it exists.
class HttpServer {
 public:
  static constexpr std::size_t kMaxHeadBytes = 16 << 10;
  static constexpr std::size_t kMaxConnections = 256;

  using Handler = std::function<HttpReply(HttpRequest)>;

  /// The options give the limits, the rights and any TLS. Throws if it cannot listen.
  HttpServer(const Endpoint& endpoint, const Options& options, Handler handler, Log& log);
  /// Requests that have arrived are answered. Other clients get a second.
  ~HttpServer();

  /// With the port that was chosen, if the endpoint left that open.
  const std::string& url() const;

 private:
  class Listener;
  class Connection;

  std::unique_ptr<Listener> listener_;
};

}  // namespace rq::service
