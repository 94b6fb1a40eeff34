// A job as the controller has it.
#pragma once

#include "slurm/answers.hpp"
#include "slurm/control/limits.hpp"
#include "slurm/sbatch.hpp"
#include "slurm/select/demand.hpp"
#include "slurm/select/room.hpp"

namespace rq::slurm {

/// A demand that like jobs share, so that a pass can rule them out together.
struct SharedDemand : Demand {
  std::size_t number = 0;
  /// Why not even the empty partition could hold it, or "".
  std::string misfit = {};
};

/// A job in one of the partitions that it asks for.
struct Bid {
  std::size_t partition;
  std::shared_ptr<const SharedDemand> demand;
  std::shared_ptr<const Standing> standing = {};
  /// What it counts as against limits until it has nodes.
  Tres tres = {};
  /// What holds it for as long as the configuration stays as it is.
  std::optional<Reason> obstacle = {};
  Factors factors = {};
};

/// What does not change once a job is taken, and the tasks of an array share.
struct Ticket {
  JobOptions options;
  std::string user = {};
  std::size_t association = 0;
  std::size_t qos = 0;
  std::optional<std::size_t> reservation = {};
  Time limit = kForever;
  Dependency dependency = {};
  /// By falling tier.
  std::vector<Bid> bids = {};
  /// Without past usage, the factor that its listed priority shows it to have had.
  std::optional<double> fair_share = {};
  /// It was in Slurm's own queue, so that nothing about its submission is in doubt.
  bool was_listed = false;
  /// It is resources that something other than Slurm holds.
  bool is_foreign = false;

  /// False if no waiting will help it.
  bool may_start() const {
    return !options.is_held &&
           std::ranges::any_of(bids, [](const Bid& bid) { return !bid.obstacle; });
  }
  /// With which backfill may start it.
  Time least_limit() const {
    return options.min_limit > 0 ? std::min(options.min_limit, limit) : limit;
  }
};

struct Job {
  enum State : std::uint8_t { kPending, kRunning, kCompleted, kTimedOut, kCancelled, kPreempted };
  /// What the last main pass made of it.
  enum Wait : std::uint8_t { kUntried, kPriority, kResources, kLimit, kNodesAway };

  JobId id;
  std::shared_ptr<const Ticket> ticket;
  /// In the controller's list.
  std::size_t index = 0;
  JobId array = 0;
  Amount task = -1;
  Amount throttle = 0;
  State state = kPending;
  Wait wait = kUntried;
  std::uint32_t preemptions = 0;

  Time submit = 0;
  Time begin = 0;
  Time accrue = kForever;
  /// How long it would run; it is stopped at its limit.
  Time runtime = kForever;
  /// Of its last run. The scheduler sees only `deadline`, which is its limit's end.
  Time start = 0;
  Time deadline = 0;
  Time end = 0;
  std::size_t bid = 0;
  Allocation allocation = {};
  Tres tres = {};

  bool has_ended() const { return state > kRunning; }
};

}  // namespace rq::slurm
