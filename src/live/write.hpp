// Each kind of change that we make to a cluster, and the call that makes it.
#pragma once

#include <array>

#include "live/api_call.hpp"

namespace rq::service {

/// On each pod that was bound with others of its gang: the `seniority` of the last of them. It
/// tells a later leader a gang that was left half bound from one that has lost or gained a pod.
inline constexpr std::string_view kBoundWithAnnotation = "resource-query/bound-up-to";

struct Write {
  enum Kind {
    /// Changes an annotation, which makes kube-scheduler try the pod again.
    kRetry,
    /// `text` is for kBoundWithAnnotation, or "".
    kBind,
    /// Finds out what came of a binding; `text` is why that is in doubt.
    kRead,
    /// `PodScheduled=False`. `node` is the one that it is nominated for, or "".
    kRefuse,
    /// `DisruptionTarget=True`, by which a Job tells an eviction from a failure.
    kCondemn,
    kDelete,
    kEvent,
  };

  Kind kind;
  std::string uid;
  /// "NAMESPACE/NAME"
  std::string name;
  std::string node = {};
  /// A literal, such as "Unschedulable".
  std::string_view reason = {};
  std::string text = {};
  /// For kRefuse: the pod must still have this resourceVersion, or it might be bound by now.
  std::string version = {};
  /// For kRefuse: the pod has no such condition yet.
  bool is_first = false;
  /// For kCondemn and kDelete: the gang for whose sake it goes.
  std::string group = {};

  /// `instance` names this process in events.
  ApiCall call(std::string_view instance) const;
  /// "bind shop/web-1 to node-3"
  std::string summary() const;
};

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 7> kWriteNames = {
    "retry", "bind", "read", "refuse", "condemn", "delete", "event"};

}  // namespace rq::service
