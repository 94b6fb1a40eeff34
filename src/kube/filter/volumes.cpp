// A pod's claims: where their volumes can be reached, and where those that wait for a first
// consumer can be bound or provisioned.
#include <fmt/core.h>

#include <algorithm>

#include "kube/filter/rule.hpp"
#include "kube/nodes.hpp"

namespace rq::kube {
namespace {

/// Each with its older name.
constexpr std::pair<std::string_view, std::string_view> kZoneLabels[] = {
    {"topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"},
    {"topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"}};

bool lists_zone(std::string_view zones, const std::string* zone) {
  for (std::size_t end = 0; zone != nullptr && end != std::string_view::npos;
       zones.remove_prefix(std::min(end + 2, zones.size()))) {
    end = zones.find("__");
    if (zones.substr(0, end) == *zone) return true;
  }
  return false;
}

/// A node without any label of a zone or a region is in all of them.
bool is_in_zones_of(const Volume& volume, const Properties& node) {
  bool has_any = false;
  bool is_in_all = true;
  for (const auto& [label, old_label] : kZoneLabels) {
    const std::string* const value = find_named(node, label);
    const std::string* const old_value = find_named(node, old_label);
    has_any |= value != nullptr || old_value != nullptr;
    if (const std::string* const zones = find_named(volume.labels, label)) {
      is_in_all &= lists_zone(*zones, value);
    }
    if (const std::string* const zones = find_named(volume.labels, old_label)) {
      is_in_all &= lists_zone(*zones, old_value != nullptr ? old_value : value);
    }
  }
  return is_in_all || !has_any;
}

bool reaches(const PodIndex& index, NodeId node, const Volume& volume) {
  return !volume.affinity || holds_on(*volume.affinity, index.graph(), index.vertex(node));
}

class BoundVolume final : public RuleOf<BoundVolume> {
 public:
  BoundVolume(const PodIndex& index, const Volume& volume, std::string claim, Takings kept)
      : index_(index), volume_(volume), claim_(std::move(claim)), kept_(std::move(kept)) {}

  bool admits(NodeId node) const override {
    return reaches(index_, node, volume_) &&
           (volume_.labels.empty() || is_in_zones_of(volume_, index_.labels(node)));
  }
  std::string reason(NodeId /*node*/) const override {
    return "out of reach of the volume of " + claim_;
  }
  void take(NodeId /*node*/, Takings& takings) const override {
    takings.insert(takings.end(), kept_.begin(), kept_.end());
  }

 private:
  const PodIndex& index_;
  const Volume& volume_;
  std::string claim_;
  Takings kept_;
};

using NamedVolume = ByName<Volume>::value_type;

/// What the nodes offer to one kind of claim, whoever else wants it.
struct VolumeOffers {
  /// By node, the smallest first. Empty if no node has any.
  std::vector<std::vector<const NamedVolume*>> volumes;
  std::vector<bool> can_provision;
};

bool suits(const Volume& volume, const VolumeClaim& claim) {
  return volume.traits.size >= claim.traits.size && volume.traits.is_block == claim.traits.is_block;
}

/// Local volumes and their capacities are many, and nearly always name their nodes by this label.
class NodesByHost {
 public:
  explicit NodesByHost(const PodIndex& index) : size_(index.size()) {
    for (NodeId node = 0; node < size_; ++node) {
      if (const auto* host = find_named(index.labels(node), kHostnameLabel)) {
        nodes_.emplace(*host, node);
      }
    }
  }

  /// Visits at least the nodes on which the term holds; all, if it is null.
  template <class Visit>
  void for_each_in(const Term* term, Visit visit) const {
    if (term == nullptr || term->empty() || term->front().label != kHostnameLabel ||
        term->front().test != Requirement::Test::kIn) {
      for (NodeId node = 0; node < size_; ++node) visit(node);
      return;
    }
    for (const std::string& host : term->front().values) {
      for (auto [at, end] = nodes_.equal_range(host); at != end; ++at) visit(at->second);
    }
  }

