#include "live/options.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq::service {
namespace {

constexpr std::string_view kLoopback = "127.0.0.1";

bool may_be_in_a_host(unsigned char c) {
  return std::isalnum(c) != 0 || std::string_view(".-_:").find(c) != std::string_view::npos;
}

Error fault_in(std::string_view option, const std::string& given, std::string_view cause) {
  return Error(fmt::format("--{} {}: {}", option, quote_briefly(given), cause));
}

Endpoint endpoint_in(std::string_view option, const std::string& given) {
  try {
    const bool has_host = given.find(':') != std::string::npos;
    Endpoint endpoint = parse_endpoint(has_host ? given : fmt::format("{}:{}", kLoopback, given));
    if (endpoint.host == "localhost") endpoint.host = kLoopback;
    // What a name stands for could change between a check and the listening.
    if (!is_ip_address(endpoint.host)) throw Error("expected an IP address or localhost");
    return endpoint;
  } catch (const Error& error) {
    throw fault_in(option, given, error.what());
  }
}

}  // namespace

std::string Endpoint::text() const {
  const bool is_six = host.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_six ? '[' + host + ']' : host, port);
}

Endpoint parse_endpoint(std::string_view text, std::optional<int> default_port) {
  const std::size_t colon = text.ends_with(']') ? text.npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  std::optional<std::int64_t> port = default_port;
  if (colon != text.npos) port = parse_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535) throw Error("expected a port from 0 to 65535");

  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != host.npos) {
    throw Error("an IPv6 address goes in brackets, as in [::1]:8080");
  }
  if (host.empty() || !std::ranges::all_of(host, may_be_in_a_host)) {
    throw Error("expected a host's name or address before the port");
  }
  return {std::string(host), static_cast<int>(*port)};
}

bool is_ip_address(const std::string& host) {
  in6_addr any{};
  return inet_pton(AF_INET, host.c_str(), &any) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &any) == 1;
}

bool is_loopback(const std::string& address) {
  in_addr four{};
  if (inet_pton(AF_INET, address.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == 127;
  in6_addr six{};
  return inet_pton(AF_INET6, address.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

Endpoint endpoint_for_health(const Options& options) {
  return endpoint_in("health", options.health_address);
}

Endpoint endpoint_to_serve(const Options& options) {
  const auto fail = [&](std::string_view why) { return fault_in("serve", options.address, why); };
  Endpoint endpoint = endpoint_in("serve", options.address);

  const bool asks_for_tls = !options.tls_certificate.empty() || !options.tls_key.empty() ||
                            !options.tls_client_authority.empty();
  if (asks_for_tls && (options.tls_certificate.empty() || options.tls_key.empty())) {
    throw fail("TLS needs both --tls-cert and --tls-key");
  }
  if (!is_loopback(endpoint.host) && options.tls_client_authority.empty()) {
    throw fail("any address but loopback needs --tls-cert, --tls-key and --tls-client-ca");
  }
  return endpoint;
}

}  // namespace rq::service
