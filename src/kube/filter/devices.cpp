// A pod's device claims: each request needs devices of its own that the node reaches. They are
// found by backtracking.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/split.hpp"
#include "kube/filter/rule.hpp"

namespace rq::kube {
namespace {

/// The devices that pass the selectors of one request and its class.
struct DeviceOffers {
  struct Offer {
    const Device* device;
    /// Its id, and that of the node if this is a copy of another.
    std::string key;
    /// A claim in the cluster has it.
    bool is_allocated;
    bool is_local;
  };

  /// By node.
  std::vector<std::vector<Offer>> at;
  /// Why they cannot be told, or "".
  std::string doubt;
};

/// Sets `doubt` if it cannot be told.
bool passes(const Device& device, std::span<const DeviceSelector> selectors, std::string& doubt) {
  for (const DeviceSelector& selector : selectors) {
    const auto verdict = selector.is_understood() ? selector.selects(device) : std::nullopt;
    if (verdict == false) return false;
    if (verdict) continue;
    doubt = fmt::format("the device selector {} {}", quote_briefly(selector.text()),
                        selector.is_understood() ? "fails for " + quote_briefly(device.id)
                                                 : "is beyond what is modelled");
  }
  return true;
}

DeviceOffers offers_for(const DeviceRequest& request, std::span<const DeviceSelector> of_class,
                        const Scene& scene) {
  const DeviceObjects& objects = scene.catalog.devices;
  const PodIndex& index = scene.index;
  std::unordered_set<std::string_view> allocated;
  for (const auto& claim : objects.claims) {
    allocated.insert(claim.second.devices.begin(), claim.second.devices.end());
  }
  std::unordered_map<std::string_view, std::int64_t> newest;
  for (const auto& [name, slice] : objects.slices) {
    newest[slice.pool] = std::max(newest[slice.pool], slice.generation);
  }
  std::unordered_multimap<std::string_view, NodeId> by_model;
  for (NodeId node = 0; node < index.size(); ++node) by_model.emplace(index.model_name(node), node);

  DeviceOffers offers{std::vector<std::vector<DeviceOffers::Offer>>(index.size()), ""};
  for (const auto& [name, slice] : objects.slices) {
    if (slice.generation < newest[slice.pool]) continue;
    const bool is_local = !slice.node.empty();
    std::vector<NodeId> nodes;
    for (auto [at, end] = by_model.equal_range(slice.node); at != end; ++at) {
      nodes.push_back(at->second);
    }
    for (NodeId node = 0; !is_local && node < index.size(); ++node) {
      if (!slice.nodes || holds_on(*slice.nodes, index.graph(), index.vertex(node))) {
        nodes.push_back(node);
      }
    }
    for (const Device& device : slice.devices) {
      if (!passes(device, of_class, offers.doubt) ||
          !passes(device, request.selectors, offers.doubt)) {
        continue;
      }
      if (!slice.unmodelled.empty()) {
        offers.doubt =
            fmt::format("the {} of the ResourceSlice {} is not modelled", slice.unmodelled, name);
      }
      for (const NodeId node : nodes) {
        const bool is_copy = is_local && index.name(node) != slice.node;
        offers.at[node].push_back(
            {&device, fmt::format("device {} {}", device.id, is_copy ? index.name(node) : ""),
             !is_copy && scene.actual == nullptr && allocated.contains(device.id), is_local});
      }
    }
  }
  return offers;
}

/// A claim that has no devices yet.
struct OpenClaim {
  /// "" if it is the pod's own.
  std::string name;
  const DeviceClaim* spec;
};

/// One request of one claim.
struct DeviceNeed {
  std::size_t claim;
  std::vector<std::pair<const DeviceRequest*, const DeviceOffers*>> choices;
};

class DeviceSearch {
 public:
  struct Pick {
    std::size_t claim;
    const DeviceRequest* request;
    const DeviceOffers::Offer* offer;
  };

  DeviceSearch(std::span<const OpenClaim> claims, std::span<const DeviceNeed> needs,
               const PodIndex& index, NodeId node)
      : claims_(claims), needs_(needs), index_(index), node_(node) {}

