// Reads a pod as a watch or kube-scheduler shows it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "kube/pod.hpp"
#include "kube/resources.hpp"
#include "request/request.hpp"

namespace rq::service {

/// Every refusal starts with this, and so shows in the pod's conditions.
inline constexpr std::string_view kRefusalMark = "resource-query: ";

/// What a pod needs. Pods that are alike share one.
struct PodShape {
  std::vector<kube::Units> request = {};
  /// Null once it is bound.
  FilterPtr rules = {};
  /// The label of the level that its gang must lie within one of, or "".
  std::string level = {};

  /// Equal for shapes that are.
  std::string key() const;
};

enum class PodState : std::uint8_t {
  kWaiting,
  /// The scheduler has evicted others for it, and keeps the room.
  kNominated,
  /// It has a place in its gang's plan.
  kHeld,
  /// The scheduler has been told its node.
  kSteered,
  kBound,
  kSucceeded,
  /// It takes no room and never will.
  kGone,
};

/// In the same order, without kGone.
inline constexpr std::array<std::string_view, 6> kPodStateNames = {
    "waiting", "nominated", "held", "steered", "bound", "succeeded"};

/// All that matters of one version of a Pod object.
struct PodReport {
  std::string uid;
  /// "NAMESPACE/NAME"
  std::string name;
  /// "NAMESPACE/LABEL", or "".
  std::string gang = {};
  /// 0 unless it gives a valid one.
  std::int32_t gang_size = 0;
  /// Neither kHeld nor kSteered, of which Kubernetes knows nothing.
  PodState state = PodState::kWaiting;
  std::string node = {};
  /// It is neither gated nor being deleted, and so counts towards its gang.
  bool is_present = true;
  /// Its conditions say that we turned it away.
  bool was_refused = false;
  PodShape shape = {};
  /// What the rules of other pods see of it.
  kube::Pod facts = {};
};

/// Throws if the object is no pod as the API server would give it.
PodReport read_pod(const kube::Field& object);
std::string read_uid(const kube::Field& object);

}  // namespace rq::service
