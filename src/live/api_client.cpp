#include "live/api_client.hpp"

#include <fmt/core.h>

#include "base/numbers.hpp"
#include "base/version.hpp"
#include "io/document_builder.hpp"
#include "live/http.hpp"
#include "live/http_library.hpp"

namespace rq::service {
namespace {

int status_of(const httplib::Result& result, const std::string& certificate_fault) {
  if (result) return result->status;
  if (!certificate_fault.empty()) {
    throw Error("the API server's certificate is refused: " + certificate_fault);
  }
  switch (result.error()) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      throw Error("cannot connect to the API server");
    case httplib::Error::SSLConnection:
      throw Error("the TLS handshake with the API server failed");
    default:
      throw Error("the connection to the API server broke");
  }
}

}  // namespace

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.') {
      encoded += static_cast<char>(c);
    } else {
      encoded += fmt::format("%{:02X}", c);
    }
  }
  return encoded;
}

std::string describe_status(int status) {
  return fmt::format("the API server answered {}{}", status,
                     status == kUnauthorized ? "; it does not accept the credentials"
                     : status == kForbidden  ? "; the role must allow that"
                                             : "");
}

std::string page_of(const std::string& list, std::string_view next) {
  constexpr int kPageSize = 500;
  return fmt::format("{}?limit={}{}{}", list, kPageSize,
                     next.empty() ? "" : "&continue=", percent_encoded(next));
}

Document parse_answer(const Input& input) {
  try {
    if (starts_like_json(input.text)) return read_json(input, kMaxAnswerBytes);
  } catch (const NotJson&) {
    // Its message would show the text, and a pod's environment may hold secrets.
  }
  throw Error("the API server's answer is not JSON");
}

void BearerToken::renew() {
  if (file_.empty()) return;
  std::string renewed = token_in(read_credentials(file_));
  const std::lock_guard lock(mutex_);
  text_ = std::move(renewed);
}

std::string BearerToken::text() const {
  const std::lock_guard lock(mutex_);
  return text_;
}

ApiClient::ApiClient(const ApiAccess& access, const BearerToken& token)
    : path_prefix_(access.path_prefix),
      token_(token),
      client_(std::make_unique<httplib::SSLClient>(access.server.host, access.server.port)) {
  constexpr int kSecondsToConnect = 5;
  if (!client_->is_valid()) throw Error("OpenSSL could not be set up");
  // OpenSSL verifies in the handshake instead. The library's own check would add the system's
  // authorities to the cluster's.
  client_->enable_server_certificate_verification(false);
  verify_server(*client_->ssl_context(), access.authorities ? &*access.authorities : nullptr,
                access.server_name, certificate_fault_);
  if (access.certificate) use_identity(*client_->ssl_context(), *access.certificate, *access.key);

  client_->set_default_headers({{"Accept", "application/json"},
                                {"Host", access.server.text()},
                                {"User-Agent", fmt::format("resource-query/{}", kVersion)}});
  client_->set_connection_timeout(kSecondsToConnect);
  client_->set_read_timeout(kPatienceSeconds);
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_url_encode(false);
}

ApiClient::~ApiClient() = default;

void ApiClient::prepare() {
  certificate_fault_.clear();
  client_->set_bearer_token_auth(token_.text());
}

int ApiClient::get(const std::string& target,
                   const std::function<void(std::string_view)>& receive) {
  prepare();
  bool is_ok = false;
  // An exception must not pass through the library, which would take the call to be under way.
  std::exception_ptr fault;
  const auto pass_on = [&](const char* data, std::size_t size) {
    try {
      if (is_ok) receive({data, size});
    } catch (...) {
      fault = std::current_exception();
    }
    return !fault;
  };
  const auto begin = [&](const httplib::Response& response) {
    is_ok = response.status == kOk;
    retry_after_ = parse_integer(response.get_header_value("Retry-After"));
    return pass_on("", 0);
  };
  const httplib::Result result = client_->Get(path_prefix_ + target, begin, pass_on);
  if (fault) std::rethrow_exception(fault);
  return status_of(result, certificate_fault_);
}

int ApiClient::get_page(const std::string& target, std::string& body) {
  return get(target, [&](std::string_view bytes) {
    if ((body += bytes).size() > kMaxAnswerBytes) throw Error("a page is too long");
  });
}

int ApiClient::merge_patch(const std::string& target, const std::string& patch) {
  prepare();
  return status_of(client_->Patch(path_prefix_ + target, patch, "application/merge-patch+json"),
                   certificate_fault_);
}

void ApiClient::interrupt() { client_->stop(); }

}  // namespace rq::service
