// The server's certificate, key and authority, which are read again when their files change.
#pragma once

#include "io/file_version.hpp"
#include "live/log.hpp"
#include "live/options.hpp"
#include "live/tls.hpp"

struct ssl_st;

namespace rq::service {

/// For one thread. The options must outlive it.
class ServerTls {
 public:
  /// Throws if a file is bad. Later on, that is logged and the last good ones stay in use.
  ServerTls(const Options& options, Log& log);

  /// For a new connection. The caller frees it.
  ssl_ctx_st* share_context();

 private:
  using Versions = std::vector<std::optional<FileVersion>>;

  Versions versions() const;
  void load();

  const Options& options_;
  Log& log_;
  Versions loaded_;
  TlsContext context_;
};

/// The common names and the organizations in its certificate, which Kubernetes takes for a user
/// and its groups. None if it showed no certificate.
std::vector<std::string> names_of_peer(const ssl_st& connection);

}  // namespace rq::service
