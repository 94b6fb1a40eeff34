// The pods of a running cluster, and their bookings.
#pragma once

#include "live/live_machine.hpp"
#include "live/live_objects.hpp"
#include "live/pod.hpp"
#include "live/shared_values.hpp"

namespace rq::service {

/// A pod as the cluster keeps it. Only the cluster changes its state, node and shape.
struct Pod {
  std::string_view uid;
  std::string name;
  /// Its gang, or "".
  std::string gang;
  /// Set in the states from kNominated to kBound.
  std::string node;
  std::shared_ptr<const PodShape> shape;
  TagPtr tag;
  /// 0 if it has no node, or one that is unknown.
  JobId job = 0;
  /// As in PodReport.
  std::int64_t created = 0;
  std::int32_t gang_size = 0;
  /// The last list that had it. 0 if the scheduler alone has spoken of it.
  std::uint32_t list = 0;
  PodState state = PodState::kGone;
  bool is_present = false;
  /// It waits for something to make the scheduler try it again.
  bool is_refused = false;
  /// The scheduler has offered it nodes after evicting others for it.
  bool was_nominated = false;
  /// When we last let the scheduler evict for it.
  std::optional<Clock::time_point> evicted_at;
  std::multimap<std::string_view, Pod*>::iterator in_group;

  /// A pod in no gang is placed as a gang of one.
  std::string_view group() const { return gang.empty() ? uid : gang; }
  bool is_watched() const { return list != 0; }
  bool is_planned() const { return state == PodState::kHeld || state == PodState::kSteered; }
  bool is_unbound() const { return state < PodState::kBound; }
  bool is_running() const { return state == PodState::kBound && is_present; }
  bool has_begun() const { return is_running() || state == PodState::kSteered; }
  const kube::Pod& facts() const { return *kube::pod_tag(tag).pod; }
  bool is_older_than(const Pod* other) const {
    return std::tie(created, name) < std::tie(other->created, other->name);
  }
  /// Text that sorts in that order.
  std::string seniority() const;
};

/// A gang's priority is that of its least member.
std::int64_t lowest_priority_of(std::span<Pod* const> pods);

/// Nodes, pods, and one booking for each pod that has a node. Nothing is kept for a gang as such.
class Cluster {
 public:
  Cluster(MachineRecipe recipe, Log& log)
      : machine_(std::move(recipe), log), objects_(*machine_.recipe().catalog) {}

  LiveMachine& machine() { return machine_; }
  LiveObjects& objects() { return objects_; }
  /// No kube-scheduler checks our plans, or carries them out.
  bool decides_alone() const { return !machine_.recipe().scheduler_name.empty(); }
  /// Takes in what has changed among the nodes. Throws if they make no machine.
  void catch_up();
  /// Catches up first.
  Site& site();
  /// Rises whenever there may be room that there was not.
  std::uint64_t room_version() const { return room_version_; }
  void note_room() { ++room_version_; }
  /// Rises whenever a pod is booked.
  std::uint64_t booking_version() const { return booking_version_; }
  /// Rises whenever room may have been taken other than by a plan of ours.
  std::uint64_t intrusion_version() const { return intrusion_version_; }

  /// Null if it is unknown.
  Pod* find(const std::string& uid);
  /// A plan for the pod stands until it is bound or changes.
  Pod& update(PodReport report, bool is_watched);
  void remove(Pod& pod);
  /// `node` is "" for kWaiting.
  void move(Pod& pod, PodState state, const std::string& node);

  void begin_list() { ++list_; }
  /// The watched pods that were not updated since then.
  std::vector<Pod*> unlisted();

  /// The first to be seen is first.
  std::vector<Pod*> members_of(std::string_view group) const;
  /// Whether any pod with a node has a lower priority.
  bool has_pods_below(std::int64_t priority) const {
    return !by_priority_.empty() && by_priority_.begin()->first < priority;
  }
  /// Those of them that are only held, and those that are steered or bound.
  std::vector<Pod*> held_below(std::int64_t priority) const;
  std::vector<Pod*> running_below(std::int64_t priority);
  const std::unordered_map<std::string, Pod>& pods() const { return pods_; }
  std::size_t count(PodState state) const { return counts_[static_cast<int>(state)]; }

 private:
  std::shared_ptr<const PodShape> share(PodShape shape);
  TagPtr share(kube::Pod facts);
  void release(Pod& pod);

  /// These two come before the pods and the bookings, which they must outlive.
  SharedValues<PodShape> shapes_;
  SharedValues<kube::PodTag> tags_;
  LiveMachine machine_;
  LiveObjects objects_;
  std::uint64_t room_version_ = 1;
  std::uint64_t booking_version_ = 1;
  std::uint64_t intrusion_version_ = 1;
  std::uint32_t list_ = 1;
  std::unordered_map<std::string, Pod> pods_;
  std::multimap<std::string_view, Pod*> groups_;
  std::set<Pod*> held_;
  /// How many pods with a node have each.
  std::map<std::int64_t, std::size_t> by_priority_;
  std::array<std::size_t, static_cast<int>(PodState::kGone)> counts_{};
};

}  // namespace rq::service
