// Whether and when a request fits, and why not now, in a user's words.
#pragma once

#include "engine/engine.hpp"

namespace rq {

struct Explanation {
  enum class Verdict {
    kNow,
    /// From `start`.
    kLater,
    /// It fits the empty machine, but at no time with what is down or booked to the horizon.
    kBlocked,
    kNever,
    /// Backtracking gave up, or there are `doubts`.
    kUnknown,
  };
  /// The level that fails.
  struct Level {
    /// A type, or "slot"; "" if no single entry is to blame.
    std::string type;
    std::string unit;
    /// A type or a vertex's path; "" for the whole machine.
    std::string scope;
    Amount needed = 0;
    Amount most = 0;
  };
  struct Cause {
    Amount nodes;
    /// "lack a free gpu"
    std::string text;
    /// For tasks: the resources that those nodes have too little of, or "", and whether
    /// they have none even when they are empty.
    std::string lacking = {};
    bool is_absent = false;
  };

  /// The slots of one entry that lie on one node each.
  struct TaskSet {
    std::string name;
    /// The quorum, and all that there are.
    Amount least;
    Amount most;
    /// "2 cpu and 8Gi memory"; "" for none.
    std::string requests;
    /// How many would fit without the other sets; in the best zone, say, if they must share one.
    Amount room = 0;
    Amount fitting_nodes = 0;
    std::vector<Cause> causes = {};
    /// Counting stopped at `room`.
    bool may_have_more_room = false;
  };

  Verdict verdict = Verdict::kNow;
  Time start = 0;
  /// Cancelling all of these makes it fit now. By rising id.
  std::vector<JobId> in_the_way;
  std::optional<Level> level;
  /// "needs 5 cores on one socket; the most is 4"; "" if it fits now.
  std::string reason;
  /// All nodes and those that could take their part, on the empty machine if it never fits.
  Amount nodes = 0;
  Amount fitting_nodes = 0;
  /// Why the others could not, the commonest cause first.
  std::vector<Cause> causes;
  /// For a request of nothing else, if the machine has a word for them. The nodes above are then
  /// those of the hardest set to place.
  std::vector<TaskSet> task_sets;
  /// The rules that could not be judged.
  Warnings doubts;
};

/// Leaves the jobs, the weights and the job ids as they were. A type that the machine lacks is an
/// answer here, and not a fault.
Explanation explain(Engine& engine, const Query& query);

/// One line on why a request that does not fit now does not. Cheaper than `explain`.
std::string reason_for_refusal(Engine& engine, const Query& query);

/// For a request of tasks, just the sets and the nodes of an explanation, on the machine as it is.
/// Its reason is that to give if the request does not fit.
Explanation survey(Engine& engine, const Query& query);

/// The nodes that could take their part of the request now, in graph order. None if the request
/// does not fit now as a whole.
std::vector<VertexId> candidates(Engine& engine, const Query& query);

}  // namespace rq
