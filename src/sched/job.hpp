// A job in a queue: what it needs, its state and its times.
#pragma once

#include <array>

#include "engine/query.hpp"
#include "ledger/timetable.hpp"
#include "sched/queue_config.hpp"

namespace rq {

/// Needs of one family differ only in their counts, and none fits where a smaller does not.
struct Size {
  /// 0 for a need of which that cannot be said.
  std::uint32_t family = 0;
  std::array<Amount, 8> counts = {};
};

/// Resources over a window, and what they count against quotas, by type.
struct Allotment {
  Booking booking;
  std::vector<Amount> units;
};

/// What a job must have to start, whatever its duration. Like jobs of one queue share one, so that
/// a pass can rule them out together.
struct Need {
  /// On a machine that is a count. On a graph it is known only to queue orders, as what the quorum
  /// takes of the empty machine.
  Amount cores = 0;
  /// On a graph: the request with every range at its least.
  std::shared_ptr<const Query> quorum = {};
  /// The request as it was written, within the queue's nodes.
  std::shared_ptr<const Request> request = {};
  bool has_ranges = false;
  /// A lower bound on the units of some types.
  std::vector<std::pair<TypeId, Amount>> least = {};
  Size size = {};
  /// What takes least of its queue's quotas on the empty machine. The calendar finds it.
  mutable std::optional<Allotment> cheapest = {};
  /// By type, and no more than that: the least that any placement takes.
  mutable std::vector<Amount> least_units = {};

  /// It is of a job that a controller has admitted, and that waits only for room.
  bool is_admitted = false;

  bool may_preempt() const { return !quorum || quorum->request().may_preempt; }
};

/// What the controller of its queue has granted a job. Each controller adds what it must remember.
struct Award {
  virtual ~Award() = default;

  /// The need that the job was submitted with.
  const Need* asked = nullptr;
  /// The kinds of resources that it was given, each once.
  std::vector<std::string> flavors;
  /// It took its queue beyond its own quota.
  bool borrows = false;
  /// On a graph: the request, kept to the nodes of those flavors.
  std::shared_ptr<const Request> request;
};

enum class JobState : std::uint8_t {
  kWaiting,
  /// Evicted, and not yet back in its queue.
  kBackingOff,
  kRunning,
  kCompleted,
  /// Stopped at the end of its estimate.
  kTimedOut,
  /// Evicted with no retry left.
  kFailed,
  kCanceled,
};

/// Numbers from 0. One person in two accounts is two users.
struct Owner {
  std::uint32_t user = 0;
  std::uint32_t account = 0;
};

struct QueuedJob {
  JobId id = 0;
  const Need* need = nullptr;
  Priority priority = 0;
  /// Among jobs of equal priority, lower goes first. Its queue's order gives it.
  double rank = 0;
  /// Its turn among jobs of equal rank, which it keeps when it is evicted.
  std::uint64_t turn = 0;
  std::uint32_t queue = 0;
  std::uint32_t preemptions = 0;
  /// Among its queue's holders, while it is one.
  std::uint32_t holder_index = 0;
  Owner owner = {};
  JobState state = JobState::kWaiting;
  /// It is waiting, and `window` is promised to it.
  bool is_reserved = false;

  Time submit = 0;
  /// How long it holds its resources unless it ends sooner. Policies see only this.
  Time estimate = 0;
  /// How long it would run.
  Time runtime = 0;
  /// Of its hold, or of its last.
  Window window = {-1, -1};
  /// When it will end or did; while it backs off, when that is over.
  Time end = -1;
  /// Orders starts, or reservations, that fall on one instant.
  std::uint64_t stamp = 0;
  /// Dispatcher's count of releases when it last looked for a reservation; 0 for never.
  std::uint64_t planned_at = 0;

  /// While it runs on a graph: the sum of the units that it was given, by which a loss shows.
  Amount extent = 0;
  /// What its hold counts against quotas, by type. Empty if its queue has none.
  std::vector<Amount> units = {};
  /// Of a running job's entries, depth first. Empty while each is at its least.
  std::vector<Amount> counts = {};
  /// A running job's wish for more waits in the queue as a job of its own, with the id negated.
  QueuedJob* growth = nullptr;
  QueuedJob* parent = nullptr;
  /// Null unless a controller has admitted it. The stamp orders admissions.
  std::shared_ptr<const Award> award = {};
  std::uint64_t award_stamp = 0;

  bool is_pending() const { return state < JobState::kRunning; }
  bool has_ended() const { return state > JobState::kRunning; }
  /// The hold that it needs to start then. Growth lasts only as long as its parent.
  Window window_from(Time start, Time duration) const {
    Window needed = Window::from(start, duration);
    if (parent != nullptr) needed.end = std::min(needed.end, parent->window.end);
    return needed;
  }
};

}  // namespace rq
