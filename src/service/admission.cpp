#include "service/admission.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/spelling.hpp"
#include "base/split.hpp"

namespace rq::service {
namespace {

constexpr std::size_t kMaxTargetBytes = 8192;

/// As forms are encoded. A `%` that starts no escape stands for itself.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char* const digits = text.data() + i + 1;
    unsigned char byte = text[i] == '+' ? ' ' : text[i];
    unsigned char escaped = 0;
    if (byte == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, escaped, 16).ptr == digits + 2) {
      byte = escaped;
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

bool names_loopback(const std::string& host) {
  try {
    const std::string name = lower_case(parse_endpoint(host, 0).host);
    return name == "localhost" || is_loopback(name);
  } catch (const Error&) {
    return false;
  }
}

void check_header(const std::string& name, const std::string& value, bool has_body,
                  bool checks_host) {
  // Any web page can have a browser post to loopback, or have its own name resolve to it.
  if (name == "origin") throw HttpError(kForbidden, "requests from web pages are refused");
  if (name == "host" && checks_host && !names_loopback(value)) {
    throw HttpError(kForbidden, fmt::format("the Host {} is not localhost or a loopback address",
                                            quote_briefly(value)));
  }
  const bool is_form = name == "content-type" && value.starts_with("multipart/form-data");
  if ((has_body && (is_form || name == "content-encoding")) ||
      (name == "transfer-encoding" && lower_case(value) != "chunked")) {
    throw HttpError(kUnsupportedMedia, "send the body as it is: no form and no encoding");
  }
}

bool may_change(std::span<const std::string> names, const Options& options) {
  if (options.is_read_only) return false;
  return options.writers.empty() ||
         std::ranges::find_first_of(names, options.writers) != names.end();
}

}  // namespace

void RequestHead::add_header(std::string_view name, std::string value) {
  headers.emplace(lower_case(name), std::move(value));
}

HttpRequest admit(const RequestHead& head, const Options& options, bool checks_host) {
  if (head.target.size() > kMaxTargetBytes) {
    throw HttpError(kTargetTooLong, fmt::format("the URL has more than {} bytes", kMaxTargetBytes));
  }
  for (const auto& [name, value] : head.headers) {
    check_header(name, value, head.has_body, checks_host);
  }
  if (head.has_body && head.method != "POST") {
    throw HttpError(kBadRequest, "only a POST has a body");
  }
  std::string_view query = head.target;
  HttpRequest request{head.method, percent_decoded(take_until(query, '?'))};
  for (std::string_view parameter : split(query, "&")) {
    std::string name = percent_decoded(take_until(parameter, '='));
    request.parameters.emplace(std::move(name), percent_decoded(parameter));
  }
  request.may_change = may_change(head.names, options);
  return request;
}

}  // namespace rq::service
