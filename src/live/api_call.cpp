#include "live/api_call.hpp"

#include <fmt/chrono.h>

#include "io/document_builder.hpp"
#include "kube/object.hpp"

namespace rq::service {
namespace {

/// That of a Status object, or "".
std::string message_in(const std::string& body) {
  constexpr std::size_t kLongest = 600;
  try {
    const Document document = parse_answer({"", body});
    return std::string(kube::root_of(document)["message"].text().substr(0, kLongest));
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

std::string ApiReply::cause() const {
  if (status == 0) return fault;
  const std::string message = message_in(body);
  return fmt::format("the API server answered {}{}{}{}", status,
                     status == kUnauthorized ? "; it does not accept the credentials"
                     : status == kForbidden && message.empty() ? "; the role must allow that"
                                                               : "",
                     message.empty() ? "" : ": ", message);
}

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

std::string page_of(const std::string& list, std::string_view next) {
  constexpr int kPageSize = 500;
  return fmt::format("{}{}limit={}{}{}", list, list.find('?') == list.npos ? '?' : '&', kPageSize,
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

std::string timestamp_now() {
  using std::chrono::system_clock;
  const system_clock::time_point now = system_clock::now();
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(system_clock::to_time_t(now)),
                     now.time_since_epoch() / std::chrono::microseconds(1) % 1'000'000);
}

}  // namespace rq::service
