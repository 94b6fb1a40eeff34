// The taints of nodes, and the tolerations that let pods past them.
#pragma once

#include "kube/object.hpp"
#include "request/filter.hpp"

namespace rq::kube {

/// The taint that `kubectl cordon` amounts to.
inline constexpr std::string_view kCordonTaint = "node.kubernetes.io/unschedulable";

/// A property of a node that is cordoned, but that no controller has given that taint yet.
inline constexpr std::string_view kBareCordonProperty = "unschedulable:";

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

struct Toleration {
  /// Empty for any key, as `effect` is for any effect.
  std::string key = {};
  /// Absent for any value.
  std::optional<std::string> value = {};
  std::string effect = {};
};

std::vector<Taint> read_taints(const Field& list);
std::vector<Toleration> read_tolerations(const Field& list);

/// Whether these let a pod past the taint. PreferNoSchedule stops none.
bool tolerates(std::span<const Toleration> tolerations, const Taint& taint);

/// A node keeps a taint beside its labels, as the property "taint:KEY:EFFECT". No label's key has
/// a colon.
std::string property_of(const Taint& taint);
/// Admits the nodes of which these tolerate every taint.
FilterPtr taint_filter(std::vector<Toleration> tolerations);

}  // namespace rq::kube
