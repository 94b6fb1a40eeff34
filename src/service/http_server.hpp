// Listens for HTTP or HTTPS, and turns away what no handler should see.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "live/http.hpp"
#include "live/options.hpp"

namespace httplib {
class Server;
}

namespace rq::service {

/// Answers requests, on threads of its own, for as long as it exists.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(HttpRequest)>;

  /// Throws if it may not or cannot listen where the options say.
  HttpServer(const Options& options, Handler handler);
  /// Waits for the requests that are under way.
  ~HttpServer();

  /// With the port that was chosen, if the options left that open.
  const std::string& url() const { return url_; }

 private:
  void route(std::size_t max_body_bytes);

  Handler handler_;
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::future<bool> listening_;
};

}  // namespace rq::service
