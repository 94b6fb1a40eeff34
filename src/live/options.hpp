#pragma once

#include <cstddef>
#include <string>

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
  bool is_in_cluster = false;
  /// How long room stays booked for pods of which none is steered or bound.
  std::size_t booking_seconds = 60;

  bool follows_a_cluster() const { return is_in_cluster || !kubeconfig.empty(); }
};

}  // namespace rq::service
