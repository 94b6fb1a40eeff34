// Which cores of each node are held, as one word for each job on each node. It tells by counting
// that too few nodes have room, also with some jobs gone, where a search would walk the machine. It
// need not know every hold: one that it lacks only makes it more hopeful.
#pragma once

#include <map>
#include <unordered_map>

#include "ledger/ledger.hpp"
#include "match/plan/shape.hpp"

namespace rq {

class NodeTally {
 public:
  /// It begins with the ledger's bookings, whose tree must outlive it.
  explicit NodeTally(const Ledger& ledger);

  void add(JobId id, const Booking& booking);
  /// It may be one that was never added.
  void remove(JobId id);
  /// False only if the shape has no room in the window, even without those jobs. The window begins
  /// now.
  bool may_fit(const Shape& shape, Window window, std::span<const JobId> gone = {});
  /// Whether only cores matter to it, so that a costlier bound would seldom know better.
  bool sees_all_of(const Shape& shape) const;
  /// False only if a job of that shape has no earlier start than that of its reservation.
  bool may_start_before(const Shape& shape, JobId id, Window reserved, Time now);
  /// How many blocks of nodes `may_fit` has counted through.
  std::uint64_t blocks_counted() const { return blocks_counted_; }

 private:
  /// Times fit in 32 bits, and are then compared several at once.
  using ShortTime = std::uint32_t;

  struct Cores {
    std::uint32_t node = kNone;
    Mask mask = 0;
    /// Where the lowest of them stands among its node's.
    unsigned offset = 0;
  };
  struct Hold {
    Mask cores;
    ShortTime start;
    ShortTime end;
    std::uint32_t job;
  };
  struct Node {
    Mask cores = 0;
    /// By start.
    std::vector<Hold> holds = {};
  };
  struct Job {
    std::uint32_t number;
    Time end;
    std::vector<std::uint32_t> nodes = {};
  };
  /// So many nodes, each with so many cores. No cores for a shape that the tally cannot judge.
  struct Wanted {
    Amount nodes = 0;
    Amount cores = 0;
  };

  Wanted wanted_by(const Shape& shape) const;
  const Job& add_holds(JobId id, const Booking& booking);
  void remove_ended(Time now);
  std::size_t blocks() const;
  void recount(std::uint32_t node);
  /// How many more nodes it needs than have room from now to `end`; 0 or less if none.
  Amount lack_of(Wanted wanted, ShortTime end);
  /// The end of the longest window from `start` in which the node has so many cores, leaving out
  /// the jobs that are gone. It is no later than `start` if there is none.
  ShortTime free_until(std::uint32_t node, Amount cores, Time start) const;

  const Tree& tree_;
  /// By word.
  std::vector<Cores> cores_;
  std::vector<Node> nodes_;
  /// By a count of cores less one, and by node: `free_until` from now, with every job there. Empty
  /// for a machine whose nodes do not each have up to 64 plain cores.
  std::vector<std::vector<ShortTime>> free_until_;
  /// By a block of nodes, and then by row: a time that none of those exceeds. Counting lowers it.
  std::vector<ShortTime> ceilings_;
  std::uint64_t blocks_counted_ = 0;
  std::unordered_map<JobId, Job> jobs_;
  /// One may have ended, and not have been removed yet.
  std::map<std::pair<Time, JobId>, const Job*> by_end_;
  /// By a job's number, of which the spare ones are used again.
  std::vector<std::uint8_t> is_gone_;
  std::vector<std::uint32_t> spare_numbers_;
  /// A row of `free_until_` that a question has changed.
  std::vector<ShortTime> supposed_;
};

}  // namespace rq
