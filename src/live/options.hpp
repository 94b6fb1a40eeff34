// The service's options, and the addresses that they name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rq::service {

/// What the command line says of the service.
struct Options {
  /// "[ADDRESS:]PORT", or "" for no service.
  std::string address = {};
  /// The same for a port that has only health and metrics.
  std::string health_address = {};
  std::size_t max_body_bytes = std::size_t{16} << 20;
  /// For a request to arrive, and again for its reply to be taken.
  std::size_t request_seconds = 30;

  /// Where the bookings outlast the process, or "".
  std::string keep_folder = {};

  bool is_read_only = false;
  /// The names in the certificates of the clients that may change things. Empty for all clients.
  std::vector<std::string> writers = {};

  /// Files in PEM format.
  std::string tls_certificate = {};
  std::string tls_key = {};
  std::string tls_client_authority = {};

  std::string kubeconfig = {};
  /// "" for its current one.
  std::string context = {};
  bool is_in_cluster = false;
  /// How long room stays booked for pods of which none is steered or bound.
  std::size_t booking_seconds = 60;

  /// The `schedulerName` of the pods that we bind, and the name of the Lease. "" for an extender.
  std::string scheduler_name = {};
  bool is_dry_run = false;
  std::string lease_namespace = "kube-system";
  std::size_t lease_seconds = 15;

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
bool is_loopback(const std::string& address);

/// Where to listen. Throws if others could reach that without a client certificate.
Endpoint endpoint_to_serve(const Options& options);
/// Any address will do.
Endpoint endpoint_for_health(const Options& options);

}  // namespace rq::service