 private:
  NodeId size_;
  std::unordered_multimap<std::string_view, NodeId> nodes_;
};

/// A volume that is kept for the claim is the only one that it may have.
std::vector<const NamedVolume*> volumes_for(const VolumeClaim& claim, const std::string& name,
                                            const Storage& storage) {
  std::vector<const NamedVolume*> volumes;
  for (const NamedVolume& named : storage.volumes) {
    const Volume& volume = named.second;
    if (volume.storage_class != storage.class_of(claim) || !suits(volume, claim)) continue;
    if (!name.empty() && volume.claim == name) return {&named};
    if (volume.claim.empty() && volume.is_available && claim.volumes.matches(volume.labels) &&
        std::ranges::includes(volume.traits.access_modes, claim.traits.access_modes)) {
      volumes.push_back(&named);
    }
  }
  std::ranges::stable_sort(volumes, {}, [](auto* named) { return named->second.traits.size; });
  return volumes;
}

VolumeOffers offers_for(const VolumeClaim& claim, const std::string& name, const StorageClass& kind,
                        const Scene& scene) {
  const PodIndex& index = scene.index;
  const Storage& storage = scene.catalog.storage;
  const NodesByHost hosts(index);
  VolumeOffers offers;
  for (const NamedVolume* const named : volumes_for(claim, name, storage)) {
    const auto& terms = named->second.affinity;
    offers.volumes.resize(index.size());
    hosts.for_each_in(terms && terms->size() == 1 ? terms->data() : nullptr, [&](NodeId node) {
      if (reaches(index, node, named->second)) offers.volumes[node].push_back(named);
    });
  }

  const bool counts_capacity = storage.drivers_with_capacity.contains(kind.provisioner);
  offers.can_provision.assign(index.size(), !kind.provisioner.empty() && !counts_capacity);
  for (const auto& named : storage.capacities) {
    const StorageCapacity& capacity = named.second;
    if (!counts_capacity || capacity.storage_class != storage.class_of(claim) ||
        capacity.largest_volume < claim.traits.size || !capacity.nodes.term) {
      continue;
    }
    hosts.for_each_in(&*capacity.nodes.term, [&](NodeId node) {
      if (capacity.nodes.matches(index.labels(node))) offers.can_provision[node] = true;
    });
  }
  for (NodeId node = 0; node < index.size() && !kind.topologies.empty(); ++node) {
    if (!holds_on(kind.topologies, index.graph(), index.vertex(node))) {
      offers.can_provision[node] = false;
    }
  }
  return offers;
}

class WaitingClaims final : public RuleOf<WaitingClaims> {
 public:
  struct Claim {
    /// "" if it is the pod's own.
    std::string name;
    const VolumeClaim* spec;
    const VolumeOffers* offers;
  };

  WaitingClaims(const PodIndex& index, std::vector<Claim> claims)
      : index_(index), claims_(std::move(claims)) {
    std::ranges::stable_sort(claims_, {}, [](const Claim& c) { return c.spec->traits.size; });
  }

  bool admits(NodeId node) const override {
    Takings takings;
    return bind(node, takings) == nullptr;
  }
  std::string reason(NodeId node) const override {
    Takings takings;
    const std::string& name = bind(node, takings)->name;
    return "with no volume for " + (name.empty() ? "its own claim" : name);
  }
  void take(NodeId node, Takings& takings) const override { bind(node, takings); }

 private:
  /// Returns the first claim that gets nothing, or null.
  const Claim* bind(NodeId node, Takings& takings) const {
    for (const Claim& claim : claims_) {
      const std::string& selected = claim.spec->selected_node;
      if (!selected.empty() && selected != index_.name(node)) return &claim;
      const NamedVolume* const volume =
          selected.empty() ? free_volume(claim, node, takings) : nullptr;
      if (volume == nullptr && !claim.offers->can_provision[node]) return &claim;
      if (volume != nullptr) takings.emplace_back("volume " + volume->first, "");
      if (claim.name.empty()) continue;
      takings.emplace_back("claim " + claim.name, volume != nullptr ? volume->first : "");
    }
    return nullptr;
  }

  const NamedVolume* free_volume(const Claim& claim, NodeId node, const Takings& takings) const {
    if (claim.offers->volumes.empty()) return nullptr;
    for (const NamedVolume* const volume : claim.offers->volumes[node]) {
      const std::string key = "volume " + volume->first;
      if (index_.taken(key) == nullptr &&
          std::ranges::count(takings, key, &Takings::value_type::first) == 0) {
        return volume;
      }
    }
    return nullptr;
  }