  bool meet(std::size_t need = 0) {
    if (need == needs_.size()) return true;
    return std::ranges::any_of(needs_[need].choices, [&](const auto& choice) {
      const auto& offers = choice.second->at[node_];
      const Amount count = choice.first->count.value_or(std::max<Amount>(std::ssize(offers), 1));
      return std::ranges::count_if(offers, [&](auto& offer) { return is_free(offer); }) >= count &&
             pick(need, *choice.first, offers, count);
    });
  }
  bool gave_up() const { return steps_ > kMaxSteps; }
  std::span<const Pick> picks() const { return picks_; }

 private:
  static constexpr int kMaxSteps = 20'000;

  bool pick(std::size_t need, const DeviceRequest& request,
            std::span<const DeviceOffers::Offer> offers, Amount missing) {
    if (missing == 0) return meet(need + 1);
    for (; std::ssize(offers) >= missing && ++steps_ <= kMaxSteps; offers = offers.subspan(1)) {
      const Pick next{needs_[need].claim, &request, &offers.front()};
      if (!is_free(offers.front()) || !agrees(next)) continue;
      picks_.push_back(next);
      if (pick(need, request, offers.subspan(1), missing - 1)) return true;
      picks_.pop_back();
    }
    return false;
  }

  bool is_free(const DeviceOffers::Offer& offer) const {
    return !offer.is_allocated && index_.taken(offer.key) == nullptr &&
           std::ranges::none_of(picks_, [&](auto& p) { return p.offer->device == offer.device; });
  }

  static bool covers(const DeviceConstraint& constraint, const DeviceRequest& request) {
    const std::string_view parent =
        std::string_view(request.name).substr(0, request.name.find('/'));
    return constraint.requests.empty() || std::ranges::any_of(constraint.requests, [&](auto& name) {
             return name == request.name || name == parent;
           });
  }

  bool agrees(const Pick& next) const {
    return std::ranges::all_of(claims_[next.claim].spec->constraints, [&](auto& constraint) {
      if (!covers(constraint, *next.request)) return true;
      const auto value_of = [&](const Pick& one) {
        return find_named(one.offer->device->attributes, constraint.attribute);
      };
      return value_of(next) != nullptr && std::ranges::all_of(picks_, [&](const Pick& earlier) {
               return earlier.claim != next.claim || !covers(constraint, *earlier.request) ||
                      *value_of(earlier) == *value_of(next);
             });
    });
  }

  std::span<const OpenClaim> claims_;
  std::span<const DeviceNeed> needs_;
  const PodIndex& index_;
  NodeId node_;
  std::vector<Pick> picks_;
  int steps_ = 0;
};

class OpenClaims final : public RuleOf<OpenClaims> {
 public:
  explicit OpenClaims(Scene& scene) : scene_(scene) {}

  /// A claim that cannot be judged is left out.
  void add(const std::string& name, const DeviceClaim& claim) {
    if (!claim.unmodelled.empty()) {
      return scene_.doubt(fmt::format("a device claim's {} is not modelled", claim.unmodelled));
    }
    if (!scene_.catalog.listed.contains("ResourceSlice") && scene_.catalog.devices.slices.empty()) {
      return scene_.doubt("no devices were loaded; " + scene_.catalog.remedy("ResourceSlice"));
    }
    scene_.depend_on("ResourceClaim");
    std::vector<DeviceNeed> needs;
    for (const std::vector<DeviceRequest>& choices : claim.requests) {
      needs.push_back({claims_.size(), {}});
      for (const DeviceRequest& request : choices) {
        const auto* const kind = find_named(scene_.catalog.devices.classes, request.device_class);
        if (kind == nullptr) return scene_.miss("DeviceClass", request.device_class);
        // The request lies in the catalog, which the memo keeps alive.
        const DeviceOffers& offers =
            scene_.index.memo(scene_.tag.catalog, fmt::format("devices {}", fmt::ptr(&request)),
                              [&] { return offers_for(request, *kind, scene_); });
        if (!offers.doubt.empty()) return scene_.doubt(offers.doubt);
        needs.back().choices.emplace_back(&request, &offers);
      }
    }
    claims_.push_back({name, &claim});
    needs_.insert(needs_.end(), needs.begin(), needs.end());
  }
  bool empty() const { return needs_.empty(); }

