// The service's options, and the addresses that they name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rq::service {

/// What the command line says of the service.
struct Options {
  /// "[ADDRESS:]PORT", or "" for no service.
  std::string address;
  std::size_t max_body_bytes = std::size_t{16} << 20;

  /// Files in PEM format.
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_authority;

  std::string kubeconfig;
  /// "" for its current one.
  std::string context;
  bool is_in_cluster = false;
  /// How long room stays booked for pods of which none is steered or bound.
  std::size_t booking_seconds = 60;

  bool follows_a_cluster() const { return is_in_cluster || !kubeconfig.empty(); }
};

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
