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

  /// The pod's fields that bind in Kubernetes, and that a plan passes over.
  Warnings unmodelled() const;

  std::string reply(const Verdict& verdict) const;

  Document document;
  /// In the document, as the names are.
  kube::Field object;
  PodReport pod;
  bool has_whole_nodes = false;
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
