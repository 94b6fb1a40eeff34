// Finds the API server and our credentials, in a kubeconfig or in a pod.
#pragma once

#include <functional>

#include "live/options.hpp"
#include "live/tls.hpp"

namespace rq::service {

/// A program that prints credentials, as those of GKE, EKS and AKS do.
struct ExecPlugin {
  /// "FILE:LINE: "
  std::string origin;
  /// The program, and its arguments.
  std::vector<std::string> command;
  /// Each is "NAME=VALUE".
  std::vector<std::string> environment;
  std::string api_version;
  std::string install_hint;
  bool may_ask;
  /// What it is told of the cluster, as JSON; or "".
  std::string cluster = {};
};

/// How to reach an API server, know it, and be known to it.
struct ApiAccess {
  Endpoint server;
  /// What comes before /api in every path.
  std::string path_prefix = {};
  /// The name or address that its certificate must be for.
  std::string server_name = {};
  /// Absent for the system's.
  std::optional<Input> authorities = {};
  /// Both or neither.
  std::optional<Input> certificate = {};
  std::optional<Input> key = {};
  std::string token = {};
  /// Where those came from, if they are files that may be renewed.
  std::string token_file = {};
  std::string authorities_file = {};
  std::string certificate_file = {};
  std::string key_file = {};
  /// It has not been run yet.
  std::optional<ExecPlugin> plugin = {};
};

using FileReader = std::function<Input(const std::string& path)>;

/// Reads the chosen context or, if it is "", the current one. An error gives file, line and cause,
/// but nothing that could be secret.
ApiAccess parse_kubeconfig(const Input& input, const FileReader& read = read_credentials,
                           const std::string& chosen = "");

/// Runs the plugin, if there is one, and takes the token or the certificate that it prints.
void run_plugin(ApiAccess& access);

/// What Kubernetes gives a pod: two environment variables, and files in that folder.
ApiAccess in_cluster_access(
    const std::string& folder = "/var/run/secrets/kubernetes.io/serviceaccount");

/// Without outer blanks. Throws if it could not stand in a header.
std::string token_in(const Input& input);

}  // namespace rq::service
