// A node can attach only so many volumes of each CSI driver, as its CSINode says.
#include <fmt/core.h>

#include <algorithm>

#include "kube/filter/rule.hpp"

namespace rq::kube {
namespace {

struct Attachment {
  std::string_view driver;
  /// A volume's handle, or the name of a claim that has none yet; "" if no other pod can have it.
  std::string_view id;

  auto operator<=>(const Attachment&) const = default;  // NOLINT(modernize-use-nullptr)
};

void add_attachments(const Pod& pod, bool is_new, const Storage& storage,
                     std::vector<Attachment>& attachments) {
  for (const VolumeUse& use : pod.volumes) {
    const VolumeClaim* const claim = claim_of(use, storage, is_new);
    if (claim == nullptr) continue;
    if (const Volume* const volume = find_named(storage.volumes, claim->volume)) {
      attachments.push_back({volume->driver, volume->handle});
    } else if (const StorageClass* kind = find_named(storage.classes, storage.class_of(*claim))) {
      const bool is_own = use.pattern && claim == &*use.pattern;
      attachments.push_back({kind->provisioner, is_own ? std::string_view() : use.claim});
    }
  }
}

class AttachLimits final : public RuleOf<AttachLimits> {
 public:
  AttachLimits(const Scene& scene, std::vector<Attachment> wanted)
      : index_(scene.index),
        storage_(scene.catalog.storage),
        is_emptied_(scene.actual != nullptr),
        wanted_(std::move(wanted)) {}

  bool admits(NodeId node) const override { return full_driver(node).empty(); }
  std::string reason(NodeId node) const override {
    return fmt::format("at the limit of volumes for {}", full_driver(node));
  }

 private:
  std::vector<Attachment> attached_to(NodeId node) const {
    std::vector<Attachment> attached;
    for (const PodIndex::Resident& resident : index_.residents_with_volumes(node)) {
      add_attachments(*resident.tag->pod, !resident.tag->leaves.empty(), storage_, attached);
    }
    const auto* const listed = find_named(storage_.attachments, index_.name(node));
    if (listed == nullptr || is_emptied_) return attached;
    for (const std::string& name : *listed) {
      const Volume* const volume = find_named(storage_.volumes, name);
      if (volume != nullptr) attached.push_back({volume->driver, volume->handle});
    }
    return attached;
  }

  static Amount distinct_of(std::string_view driver, std::vector<Attachment>& all) {
    std::ranges::sort(all);
    Amount count = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].driver == driver && (i == 0 || all[i].id.empty() || all[i] != all[i - 1])) ++count;
    }
    return count;
  }

  /// "" if there is none.
  std::string_view full_driver(NodeId node) const {
    const auto* const limits = find_named(storage_.attach_limits, index_.model_name(node));
    if (limits == nullptr) return "";
    std::vector<Attachment> before = attached_to(node);
    std::vector<Attachment> after = before;
    after.insert(after.end(), wanted_.begin(), wanted_.end());
    for (const auto& [driver, limit] : *limits) {
      const Amount count = distinct_of(driver, after);
      if (count > limit && count > distinct_of(driver, before)) return driver;
    }
    return "";
  }

  const PodIndex& index_;
  const Storage& storage_;
  bool is_emptied_;
  std::vector<Attachment> wanted_;
};

}  // namespace

void prepare_attach_limits(Scene& scene) {
  std::vector<Attachment> wanted;
  add_attachments(scene.pod, !scene.tag.leaves.empty(), scene.catalog.storage, wanted);
  std::erase_if(wanted, [](const Attachment& one) { return one.driver.empty(); });
  if (wanted.empty()) return;
  scene.depend_on("CSINode");
  if (scene.catalog.storage.attach_limits.empty()) return;
  scene.depend_on("VolumeAttachment");
  scene.depend_on("PersistentVolumeClaim");
  scene.rules.push_back(std::make_unique<AttachLimits>(scene, std::move(wanted)));
}

}  // namespace rq::kube
