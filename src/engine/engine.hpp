// One machine with its bookings, which nothing else changes. Every call either does all that it
// says or throws an Error and changes nothing. An engine is for one thread at a time, and shares
// nothing with any other.
#pragma once

#include <functional>

#include "engine/query.hpp"
#include "engine/referee.hpp"
#include "engine/settings.hpp"
#include "graph/paths.hpp"
#include "ledger/ledger.hpp"

namespace rq {

enum class Operation {
  kAllocate,
  kAllocateOrElseReserve,
  kAllocateWithSatisfiability,
  kSatisfiability,
  kWithoutAllocating,
  kWithoutAllocatingFuture,
};

inline bool may_wait(Operation op) {
  return op == Operation::kAllocateOrElseReserve || op == Operation::kWithoutAllocatingFuture;
}

/// In the order of the enumeration.
std::span<const std::string_view> operation_names();
Operation parse_operation(std::string_view name);

struct Answer {
  /// The job's id or, if the operation uses up none, the next one.
  JobId id = 0;
  /// Null if nothing matched. Valid until the engine is next used.
  const Booking* booking = nullptr;
  bool is_booked = false;
  /// It was found not to fit even the empty machine. Not every operation looks.
  bool is_unsatisfiable = false;
  /// Backtracking ran out of steps, so that there may be a placement after all, or an earlier one.
  bool gave_up = false;
  std::uint64_t preorder_visits = 0;
  std::uint64_t postorder_visits = 0;
  /// Of the preorder visits, those that were spared by copying a twin's offer.
  std::uint64_t copied_visits = 0;
  /// The windows that were searched, and not ruled out by a bound.
  std::uint64_t searches = 0;
};

/// All that an engine knows, in terms that hold for any tree of its graph.
struct Snapshot {
  struct Job {
    JobId id;
    Window window;
    std::vector<Claim> claims;
    std::vector<Grant> grants;
    TagPtr tag = {};
  };

  Graph graph;
  Time now = 0;
  JobId last_job_id = 0;
  std::vector<Job> jobs = {};
  /// Of the vertices that have been weighed.
  std::vector<std::pair<VertexId, Amount>> weights = {};
};

class Engine {
 public:
  /// Undoes the bookings and cancels of its lifetime, unless it is committed. Trials nest. During
  /// one, neither the graph nor the clock may change.
  class Trial : public Ledger::Transaction {
   public:
    explicit Trial(Engine& engine) : Transaction(engine.own_ledger()) {}
  };

  explicit Engine(Graph graph, Settings settings = {});
  /// It answers as the one that the snapshot was taken of.
  Engine(Snapshot snapshot, Settings settings);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Whatever takes a query throws if it means nothing on this machine: UnknownType, or units that
  /// do not convert. `vet` sees what was found before anything changes, and may throw too.
  Answer match(Operation operation, const Query& query,
               const std::function<void(const Booking&)>& vet = {});
  /// Throws if the job is not booked.
  void cancel(JobId id);
  /// Moves the clock forward. Returns the jobs that have ended, by their ends.
  std::vector<JobId> advance_to(Time t) { return own_ledger().advance_to(t); }

  /// Searches that book nothing. Each has the contract of the Matcher's function of that name.
  std::optional<Placement> place(const Query& query, std::optional<Window> window,
                                 std::span<const Place> avoid = {});
  bool has_room(const Query& query, Window window);

  std::optional<Booking> place_earliest(const Query& query, Window starts, Time duration);
  bool may_start_before(const Query& query, const Booking& held);
  bool is_usable(const Query& query, const Placement& placement);
  std::optional<Placement> shrink(const Query& smaller, const Placement& placement);
  /// False if it would not fit even with those bookings gone. It may be true all the same.
  bool may_fit_without(const Query& query, Window window, std::span<const Booking* const> bookings);
  /// Whether the last of them ran out of steps.
  bool gave_up() const;
  /// How many windows were searched since the graph was last replaced.
  std::uint64_t searches() const;
  bool is_satisfiable(const Query& query);
  std::shared_ptr<const Shape> shape_of(const Query& query) { return own_shape_of(query); }
  /// Null if the machine has none.
  Referee* referee() { return referee_.get(); }
  bool is_refereed(const Query& query) { return referee_ && referee_->binds(query.request()); }
  /// The request's own, and the referee's.
  Warnings doubts_about(const Query& query);
  /// Drops what searches have taught, for a caller whose requests are seldom asked twice.
  void forget_requests();

