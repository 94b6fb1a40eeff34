#include "kube/referee.hpp"

#include <algorithm>

namespace rq::kube {
namespace {

/// None for a jobspec.
std::span<const Entry> pod_sets_of(const Request& request) {
  if (request.resources.empty()) return {};
  const std::vector<Entry>& slots = slots_among(request.resources);
  if (slots.empty() || !slots.front().tag) return {};
  return slots;
}

template <class Visit>
void for_each_tag(const Placement& placement, Visit visit) {
  if (placement.tag) visit(pod_tag(placement.tag));
  for_each_grant(placement.grants, [&](const Grant& grant) {
    if (grant.tag) visit(pod_tag(grant.tag));
  });
}

/// What a scene's rules said of each node at one moment.
class FrozenFilter final : public NodeFilter {
 public:
  struct Verdicts {
    std::vector<std::string> reasons = {""};
    /// By vertex up to the last node that is refused, an index into those.
    std::vector<std::uint16_t> of_node = {};
  };

  explicit FrozenFilter(Verdicts verdicts)
      : NodeFilter(key_of(verdicts)), verdicts_(std::move(verdicts)) {}

  static FilterPtr of(const Scene& scene) {
    if (scene.rules.empty()) return nullptr;
    Verdicts verdicts;
    std::vector<std::string>& reasons = verdicts.reasons;
    for (NodeId node = 0; node < scene.index.size(); ++node) {
      const Rule* const rule = scene.refuser_of(node);
      if (rule == nullptr) continue;
      std::string reason = rule->reason(node);
      const std::size_t known = std::ranges::find(reasons, reason) - reasons.begin();
      if (known == reasons.size()) reasons.push_back(std::move(reason));
      verdicts.of_node.resize(scene.index.vertex(node));
      verdicts.of_node.push_back(known);
    }
    return std::make_shared<FrozenFilter>(std::move(verdicts));
  }

  bool admits(const Graph&, VertexId node) const override {
    return node >= verdicts_.of_node.size() || verdicts_.of_node[node] == 0;
  }
  std::string reason(const Graph&, VertexId node) const override {
    return verdicts_.reasons[verdicts_.of_node[node]];
  }
  bool depends_on(std::string_view) const override { return true; }

 private:
  static std::string key_of(const Verdicts& verdicts) {
    std::string key = "frozen";
    for (const std::string& reason : verdicts.reasons) append_to_key(key, reason);
    for (const std::uint16_t reason : verdicts.of_node) append_number(key += ' ', reason);
    return key;
  }

  Verdicts verdicts_;
};

/// Takes the pods that do not run in a window out of the index, for as long as it lives.
class OnlyWithin {
 public:
  OnlyWithin(Window window, const Ledger& ledger, PodIndex& index)
      : ledger_(ledger), index_(index) {
    if (window.start == ledger.now() && !ledger.has_reservations()) return;
    for (const JobId id : index.timed_jobs()) {
      if (!ledger.find(id)->window.overlaps(window)) hidden_.push_back(id);
    }
    for (const JobId id : hidden_) index.change(id, *ledger.find(id), -1);
  }
  ~OnlyWithin() {
    for (const JobId id : hidden_) index_.change(id, *ledger_.find(id), 1);
  }
  OnlyWithin(const OnlyWithin&) = delete;
  OnlyWithin& operator=(const OnlyWithin&) = delete;