  const PodIndex& index_;
  std::vector<Claim> claims_;
};

void keep_to_one_pod(const std::string& claim, Scene& scene) {
  const Tally& users = scene.index.tally("using " + claim, scene.pod.name_space, [&] {
    const auto uses = [claim](const Pod& other) {
      return std::ranges::count(other.volumes, claim, &VolumeUse::claim) > 0;
    };
    return Tally{uses, scene.index.each_node()};
  });
  if (users.total == 0) return;
  scene.refuse(
      fmt::format("ruled out, since another pod has the ReadWriteOncePod claim {}", claim));
}

void add_bound(const std::string& volume, const std::string& claim, Takings kept, Scene& scene) {
  const Volume* const found = find_named(scene.catalog.storage.volumes, volume);
  if (found == nullptr) return scene.miss("PersistentVolume", volume);
  scene.rules.push_back(std::make_unique<BoundVolume>(scene.index, *found, claim, std::move(kept)));
}

/// For a claim that is bound without regard to the pod.
void add_immediate(const VolumeClaim& claim, const std::string& name, const StorageClass* kind,
                   Scene& scene) {
  const std::string called = name.empty() ? "its own claim" : name;
  if (!claim.is_new) return scene.refuse(fmt::format("ruled out, since {} is not bound", called));
  const auto volumes = volumes_for(claim, name, scene.catalog.storage);
  if (!volumes.empty() && !name.empty()) return add_bound(volumes.front()->first, name, {}, scene);
  if (volumes.empty() && (kind == nullptr || kind->provisioner.empty()) &&
      scene.catalog.listed.contains("StorageClass")) {
    return scene.refuse(fmt::format("ruled out, since no volume or class can serve {}", called));
  }
  scene.doubt(kind != nullptr
                  ? fmt::format("{} is bound at once, to a volume whose place is not known", called)
                  : fmt::format("the StorageClass of {} was not loaded; {}", called,
                                scene.catalog.remedy("StorageClass")));
}

void add_unbound(const VolumeClaim& claim, const std::string& name,
                 std::vector<WaitingClaims::Claim>& waiting, Scene& scene) {
  const Storage& storage = scene.catalog.storage;
  const std::string* const given = name.empty() ? nullptr : scene.index.taken("claim " + name);
  if (given != nullptr && !given->empty()) {
    return add_bound(*given, name, {{"claim " + name, *given}, {"volume " + *given, ""}}, scene);
  }
  const StorageClass* const kind = find_named(storage.classes, storage.class_of(claim));
  if (kind == nullptr || !kind->waits_for_consumer) return add_immediate(claim, name, kind, scene);

  for (const std::string_view other : {"PersistentVolume", "CSIDriver", "CSIStorageCapacity"}) {
    scene.depend_on(other);
  }
  if (kind->provisioner.empty() && !scene.catalog.listed.contains("PersistentVolume") &&
      storage.volumes.empty()) {
    return scene.miss("PersistentVolume", "of the class " + storage.class_of(claim));
  }
  if (!name.empty() && !kind->provisioner.empty() && (scene.has_siblings || given != nullptr)) {
    scene.doubt(
        fmt::format("several pods share {}, and it is not known which nodes will reach "
                    "the volume that is made for the first",
                    name));
  }
  const VolumeOffers& offers =
      scene.index.memo(scene.tag.catalog, "volumes " + name + ' ' + claim.key(),
                       [&] { return offers_for(claim, name, *kind, scene); });
  waiting.push_back({name, &claim, &offers});
}

}  // namespace

void read_volumes(const Field& spec, std::string_view name, Pod& pod) {
  spec["volumes"].for_each_item([&](const Field& volume) {
    if (const Field source = volume["persistentVolumeClaim"]) {
      std::string claim = fmt::format("{}/{}", pod.name_space, source.required("claimName").text());
      if (std::ranges::count(pod.volumes, claim, &VolumeUse::claim) > 0) return;
      pod.volumes.push_back({std::move(claim)});
    } else if (const Field ephemeral = volume["ephemeral"]) {
      pod.volumes.push_back(
          {name.empty() ? "" : fmt::format("{}/{}-{}", pod.name_space, name, volume["name"].text()),
           VolumeClaim::read(ephemeral.required("volumeClaimTemplate"))});
    }
  });
}

const VolumeClaim* claim_of(const VolumeUse& use, const Storage& storage, bool is_new) {
  if (is_new && use.pattern) return &*use.pattern;
  const VolumeClaim* const named = find_named(storage.claims, use.claim);
  return named == nullptr && use.pattern ? &*use.pattern : named;
}

void prepare_volumes(Scene& scene) {
  std::vector<WaitingClaims::Claim> waiting;
  for (const VolumeUse& use : scene.pod.volumes) {
    const VolumeClaim* const claim =
        claim_of(use, scene.catalog.storage, !scene.tag.leaves.empty());
    if (claim == nullptr) {
      scene.miss("PersistentVolumeClaim", use.claim);
      continue;
    }
    const std::string name = use.pattern && claim == &*use.pattern ? "" : use.claim;
    if (!name.empty() && std::ranges::count(claim->traits.access_modes, "ReadWriteOncePod") > 0) {
      keep_to_one_pod(name, scene);
    }
    if (claim->is_leaving || claim->awaits_binding) {
      scene.refuse(fmt::format("ruled out, since {} is {}", name,
                               claim->is_leaving ? "lost or being deleted" : "not bound"));
    } else if (!claim->volume.empty()) {
      add_bound(claim->volume, name, {}, scene);
    } else {
      add_unbound(*claim, name, waiting, scene);
    }
  }
  if (waiting.empty()) return;
  scene.rules.push_back(std::make_unique<WaitingClaims>(scene.index, std::move(waiting)));
}

}  // namespace rq::kube
