#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/kube/fields.hpp"

namespace rq::kube {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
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
bool tolerates_all(std::span<const Toleration> tolerations, const Properties& node);

}  // namespace rq::kube
