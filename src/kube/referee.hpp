// Applies the rules of kube/filter to the pods of an engine, whose bookings it follows.
#pragma once

#include "kube/filter/rule.hpp"

namespace rq::kube {

class PodReferee final : public Referee {
 public:
  explicit PodReferee(Engine& engine);
  static std::unique_ptr<Referee> make(Engine& engine) {
    return std::make_unique<PodReferee>(engine);
  }
  /// Throws if the engine's machine is no cluster.
  static PodReferee& of(Engine& engine);

  void notice(JobId id, const Booking& booking, int sign) override;
  bool binds(const Request& request) override;
  Ruling place(const Request& request, Window window, std::span<const Place> avoid) override;
  void tag(const Request& request, Placement& placement) const override;
  Engine* emptied(const Request& request) override;
  Request frozen(const Request& request) override;
  Stance stance(const Request& request, const Booking& job) override;
  void add_doubts(const Request& request, Warnings& doubts) override;
  void forget() override;

  Engine& engine() { return engine_; }
  bool has_daemons() const { return permanent_ > 0; }
  /// It is made on first use, so that a cluster without such rules does not pay for it.
  PodIndex& index() { return index_ ? *index_ : index_.emplace(engine_); }
  /// With its rules prepared.
  std::unique_ptr<Scene> scene_of(const Entry& slot);

 private:
  /// Tells of one booking what is known without the index.
  void count(const Booking& booking, int sign);

  Engine& engine_;
  std::optional<PodIndex> index_;
  /// Pods with anti-affinity, and pods that always come back.
  Amount repelling_ = 0;
  Amount permanent_ = 0;
  std::unique_ptr<Engine> emptied_;
  /// If `engine_` is an emptied one: the referee of the cluster as it is.
  PodReferee* actual_ = nullptr;
};

/// Places a request's pods one by one, each in the light of those before it.
Referee::Ruling place_pod_by_pod(PodReferee& referee, const Request& request, Window window,
                                 std::span<const Place> avoid);

/// The request for a single pod of one of its sets, anywhere.
Request one_pod_of(const Request& request, const Entry& slot);

/// Whether that node has the resources for such a request, and passes its filters. It is for
/// whoever asks about one node, where a search would look at many.
bool has_room(const Engine& engine, const Request& one, VertexId node, Window window);

/// For what is booked only within a trial. They are below any job's id.
JobId spare_job_id(const Engine& engine);

}  // namespace rq::kube
