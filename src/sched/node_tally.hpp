// Which cores of each node are held, as one word for each job on each node. It tells
// by counting that too few nodes have room, also with some jobs gone, where a search would walk the
// machine. It need not know every hold: one that it lacks only makes it more hopeful.
#pragma once

#include <set>
#include <unordered_map>

#include "ledger/ledger.hpp"
#include "match/plan/shape.hpp"

namespace rq {

class NodeTally {
 public:
  /// It begins with the ledger's bookings, whose tree must outlive it.
  explicit NodeTally(const Ledger& ledger);

  void add(JobId id, const Booking& booking, Time now);
  /// It may be one that was never added.
  void remove(JobId id);
  /// False only if the shape has no room in the window, even without those jobs. The window begins
  /// now.
  bool may_fit(const Shape& shape, Window window, std::span<const JobId> gone = {});

 private:
  struct Cores {
    std::uint32_t node = kNone;
    Mask mask = 0;
    /// Where the lowest of them stands among its node's.
    unsigned offset = 0;
  };
  struct Hold {
    Mask cores;
    Window window;
    std::uint32_t job;
    /// It was no reservation when it was added.
    bool runs;
  };
  struct Node {
    Mask cores = 0;
    std::vector<Hold> holds = {};
  };
  struct Job {
    std::uint32_t number;
    Time end;
    std::vector<std::uint32_t> nodes = {};
  };

  Amount free_on(const Node& node, Window window) const;
  void recount(std::uint32_t node);

  const Tree& tree_;
  /// False for a machine whose nodes do not each have up to 64 plain cores.
  bool suits_ = true;
  /// By word.
  std::vector<Cores> cores_;
  std::vector<Node> nodes_;
  /// By node: the cores that no running job holds.
  std::vector<std::uint8_t> free_;
  std::unordered_map<JobId, Job> jobs_;
  /// Of the running jobs. One may have ended, and not have been removed yet.
  std::set<std::pair<Time, JobId>> ends_;
  /// By a job's number, of which the spare ones are used again.
  std::vector<std::uint8_t> is_gone_;
  std::vector<std::uint32_t> spare_numbers_;
  /// `free_`, but all on the nodes of those that are gone.
  std::vector<std::uint8_t> most_;
};

}  // namespace rq