  bool admits(NodeId node) const override {
    DeviceSearch search(claims_, needs_, scene_.index, node);
    const bool is_met = search.meet();
    scene_.gave_up |= search.gave_up();
    return is_met;
  }
  std::string reason(NodeId /*node*/) const override {
    return "without free devices for its claims";
  }

  /// A shared claim keeps its node, or "" if any will do, and then the keys of its devices.
  void take(NodeId node, Takings& takings) const override {
    DeviceSearch search(claims_, needs_, scene_.index, node);
    search.meet();
    std::vector<std::string> devices(claims_.size());
    std::vector<bool> is_pinned(claims_.size());
    for (const DeviceSearch::Pick& pick : search.picks()) {
      takings.emplace_back(pick.offer->key, "");
      devices[pick.claim] += '\n' + pick.offer->key;
      if (pick.offer->is_local) is_pinned[pick.claim] = true;
    }
    for (std::size_t i = 0; i < claims_.size(); ++i) {
      if (claims_[i].name.empty()) continue;
      takings.emplace_back("devices of " + claims_[i].name,
                           (is_pinned[i] ? scene_.index.name(node) : "") + devices[i]);
    }
  }

 private:
  Scene& scene_;
  std::vector<OpenClaim> claims_;
  std::vector<DeviceNeed> needs_;
};

/// A claim that has its devices, from the cluster or from a pod that was placed earlier.
class AllocatedClaim final : public RuleOf<AllocatedClaim> {
 public:
  AllocatedClaim(const PodIndex& index, const std::string& name, const DeviceClaim& claim,
                 const std::string* given)
      : index_(index), name_(name), claim_(claim), given_(given) {}

  bool admits(NodeId node) const override {
    if (given_ == nullptr) {
      return !claim_.nodes || holds_on(*claim_.nodes, index_.graph(), index_.vertex(node));
    }
    const std::string_view pinned = std::string_view(*given_).substr(0, given_->find('\n'));
    return pinned.empty() || pinned == index_.name(node);
  }
  std::string reason(NodeId /*node*/) const override {
    return "out of reach of the devices of " + name_;
  }
  void take(NodeId /*node*/, Takings& takings) const override {
    if (given_ == nullptr) return;
    takings.emplace_back("devices of " + name_, *given_);
    std::string_view devices = *given_;
    take_until(devices, '\n');
    for (const std::string_view key : split(devices, "\n")) takings.emplace_back(key, "");
  }

 private:
  const PodIndex& index_;
  const std::string& name_;
  const DeviceClaim& claim_;
  const std::string* given_;
};

}  // namespace

void read_device_claims(const Field& spec, Pod& pod) {
  spec["resourceClaims"].for_each_item([&](const Field& item) {
    const Field pattern = item["resourceClaimTemplateName"];
    const Field name = pattern.otherwise(item["resourceClaimName"]);
    if (!name) item->fail("it needs a resourceClaimName or a resourceClaimTemplateName");
    DeviceUse use{fmt::format("{}/{}", pod.name_space, name.text()), static_cast<bool>(pattern)};
    if (use.is_template || std::ranges::count(pod.devices, use.name, &DeviceUse::name) == 0) {
      pod.devices.push_back(std::move(use));
    }
  });
}

void prepare_devices(Scene& scene) {
  if (scene.pod.devices.empty()) return;
  const DeviceObjects& objects = scene.catalog.devices;
  auto open = std::make_unique<OpenClaims>(scene);
  for (const DeviceUse& use : scene.pod.devices) {
    const DeviceClaim* const claim =
        find_named(use.is_template ? objects.templates : objects.claims, use.name);
    if (claim == nullptr) {
      scene.miss(use.is_template ? "ResourceClaimTemplate" : "ResourceClaim", use.name);
      continue;
    }
    const std::string* const given =
        use.is_template ? nullptr : scene.index.taken("devices of " + use.name);
    // A claim gives up its devices when its last pod goes.
    const bool is_freed = !scene.tag.leaves.empty() && claim->users <= 1;
    if (given != nullptr || (claim->is_allocated && !is_freed)) {
      scene.rules.push_back(std::make_unique<AllocatedClaim>(scene.index, use.name, *claim, given));
    } else {
      open->add(use.is_template ? "" : use.name, *claim);
    }
  }
  if (!open->empty()) scene.rules.push_back(std::move(open));
}

}  // namespace rq::kube
