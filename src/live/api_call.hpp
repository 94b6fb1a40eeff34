// A call to the API server and what came of it, apart from any HTTP library.
#pragma once

#include "io/document.hpp"
#include "live/http.hpp"
#include "live/log.hpp"

namespace rq::service {

inline constexpr std::size_t kMaxAnswerBytes = std::size_t{1} << 30;

inline constexpr std::string_view kMergePatch = "application/merge-patch+json";

struct ApiCall {
  /// The path and the query.
  std::string target;
  std::string method = "GET";
  std::string body = {};
  std::string_view content_type = "application/json";
  /// For all of it; 0 for no limit but that on silence.
  Clock::duration time_limit = {};
  /// If this is set and the status is 200, it gets "" at once, and then each piece of the body.
  /// What it throws ends the call.
  std::function<void(std::string_view)> receive = {};
};

struct ApiReply {
  /// 0 if there was none, or the body was cut short.
  int status = 0;
  std::string body = {};
  Clock::duration retry_after = {};
  /// Why the status is 0.
  std::string fault = {};

  bool is_ok() const { return status >= kOk && status < 300; }
  /// The same call may succeed later.
  bool is_transient() const {
    return status == 0 || status == kUnauthorized || status == kTooManyRequests ||
           status >= kInternalError;
  }
  /// For one that is not ok, with the server's own message.
  std::string cause() const;
};

/// As part of a URL.
std::string percent_encoded(std::string_view text);
/// The target of a list's first page or, given the `continue` of one, of the next.
std::string page_of(const std::string& list, std::string_view next);
/// The list of the pods that have not finished.
inline constexpr std::string_view kUnfinishedPods =
    "/api/v1/pods?fieldSelector=status.phase%21%3DSucceeded%2Cstatus.phase%21%3DFailed";

/// Throws, and shows none of the text, unless it is JSON.
Document parse_answer(const Input& input);
/// The time of day, with the six decimals that a Lease and an Event must have.
std::string timestamp_now();

}  // namespace rq::service