  JobId next_job_id() const { return next_job_id_; }
  JobId take_job_id();
  /// Ids go on from this one, skipping any that are in use.
  void continue_ids_after(JobId id);

  /// Books what a search has just found. The id must be free.
  const Booking& hold(JobId id, Booking booking) {
    return own_ledger().book(id, std::move(booking));
  }
  /// Has the effect of cancelling a job and booking it again.
  void hold_again(JobId id) { own_ledger().weigh_again(id); }
  /// As in Ledger, during a trial.
  void restore_weights(std::size_t mark) { own_ledger().restore_weights(mark); }

  /// Whether a divisible pool may be asked for more than it has left.
  enum class Overdraw { kRefused, kAllowed };
  /// Books resources chosen elsewhere under that id, after which ids go on from it. Returns null
  /// if they are not free, and throws if the id is in use.
  const Booking* book(JobId id, std::span<const Claim> claims, Window window,
                      Overdraw overdraw = Overdraw::kRefused, TagPtr tag = {});
  /// Releases what the job holds of these vertices; a job that is left nothing ends.
  void release_part(JobId id, std::span<const Claim> claims);
  /// The same for everything at and below the vertices of these ranks.
  void release_ranks(JobId id, const Idset& ranks);
  Placement placement_of(std::span<const Claim> claims);

  void set_down(VertexId v, bool down);
  void set_property(VertexId v, std::string key, std::string value);
  /// Takes a copy of `graph()` to which vertices and edges were added. Throws if the edges put what
  /// one job holds below what another does.
  void grow(Graph larger);
  /// Removes the vertices and what they contain. Jobs keep the rest of what they hold; those left
  /// with nothing end, and are returned.
  std::vector<JobId> shrink(std::span<const VertexId> vertices);
  /// The same for one node, at the cost of that node: it is closed for good, but stays in the graph
  /// until `purge`. Till then only `match`, `cancel` and `load` answer as if it had gone. It must
  /// be one that `can_retire`: its going must leave every other vertex with the same types of
  /// children.
  std::vector<JobId> retire(VertexId node);
  bool can_retire(VertexId node) const;
  /// Whether the vertex is, or lies in, such a node.
  bool is_retired(VertexId v) const;
  void purge();
  /// As `shrink`, for any other graph. `new_ids` has each vertex's id there, or kNoVertex.
  std::vector<JobId> replace_graph(Graph graph, std::span<const VertexId> new_ids);
  /// The vertices of these ranks. Throws if a rank has none.
  std::vector<VertexId> vertices_of(const Idset& ranks) const;
  Snapshot snapshot() const;
  /// Replaces all that it knows. A job is left out if it conflicts with an earlier one.
  void restore(Snapshot snapshot);

  /// References from here on are good until the graph is replaced.
  const Graph& graph() const;
  const Tree& tree() const;
  const Ledger& ledger() const;
  PathIndex& paths() const;
  /// The dominant one first.
  std::span<const SubsystemId> subsystems() const;
  std::span<const FilterRule> filter_rules() const;
  const Settings& settings() const { return settings_; }
  /// For an engine over this graph or a part of it, whose kinds already say what is divisible.
  Settings inherited_settings() const;
  Time now() const { return ledger().now(); }
  /// Valid until the next call.
  const Listing& listing_of(const Placement& placement);
  /// The use now of the most-used leaf type, from 0 to 1.
  double load() const;

 private:
  friend class Inquiry;
  struct Machine;
  enum class OnConflict { kDropJob, kThrow };

  Ledger& own_ledger();
  Matcher& matcher();
  std::shared_ptr<Shape> own_shape_of(const Query& query);
  Snapshot snapshot_on(Graph graph, std::span<const VertexId> new_ids) const;
  void rebuild(Snapshot snapshot, OnConflict on_conflict);

  std::optional<Placement> place_refereed(const Query& query, std::optional<Window> window,
                                          std::span<const Place> avoid = {});
  std::optional<Booking> search_refereed(const Query& query, Window starts, Time duration);
  /// For a request that the matcher finds satisfiable.
  bool fits_emptied(const Query& query);
  const Booking& booking_of(JobId id) const;
  void keep_only(JobId id, std::span<const Claim> claims);

  Settings settings_;

  std::unique_ptr<Machine> machine_;
  std::unique_ptr<Referee> referee_;
  JobId next_job_id_ = 1;
  /// Ids up to this may be in use although they lie ahead.
  JobId highest_given_id_ = 0;
  Booking unbooked_;
  Listing listing_;
};

}  // namespace rq
