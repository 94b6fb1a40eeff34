// Requests, replies and statuses, apart from any HTTP library.
#pragma once

#include <map>

#include "base/error.hpp"
#include "io/json_writer.hpp"

namespace rq::service {

enum Status : int {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kConflict = 409,
  kGone = 410,
  kTooLarge = 413,
  kTargetTooLong = 414,
  kUnsupportedMedia = 415,
  kTooManyRequests = 429,
  kHeadTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
  kGatewayTimeout = 504,
};

inline constexpr std::string_view kHealthPath = "/healthz";

struct HttpRequest {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> parameters = {};
  std::string body = {};
  /// The client has the right to change what is booked, and not only to read.
  bool may_change = true;

  /// Null if it is absent.
  const std::string* parameter(const std::string& name) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? nullptr : &found->second;
  }
};

struct HttpReply {
  std::string body;
  int status = kOk;
  std::string_view content_type = "application/json";
  /// With kMethodNotAllowed: the one that is.
  std::string_view allowed_method = {};

  static HttpReply error(int status, std::string_view message) {
    HttpReply reply{"", status};
    JsonWriter(reply.body).begin_object().member("error", message).end_object();
    reply.body += '\n';
    return reply;
  }
};

/// Any other Error is answered with kBadRequest.
class HttpError : public Error {
 public:
  HttpError(Status status, const std::string& message) : Error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace rq::service
