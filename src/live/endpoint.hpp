#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "live/options.hpp"

namespace rq::service {

struct Endpoint {
  /// A name, or an address without brackets.
  std::string host;
  int port = 0;

  /// "HOST:PORT", with an IPv6 address in brackets.
  std::string text() const;
};

/// Reads "HOST:PORT" or "[IPV6]:PORT". Throws if the port is absent and has no default.
Endpoint parse_endpoint(std::string_view text, std::optional<int> default_port = {});

bool is_ip_address(const std::string& host);

/// Where to listen. Throws if others could reach that without a client certificate.
Endpoint endpoint_to_serve(const Options& options);

}  // namespace rq::service
