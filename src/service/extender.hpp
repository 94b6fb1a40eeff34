// The bodies of kube-scheduler's calls to an extender, and of the replies.
#pragma once

#include "live/gangs.hpp"

namespace rq::service {

/// One call of kube-scheduler's `filter` verb, with or without `nodeCacheCapable`.
struct FilterCall {
  /// Throws with line and cause.
  explicit FilterCall(const Input& body);
  FilterCall(const FilterCall&) = delete;
  FilterCall& operator=(const FilterCall&) = delete;

  /// With any status but 200, the scheduler would drop the text.
  static std::string error_reply(std::string_view cause);

  std::string reply(const Verdict& verdict) const;

  Document document;

  PodReport pod;
  bool has_whole_nodes = false;
  /// In the document.
  std::vector<std::string_view> offered;
};

/// One call of the `preempt` verb, with or without `nodeCacheCapable`.
struct PreemptCall {
  /// Throws with line and cause.
  explicit PreemptCall(const Input& body);

  /// The scheduler evicts on one of these, and nowhere if there are none.
  static std::string reply(std::span<const Candidate> allowed);

  PodReport pod;
  std::vector<Candidate> candidates;
};

}  // namespace rq::service