 private:
  const Ledger& ledger_;
  PodIndex& index_;
  std::vector<JobId> hidden_;
};

/// Whether the other pod may keep this one from nodes besides its own.
bool reaches_beyond_its_node(const Pod& other, const PodTag& tag) {
  const Pod& pod = *tag.pod;
  const auto repels = [&](const Pod& a, const Pod& b) {
    return std::ranges::any_of(a.anti_affinity,
                               [&](auto& t) { return selects(t, b, *tag.catalog); });
  };
  if (repels(pod, other) || repels(other, pod)) return true;
  if (other.name_space != pod.name_space) return false;
  return tag.catalog->quotas.contains(pod.name_space) ||
         (!pod.volumes.empty() && !other.volumes.empty()) ||
         std::ranges::any_of(pod.spread, [&](auto& s) { return s.pods.matches(other.labels); });
}

void tag_grants(std::vector<Grant>& grants, std::span<const Entry> sets) {
  for (Grant& grant : grants) {
    const auto set = std::ranges::lower_bound(sets, grant.entry, {}, &Entry::number);
    if (set == sets.end() || set->number != grant.entry) {
      tag_grants(grant.with, sets);
    } else if (!grant.tag) {
      grant.tag = set->tag;
    }
  }
}

}  // namespace

PodReferee::PodReferee(Engine& engine) : engine_(engine) {
  for (const auto& booked : engine.ledger().bookings()) count(booked.second, 1);
}

PodReferee& PodReferee::of(Engine& engine) {
  auto* const referee = dynamic_cast<PodReferee*>(engine.referee());
  if (referee == nullptr) throw Error("this needs Kubernetes nodes; load them with -L");
  return *referee;
}

void PodReferee::count(const Booking& booking, int sign) {
  for_each_tag(booking.placement, [&](const PodTag& tag) {
    if (!tag.pod->anti_affinity.empty()) repelling_ += sign;
  });
  if (!is_daemon(booking.placement.tag)) return;
  permanent_ += sign;
  emptied_.reset();
}

void PodReferee::notice(JobId id, const Booking& booking, int sign) {
  count(booking, sign);
  if (index_) index_->change(id, booking, sign);
}

void PodReferee::forget() {
  index_.reset();
  emptied_.reset();
}

bool PodReferee::binds(const Request& request) {
  return std::ranges::any_of(pod_sets_of(request), [&](const Entry& set) {
    const PodTag& tag = pod_tag(set.tag);
    return has_rules(tag) || tag.own_quorum || (repelling_ > 0 && is_repelled(tag, index()));
  });
}

std::unique_ptr<Scene> PodReferee::scene_of(const Entry& slot) {
  auto scene = std::make_unique<Scene>(Scene{
      pod_tag(slot.tag), index(), actual_ ? &actual_->index() : nullptr, slot.count.max() > 1});
  prepare_rules(*scene);
  return scene;
}

Referee::Ruling PodReferee::place(const Request& request, Window window,
                                  std::span<const Place> avoid) {
  index().trim();
  const OnlyWithin only(window, engine_.ledger(), index());
  if (request.resources.front().number != 0) return place_pod_by_pod(*this, request, window, avoid);
  return place_pod_by_pod(*this, itemized(request), window, avoid);
}

void PodReferee::tag(const Request& request, Placement& placement) const {
  const std::span<const Entry> sets = pod_sets_of(request);
  if (sets.empty()) return;
  if (placement.grants.empty()) {
    placement.tag = sets.front().tag;
  } else if (!placement.grants.begin()->tag) {
    std::vector<Grant> grants = placement.grants.copy();
    tag_grants(grants, sets);
    placement.grants = std::move(grants);
  }
}

Engine* PodReferee::emptied(const Request& request) {
  if (actual_ != nullptr || (permanent_ == 0 && !binds(request))) return nullptr;
  if (emptied_) return emptied_.get();
  Snapshot snapshot{engine_.graph()};
  for (const VertexId v : engine_.graph().down_vertices()) snapshot.graph.set_down(v, false);
  for (const auto& [id, booking] : engine_.ledger().bookings()) {
    if (!is_daemon(booking.placement.tag)) continue;
    snapshot.jobs.push_back({id,
                             Window::from(0, 0),
                             claims_of(engine_.tree(), booking.placement),
                             {},
                             booking.placement.tag});
  }
  emptied_ = std::make_unique<Engine>(std::move(snapshot), engine_.inherited_settings());
  of(*emptied_).actual_ = this;
  return emptied_.get();
}

Request PodReferee::frozen(const Request& request) {
  const OnlyWithin only(Window::from(engine_.now(), request.duration), engine_.ledger(), index());
  Request plain = request;
  for (Entry& slot : slots_among(plain.resources)) {
    const FilterPtr now = FrozenFilter::of(*scene_of(slot));
    slot.constraint = both(slot.constraint, now);
    slot.tag = nullptr;
  }
  return plain;
}

Referee::Stance PodReferee::stance(const Request& request, const Booking& job) {
  if (is_daemon(job.placement.tag)) return Stance::kMustStay;
  Stance stance = Stance::kNeutral;
  for (const Entry& set : pod_sets_of(request)) {
    const PodTag& own = pod_tag(set.tag);
    for_each_tag(job.placement, [&](const PodTag& other) {
      const auto wants = [&](const AffinityTerm& t) {
        return selects(t, *other.pod, *own.catalog);
      };
      if (!own.pod->affinity.empty() && std::ranges::all_of(own.pod->affinity, wants)) {
        stance = Stance::kMustStay;
      } else if (stance == Stance::kNeutral && reaches_beyond_its_node(*other.pod, own)) {
        stance = Stance::kRepels;
      }
    });
  }
  return stance;
}

void PodReferee::add_doubts(const Request& request, Warnings& doubts) {
  for (const Entry& set : pod_sets_of(request)) {
    const std::unique_ptr<Scene> scene = scene_of(set);
    for (std::string& doubt : scene->doubts) {
      if (std::ranges::count(doubts, doubt) == 0) doubts.push_back(std::move(doubt));
    }
  }
}

Request one_pod_of(const Request& request, const Entry& slot) {
  Request one{request.source, {slot}, request.duration, request.constraint};
  one.resources.front().count = Count(1);
  one.resources.front().is_optional = false;
  return one;
}

JobId spare_job_id(const Engine& engine) {
  JobId id = std::numeric_limits<JobId>::min() / 2 + std::ssize(engine.ledger().bookings());
  // Long steps, since the ids that are in use are mostly consecutive.
  while (engine.ledger().find(id) != nullptr) id += (JobId{1} << 32) + 1;
  return id;
}

}  // namespace rq::kube
