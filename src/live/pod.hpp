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
  /// Why we could only guess where it may go, or "". Empty once it is bound.
  std::string doubt = {};
  /// Its kBoundWithAnnotation, once it is bound.
  std::string bound_with = {};

  /// Equal for shapes that fit the same nodes.
  std::string key_of_needs() const;
  /// Equal for shapes that are.
  std::string key() const;
};

enum class PodState : std::uint8_t {
  kWaiting,
  /// The scheduler has evicted others for it, and keeps the room.
  kNominated,
  /// It has a place in its gang's plan.
  kHeld,
  /// kube-scheduler has been told its node, or we are binding it.
  kSteered,
  kBound,
  kSucceeded,
  /// It takes no room and never will.
  kGone,
};

/// In the same order, without kGone.
inline constexpr std::array<std::string_view, 6> kPodStateNames = {
    "waiting", "nominated", "held", "steered", "bound", "succeeded"};

/// Reasons for `PodScheduled=False`. Autoscalers add nodes for the first.
inline constexpr std::string_view kUnschedulable = "Unschedulable";
inline constexpr std::string_view kSchedulerError = "SchedulerError";

/// What a scheduler has said of a pod that waits.
struct PodCondition {
  std::string reason = {};
  std::string message = {};
  std::string nominated_node = {};

  bool operator==(const PodCondition&) const = default;
};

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
  /// The digits of its creationTimestamp.
  std::int64_t created = 0;
  PodShape shape = {};
  /// What the rules of other pods see of it.
  kube::Pod facts = {};

  // The rest is for one that is unbound.
  std::string scheduler = {};
  std::string version = {};
  PodCondition condition = {};
  /// Of its fields that we do not know.
  Warnings warnings = {};
};

/// Throws if the object is no pod as the API server would give it.
PodReport read_pod(const kube::Field& object);
std::string read_uid(const kube::Field& object);

}  // namespace rq::service
