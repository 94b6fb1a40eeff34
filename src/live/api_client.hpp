// HTTPS calls to the API server.
#pragma once

#include <memory>
#include <mutex>

#include "io/document.hpp"
#include "live/kubeconfig.hpp"

namespace httplib {
class SSLClient;
}

namespace rq::service {

inline constexpr std::size_t kMaxAnswerBytes = std::size_t{1} << 30;

/// As part of a URL.
std::string percent_encoded(std::string_view text);
/// The target of a list's first page or, given the `continue` of one, of the next.
std::string page_of(const std::string& list, std::string_view next);
std::string describe_status(int status);
/// Throws, and shows none of the text, unless it is JSON.
Document parse_answer(const Input& input);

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
  /// The same for a body that is wanted whole, and is at most kMaxAnswerBytes.
  int get_page(const std::string& target, std::string& body);
  /// The seconds that the last `get` was told to wait, if it was.
  std::optional<std::int64_t> retry_after() const { return retry_after_; }
  int merge_patch(const std::string& target, const std::string& patch);
  /// From any thread: makes a call that is under way fail.
  void interrupt();

 private:
  void prepare();

  std::string path_prefix_;
  const BearerToken& token_;
  std::string certificate_fault_;
  std::optional<std::int64_t> retry_after_;
  std::unique_ptr<httplib::SSLClient> client_;
};

}  // namespace rq::service
