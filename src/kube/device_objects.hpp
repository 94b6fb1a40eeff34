// The classes, slices and claims of dynamic resource allocation (DRA), as they were written.
#pragma once

#include "kube/device_selector.hpp"
#include "kube/filter/node_affinity.hpp"

namespace rq::kube {

struct DeviceSlice {
  /// "DRIVER/POOL", of which only the newest generation counts.
  std::string pool;
  std::int64_t generation;
  /// If it is "", the devices serve `nodes`, or all nodes if that is absent.
  std::string node;
  std::optional<std::vector<Term>> nodes = {};
  std::vector<Device> devices = {};
  /// A field of its own or of a device that is not modelled, or "".
  std::string unmodelled = {};
};

struct DeviceRequest {
  /// "REQUEST", or "REQUEST/ALTERNATIVE".
  std::string name;
  std::string device_class;
  std::vector<DeviceSelector> selectors;
  /// Absent for all that match.
  std::optional<Amount> count;
};

/// The devices of those requests, or of all if there are none, must agree in an attribute.
struct DeviceConstraint {
  std::string attribute;
  std::vector<std::string> requests;
};

struct DeviceClaim {
  /// Each has its alternatives, in the order to try them.
  std::vector<std::vector<DeviceRequest>> requests;
  std::vector<DeviceConstraint> constraints;
  std::string unmodelled;
  bool is_allocated = false;
  /// If it is allocated: its devices, the nodes that reach them, and the pods that use it.
  std::vector<std::string> devices;
  std::optional<std::vector<Term>> nodes;
  std::size_t users = 0;
};

struct DeviceObjects {
  ByName<std::vector<DeviceSelector>> classes;
  ByName<DeviceSlice> slices;
  /// Both by "NAMESPACE/NAME".
  ByName<DeviceClaim> claims;
  ByName<DeviceClaim> templates;

  /// False if it is of none of these kinds.
  bool add(const Object& object);
};

}  // namespace rq::kube
