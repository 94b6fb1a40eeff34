// Where the threads that watch a cluster meet those that write to it and answer about it.
#pragma once

#include "live/gangs.hpp"

namespace rq::service {

/// A role need not allow those after the pods.
enum class Resource { kNodes, kPods, kNamespaces, kBudgets };

inline constexpr std::array kResources = {Resource::kNodes, Resource::kPods, Resource::kNamespaces,
                                          Resource::kBudgets};

/// Of its list.
std::string_view path_of(Resource resource);
/// "nodes"
std::string_view name_of(Resource resource);

/// Our copy of a cluster, as its watches keep it up. Any thread may call.
class Mirror {
 public:
  /// Throws if the recipe cannot serve to place pods.
  Mirror(MachineRecipe recipe, Clock::duration booking_timeout, Log& log);

  /// What is not updated between these two has gone.
  void begin_list(Resource resource);
  void end_list(Resource resource);
  /// An object that has a name but cannot be read is logged and passed over.
  void update(Resource resource, const kube::Field& object);
  void remove(Resource resource, const kube::Field& object);
  /// Whether the list is complete and the watch is open.
  void set_synced(Resource resource, bool is_synced);
  /// Forgets all pods and what was planned for them, since another replica may have led.
  void begin_term();

  /// As a Placer has them. Nothing is begun while the copy may be out of date.
  void review(Clock::time_point now);
  bool has_work();
  std::optional<Write> next_write(Clock::time_point now);
  bool is_wanted(const Write& write);
  void finish(const Write& write, const ApiReply& reply, Clock::time_point now);
  void wind_down();
  /// `wake` is called when a change has given the placer work. It may be null.
  void on_work(std::function<void()> wake);

  /// The rest are for the holder of this.
  std::mutex& mutex() { return mutex_; }
  bool is_ready();
  /// Takes in what has changed, and throws an HttpError unless it is then ready.
  void make_ready();
  Cluster& cluster() { return cluster_; }
  const Placer& placer() const { return *placer_; }
  /// Throws an HttpError if we are the scheduler, and not its extender.
  Gangs& gangs();
  /// How many have ended, by kind and status.
  const std::map<std::pair<Write::Kind, int>, std::uint64_t>& writes() const { return writes_; }

 private:
  bool is_synced() const { return is_synced_[0] && is_synced_[1]; }
  void make_placer();
  void update_pod(const kube::Field& object);
  void announce_work();

  Log& log_;
  Clock::duration booking_timeout_;
  std::mutex mutex_;
  Cluster cluster_;
  std::unique_ptr<Placer> placer_;
  std::function<void()> wake_;
  /// Since the placer was last asked for a write.
  bool has_woken_ = false;
  std::array<bool, kResources.size()> is_synced_{};
  bool has_resumed_ = false;
  std::map<std::pair<Write::Kind, int>, std::uint64_t> writes_;
};

}  // namespace rq::service
