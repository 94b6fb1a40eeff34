// Where the threads that watch a cluster meet those that answer about it.
#pragma once

#include "live/gangs.hpp"

namespace rq::service {

enum class Resource { kNodes, kPods };

inline std::string_view name_of(Resource resource) {
  return resource == Resource::kNodes ? "nodes" : "pods";
}

/// Our copy of a cluster, as its watches keep it up. Any thread may call.
class Mirror {
 public:
  /// Throws if the recipe cannot serve to place pods.
  Mirror(MachineRecipe recipe, Clock::duration patience, Log& log);

  /// What is not updated between these two has gone.
  void begin_list(Resource resource);
  void end_list(Resource resource);
  /// An object that has a name but cannot be read is logged and passed over.
  void update(Resource resource, const kube::Field& object);
  void remove(Resource resource, const kube::Field& object);
  /// Whether the list is complete and the watch is open.
  void set_synced(Resource resource, bool is_synced);

  /// As Gangs has them. Nothing is done while the copy may be out of date.
  void review(Clock::time_point now);
  std::optional<Gangs::Retry> take_retry();
  void put_back(const Gangs::Retry& retry);

  /// The rest are for the holder of this.
  std::mutex& mutex() { return mutex_; }
  bool is_ready();
  /// Takes in what has changed, and throws an HttpError unless it is then ready.
  void make_ready();
  Cluster& cluster() { return cluster_; }
  Gangs& gangs() { return gangs_; }

 private:
  bool is_synced() const { return is_synced_[0] && is_synced_[1]; }

  Log& log_;
  std::mutex mutex_;
  Cluster cluster_;
  Gangs gangs_;
  std::array<bool, 2> is_synced_{};
  bool has_resumed_ = false;
};

}  // namespace rq::service
