// Judges a request by its head: what no handler should see, and what the client may do.
#pragma once

#include <span>

#include "live/http.hpp"
#include "live/options.hpp"

namespace rq::service {

struct RequestHead {
  std::string method;
  /// The path and the query, still encoded.
  std::string target;
  bool has_body = false;
  /// Those in the client's certificate.
  std::span<const std::string> names = {};
  /// By name in lower case.
  std::multimap<std::string, std::string> headers = {};

  void add_header(std::string_view name, std::string value);
};

/// The request without its body. Throws an HttpError if it is refused. With `checks_host`, any
/// `Host` must name loopback.
HttpRequest admit(const RequestHead& head, const Options& options, bool checks_host);

}  // namespace rq::service
