// The bodies of kube-scheduler's calls to an extender, and of the replies.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "live/gangs.hpp"

namespace rq::service {

/// One call of kube-scheduler's `filter` verb, with or without `nodeCacheCapable`.
class FilterCall {
 public:
  /// Throws with line and cause.
  explicit FilterCall(const Input& body);
  FilterCall(const FilterCall&) = delete;
  FilterCall& operator=(const FilterCall&) = delete;

  const PodReport& pod() const { return pod_; }
  const std::vector<std::string_view>& offered() const { return offered_; }
  /// The pod's fields that bind in Kubernetes, and that a plan passes over.
  Warnings unmodelled() const;

  std::string reply(const Verdict& verdict) const;

 private:
  Document document_;
  kube::Field object_;
  PodReport pod_;
  bool has_whole_nodes_ = false;
  std::vector<std::string_view> offered_;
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
