// Claims, volumes, storage classes and what CSI drivers publish, as they were written.
#pragma once

#include <set>

#include "kube/filter/node_affinity.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

/// What a claim asks for, and what a volume has.
struct VolumeTraits {
  Quantity size;
  /// Sorted.
  std::vector<std::string> access_modes;
  bool is_block;
};

struct VolumeClaim {
  VolumeTraits traits;
  /// Absent for the default.
  std::optional<std::string> storage_class;
  Selector volumes;
  /// The one that it is bound to, or "".
  std::string volume = {};
  /// The node for which a volume is being made, or "".
  std::string selected_node = {};
  /// It names a volume that it has not been given yet.
  bool awaits_binding = false;
  bool is_leaving = false;
  /// It is in a manifest, and no controller has seen it.
  bool is_new = true;

  /// From a PersistentVolumeClaim or a template of one.
  static VolumeClaim read(const Field& object);
  std::string key() const;
};

struct Volume {
  VolumeTraits traits;
  std::string storage_class;
  Properties labels;
  std::optional<std::vector<Term>> affinity;
  /// "NAMESPACE/NAME" of the claim that it is kept for, or "".
  std::string claim;
  bool is_available;
  /// Its CSI driver, or "", and what that calls it.
  std::string driver = {};
  std::string handle = {};
};

struct StorageClass {
  /// "" if it makes no volumes.
  std::string provisioner;
  bool waits_for_consumer;
  /// Empty for anywhere.
  std::vector<Term> topologies;
};

struct StorageCapacity {
  std::string storage_class;
  Selector nodes;
  Quantity largest_volume;
};

struct Storage {
  /// By "NAMESPACE/NAME", as are the capacities.
  ByName<VolumeClaim> claims;
  ByName<Volume> volumes;
  ByName<StorageClass> classes;
  ByName<StorageCapacity> capacities;
  std::set<std::string, std::less<>> drivers_with_capacity;
  /// By node and driver.
  ByName<ByName<Amount>> attach_limits;
  /// By node: the volumes that VolumeAttachments name.
  ByName<std::vector<std::string>> attachments;
  /// When each class that is marked as the default was made, and its name.
  std::vector<std::pair<std::string, std::string>> defaults;
  /// The newest of those, or "".
  std::string default_class;

  /// False if it is of none of these kinds.
  bool add(const Object& object);
  const std::string& class_of(const VolumeClaim& claim) const {
    return claim.storage_class ? *claim.storage_class : default_class;
  }
};

}  // namespace rq::kube
