// The workloads that wait for a ClusterQueue. Those of one need and priority fare alike, so that
// when the first fails they are set aside together until the queue is woken.
#pragma once

#include "kube/kueue/flavors.hpp"

namespace rq::kube::kueue {

/// Workloads that are alike, and what the scheduler last made of the first.
struct Batch {
  const Menu* menu = nullptr;
  std::set<QueuedJob*, GoesBefore> jobs = {};
  /// It is set aside if this is its queue's count of wakings.
  std::uint64_t set_aside_at = 0;

  /// While its queue has that many changes behind it, it fails until one of these is available.
  std::vector<Use> awaited = {};
  std::uint64_t awaited_at = 0;

  QueuedJob* nominee = nullptr;
  Assignment assignment = {};
  Victims victims = {};
  /// After a failure the search goes on from these options, so many times so far in that run.
  std::vector<std::size_t> resume = {};
  std::size_t retries = 0;
  std::uint64_t run = 0;
};

class Pending {
 public:
  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;

  /// Its batch is no longer set aside.
  Batch& insert(QueuedJob& job, const Menu& menu) {
    Batch& batch = batches_[{job.need, job.priority}];
    unlist(batch);
    batch.menu = &menu;
    batch.jobs.insert(&job);
    batch.set_aside_at = 0;
    list(batch);
    return batch;
  }

  void erase(QueuedJob& job) {
    Batch& batch = batches_.at({job.need, job.priority});
    unlist(batch);
    batch.jobs.erase(&job);
    list(batch);
  }

  bool empty() const { return order_.empty(); }
  /// Both are null if there is none.
  Batch* first() const { return empty() ? nullptr : *order_.begin(); }
  Batch* first_awake() {
    while (awake_ != order_.end() && (*awake_)->set_aside_at == wakings_) ++awake_;
    return awake_ == order_.end() ? nullptr : *awake_;
  }

  void set_aside(Batch& batch) const { batch.set_aside_at = wakings_; }
  void wake() {
    ++wakings_;
    awake_ = order_.begin();
  }

 private:
  struct ByFirstJob {
    bool operator()(const Batch* a, const Batch* b) const {
      return GoesBefore()(*a->jobs.begin(), *b->jobs.begin());
    }
  };
  using Order = std::set<Batch*, ByFirstJob>;

  void unlist(Batch& batch) {
    if (batch.jobs.empty()) return;
    const auto at = order_.find(&batch);
    if (at == awake_) ++awake_;
    order_.erase(at);
  }

  void list(Batch& batch) {
    if (batch.jobs.empty()) return;
    const auto at = order_.insert(&batch).first;
    if (awake_ == order_.end() || ByFirstJob()(&batch, *awake_)) awake_ = at;
  }

  std::map<std::pair<const Need*, Priority>, Batch> batches_;
  /// Those that have jobs. All before `awake_` are set aside.
  Order order_;
  Order::iterator awake_ = order_.end();
  std::uint64_t wakings_ = 1;
};

}  // namespace rq::kube::kueue
