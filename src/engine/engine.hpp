#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/query.hpp"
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
};

/// One machine with its jobs: the front door of the library. Every call either does all that it
/// says or throws an Error and changes nothing. An engine is for one thread at a time, and shares
/// nothing with any other.
class Engine {
 public:
  explicit Engine(Graph graph, Settings settings = {});
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Throws if the request means nothing on this machine: UnknownType, or units that do not
  /// convert. `vet` sees what was found before anything changes, and may throw too.
  Answer match(Operation operation, const Query& query,
               const std::function<void(const Booking&)>& vet = {});
  /// Throws if the job is not booked.
  void cancel(JobId id);

  /// The searches behind `match`, for callers that book through `ledger()` themselves.
  std::optional<Placement> place(const Query& query, Window window);
  std::optional<Booking> place_earliest(const Query& query, Time duration);
  bool is_satisfiable(const Query& query);
  JobId next_job_id() const { return next_job_id_; }
  JobId take_job_id();
  /// Ids go on from this one, skipping any that are in use.
  void continue_ids_after(JobId id);

  /// Whether a divisible pool may be asked for more than it has left.
  enum class Overdraw { kRefused, kAllowed };
  /// Books resources chosen elsewhere under that id, after which ids go on from it. Returns null
  /// if they are not free, and throws if the id is in use.
  const Booking* book(JobId id, std::span<const Claim> claims, Window window,
                      Overdraw overdraw = Overdraw::kRefused);
  /// Releases what the job holds of these vertices; a job that is left nothing ends.
  void release_part(JobId id, std::span<const Claim> claims);
  /// The same for everything at and below the vertices of these ranks.
  void release_ranks(JobId id, const Idset& ranks);
  Placement placement_of(std::span<const Claim> claims);

  void set_down(VertexId v, bool down);
  void set_property(VertexId v, std::string key, std::string value);
  /// Takes a copy of `graph()` to which vertices and edges were added. Not inside a transaction.
  void grow(Graph larger);
  /// Removes the vertices and what they contain. Jobs keep the rest of
  /// what they hold; those left with nothing end, and are returned. Not inside a transaction.
  std::vector<JobId> shrink(std::span<const VertexId> vertices);
  /// The vertices of these ranks. Throws if a rank has none.
  std::vector<VertexId> vertices_of(const Idset& ranks) const;

  /// References from here on are good until the graph grows or shrinks.
  const Graph& graph() const;
  const Tree& tree() const;
  const Ledger& ledger() const;
  Ledger& ledger();
  PathIndex& paths();
  Matcher& matcher();
  std::shared_ptr<Shape> shape_of(const Query& query);
  /// The dominant one first.
  std::span<const SubsystemId> subsystems() const { return subsystems_; }
  std::span<const FilterRule> filter_rules() const { return filter_rules_; }
  const Settings& settings() const { return settings_; }
  /// For an engine over this graph or a part of it, whose kinds already say what is divisible.
  Settings inherited_settings() const;
  Time now() const { return ledger().now(); }

  /// Valid until the next call.
  const Listing& listing_of(const Placement& placement);
  /// The use now of the most-used leaf type, from 0 to 1.
  double load() const;
  /// Those about requests that have been seen since the last call.
  Warnings take_warnings();

 private:
  struct Machine;

  const Booking& booking_of(JobId id) const;
  void keep_only(JobId id, std::span<const Claim> claims);
  std::vector<JobId> move_to(Graph graph, std::span<const VertexId> new_ids);

  Settings settings_;
  std::vector<SubsystemId> subsystems_;
  std::vector<FilterRule> filter_rules_;
  std::unique_ptr<Machine> machine_;
  JobId next_job_id_ = 1;
  /// Ids up to this may be in use although they lie ahead.
  JobId highest_given_id_ = 0;
  Booking unbooked_;
  Listing listing_;
  Warnings warnings_;
};

}  // namespace rq
