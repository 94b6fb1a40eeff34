// HTTPS calls to the API server.
#pragma once

#include <memory>
#include <mutex>

#include "live/kubeconfig.hpp"

namespace httplib {
class SSLClient;
}

namespace rq::service {

/// The token that all of a service's clients share.
class BearerToken {
 public:
  explicit BearerToken(const ApiAccess& access) : file_(access.token_file), text_(access.token) {}

  /// Reads its file again, if it has one: Kubernetes replaces a pod's token within the hour.
  void renew();
  std::string text() const;

 private:
  std::string file_;
  mutable std::mutex mutex_;
  std::string text_;
};

/// One connection to the API server, for one thread. A call returns the status, and throws if
/// there was none or the body was cut short.
class ApiClient {
 public:
  /// For this long the server may be silent.
  static constexpr int kPatienceSeconds = 75;

  /// Throws if the certificates or the key are bad.
  ApiClient(const ApiAccess& access, const BearerToken& token);
  ~ApiClient();

  /// If the status is 200, calls `receive` at once with "", and then with each piece of the body.
  /// What that throws ends the call.
  int get(const std::string& target, const std::function<void(std::string_view)>& receive);
  int merge_patch(const std::string& target, const std::string& patch);
  /// From any thread: makes a call that is under way fail.
  void interrupt();

 private:
  void prepare();

  std::string path_prefix_;
  const BearerToken& token_;
  std::string certificate_fault_;
  std::unique_ptr<httplib::SSLClient> client_;
};

}  // namespace rq::service
