#include "kube/storage.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rq::kube {
namespace {

/// The plugins that were built into Kubernetes, whose volumes CSI drivers now serve.
struct MigratedPlugin {
  std::string_view source;
  std::string_view provisioner;
  std::string_view driver;
};
constexpr MigratedPlugin kMigratedPlugins[] = {
    {"awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"portworxVolume", "kubernetes.io/portworx-volume", "pxd.portworx.com"}};

VolumeTraits read_traits(const Field& spec, const Field& size) {
  VolumeTraits traits{read_quantity(size), spec["accessModes"].words(),
                      spec["volumeMode"].choice({"Filesystem", "Block"}) == "Block"};
  std::ranges::sort(traits.access_modes);
  return traits;
}

Field storage_class_of(const Field& object) {
  return object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].otherwise(
      object["spec"]["storageClassName"]);
}

Volume read_volume(const Object& object) {
  const Field spec = object.root.required("spec");
  Volume volume{read_traits(spec, spec["capacity"]["storage"]),
                std::string(storage_class_of(object.root).text()),
                object.metadata()["labels"].strings(),
                std::nullopt,
                "",
                object.root["status"]["phase"].text("Available") == "Available" &&
                    !object.metadata()["deletionTimestamp"]};
  if (const Field required = spec["nodeAffinity"]["required"]) {
    volume.affinity = read_node_selector(required);
  }
  if (const Field claim = spec["claimRef"]) {
    volume.claim = fmt::format("{}/{}", claim["namespace"].text(), claim["name"].text());
  }
  volume.driver = spec["csi"]["driver"].text();
  volume.handle = spec["csi"]["volumeHandle"].text(object.name());
  for (const MigratedPlugin& plugin : kMigratedPlugins) {
    if (spec[plugin.source]) volume.driver = plugin.driver;
  }
  return volume;
}

StorageClass read_storage_class(const Field& root) {
  StorageClass made{
      std::string(root.required("provisioner").text()),
      root["volumeBindingMode"].choice({"Immediate", "WaitForFirstConsumer"}) != "Immediate",
      {}};
  if (made.provisioner == "kubernetes.io/no-provisioner") made.provisioner.clear();
  for (const MigratedPlugin& plugin : kMigratedPlugins) {
    if (made.provisioner == plugin.provisioner) made.provisioner = plugin.driver;
  }
  root["allowedTopologies"].for_each_item([&](const Field& item) {
    Term& term = made.topologies.emplace_back();
    item.required("matchLabelExpressions").for_each_item([&](const Field& test) {
      term.push_back({std::string(test.required("key").text()), Requirement::Test::kIn,
                      test["values"].words()});
      std::ranges::sort(term.back().values);
    });
  });
  return made;
}

bool is_default_class(const Field& annotations) {
  return annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
         annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
}

}  // namespace

VolumeClaim VolumeClaim::read(const Field& object) {
  const Field spec = object.required("spec");
  const Field annotations = object["metadata"]["annotations"];
  const std::string_view phase = object["status"]["phase"].text();
  VolumeClaim claim{read_traits(spec, spec["resources"]["requests"]["storage"]), std::nullopt,
                    spec["selector"] ? Selector::read(spec["selector"]) : Selector{Term()}};
  if (const Field name = storage_class_of(object)) claim.storage_class = name.text();
  claim.volume = spec["volumeName"].text();
  claim.selected_node = annotations["volume.kubernetes.io/selected-node"].text();
  claim.is_new = phase.empty() || !object["metadata"]["uid"];
  claim.awaits_binding = !claim.volume.empty() && !claim.is_new && phase != "Bound" &&
                         !annotations["pv.kubernetes.io/bind-completed"];
  claim.is_leaving = object["metadata"]["deletionTimestamp"] || phase == "Lost";
  return claim;
}

std::string VolumeClaim::key() const {
  return fmt::format("{} {} {} {}:{} {}", traits.size.whole(), fmt::join(traits.access_modes, ","),
                     traits.is_block, storage_class.has_value(), storage_class.value_or(""),
                     volumes.key());
}

bool Storage::add(const Object& object) {
  constexpr std::string_view kGroup = "storage.k8s.io";
  const Field& root = object.root;
  if (object.is("", "PersistentVolumeClaim")) {
    // Applying a claim again leaves it with its volume.
    VolumeClaim claim = VolumeClaim::read(root);
    const VolumeClaim* const earlier = find_named(claims, object.full_name());
    if (!claim.is_new || earlier == nullptr || earlier->volume.empty()) {
      claims.insert_or_assign(object.full_name(), std::move(claim));
    }
  } else if (object.is("", "PersistentVolume")) {
    volumes.insert_or_assign(object.name(), read_volume(object));
  } else if (object.is(kGroup, "StorageClass")) {
    classes.insert_or_assign(object.name(), read_storage_class(root));
    std::erase_if(defaults, [&](const auto& one) { return one.second == object.name(); });
    if (is_default_class(object.metadata()["annotations"])) {
      defaults.emplace_back(object.metadata()["creationTimestamp"].text("now"), object.name());
    }
    const auto newest = std::ranges::max_element(defaults, {}, [](auto& one) { return one.first; });
    default_class = newest == defaults.end() ? "" : newest->second;
  } else if (object.is(kGroup, "CSIStorageCapacity")) {
    capacities[object.full_name()] = {
        std::string(root.required("storageClassName").text()), Selector::read(root["nodeTopology"]),
        read_quantity(root["maximumVolumeSize"].otherwise(root["capacity"]))};
  } else if (object.is(kGroup, "CSIDriver")) {
    drivers_with_capacity.erase(object.name());
    if (object.spec()["storageCapacity"].is_true()) drivers_with_capacity.insert(object.name());
  } else if (object.is(kGroup, "CSINode")) {
    attach_limits.erase(object.name());
    object.spec()["drivers"].for_each_item([&](const Field& driver) {
      if (const Field count = driver["allocatable"]["count"]) {
        attach_limits[object.name()][std::string(driver.required("name").text())] = count.count(0);
      }
    });
  } else if (object.is(kGroup, "VolumeAttachment")) {
    attachments[std::string(object.spec()["nodeName"].text())].emplace_back(
        object.spec()["source"]["persistentVolumeName"].text());
  } else {
    return false;
  }
  return true;
}

}  // namespace rq::kube
