#include "engine/engine.hpp"

#include <fmt/core.h>

#include "base/sorting.hpp"
#include "base/spelling.hpp"
#include "engine/machine.hpp"
#include "ledger/placement_walk.hpp"

namespace rq {
namespace {

using enum Operation;

constexpr std::string_view kOperationNames[] = {
    "allocate",       "allocate_orelse_reserve", "allocate_with_satisfiability",
    "satisfiability", "without_allocating",      "without_allocating_future"};

bool allocates(Operation op) {
  return op == kAllocate || op == kAllocateOrElseReserve || op == kAllocateWithSatisfiability;
}

std::optional<Booking> search(Matcher& matcher, Operation op, Shape& shape, Time now,
                              Time duration) {
  if (op == kSatisfiability) return std::nullopt;
  if (may_wait(op)) return matcher.place_earliest(shape, {now, kHorizon}, duration);
  const Window window = Window::from(now, duration);
  std::optional<Placement> placement = matcher.place(shape, window);
  if (!placement) return std::nullopt;
  return Booking{window, std::move(*placement)};
}

/// Fails if the placement bears on other nodes too.
bool add_nodes_of(const Tree& tree, const Placement& placement, std::vector<BranchId>& nodes) {
  for (const Cut& cut : placement.cuts) {
    const Word& word = tree.word(cut.word);
    for (const unsigned bit : Bits{word.upper == kNone ? 0 : cut.shown & word.branches}) {
      const BranchId b = tree.branch_at({cut.word, bit});
      if (tree.branch(b).type == kNode) {
        nodes.push_back(b);
      } else if (has(cut.exclusive, bit)) {
        return false;
      }
    }
  }
  return placement.touched.empty();
}

bool closes_several_nodes(const Step& step, const Tree& tree) {
  const auto closes = [&](const Step& below) { return closes_several_nodes(below, tree); };
  return (step.exclusive && step.type != kNone && tree.nests(step.type, kNode)) ||
         std::ranges::any_of(step.with, closes) || std::ranges::any_of(step.shapes, closes);
}

/// A rack that is taken would be taken with its retired nodes.
bool takes_more_than_nodes(const Shape& shape, const Tree& tree) {
  return std::ranges::any_of(shape.variants, [&](const PlanVariant& variant) {
    return closes_several_nodes(variant.plan.top, tree);
  });
}

bool reports_unsatisfiable(Matcher& matcher, Operation op, Shape& shape) {
  if (op == kAllocate || op == kWithoutAllocating) return false;
  if (op == kSatisfiability) return !shape.satisfiable();
  // Scripts written for Fluxion rely on this exception.
  if (matcher.too_few_nodes_are_up(shape)) return op == kAllocateWithSatisfiability;
  return !shape.satisfiable();
}

}  // namespace

std::span<const std::string_view> operation_names() { return kOperationNames; }

Operation parse_operation(std::string_view name) {
  return static_cast<Operation>(check_choice("operation", name, kOperationNames));
}

Engine::Engine(Graph graph, Settings settings) : settings_(std::move(settings)) {
  check_divisible(settings_, graph);
  restore({std::move(graph)});
}

Engine::Engine(Snapshot snapshot, Settings settings) : settings_(std::move(settings)) {
  restore(std::move(snapshot));
}

Engine::~Engine() = default;

Answer Engine::match(Operation operation, const Query& query,
                     const std::function<void(const Booking&)>& vet) {
  std::shared_ptr<Shape> shape = own_shape_of(query);
  if (!machine_->retired.empty() && takes_more_than_nodes(*shape, tree())) {
    purge();
    shape = own_shape_of(query);
  }
  const Effort& effort = matcher().effort() = {};
  const Time duration = query.request().duration;
  std::optional<Booking> booking =
      operation != kSatisfiability && is_refereed(query)
          ? search_refereed(query, {now(), may_wait(operation) ? kHorizon : now() + 1}, duration)
          : search(matcher(), operation, *shape, now(), duration);
  if (booking && referee_) referee_->tag(query.request(), booking->placement);
  if (booking && vet) vet(*booking);

  Answer answer{.id = allocates(operation) ? take_job_id() : next_job_id_,
                .preorder_visits = effort.preorder_visits,
                .postorder_visits = effort.postorder_visits,
                .copied_visits = effort.copied_visits,
                .searches = effort.searches};
  answer.gave_up = booking && booking->window.start > now() && effort.gave_up;
  if (!booking) {
    answer.is_unsatisfiable = reports_unsatisfiable(matcher(), operation, *shape);
    answer.gave_up = effort.gave_up || (shape->gave_up && !shape->satisfiable());
    if (operation != kAllocate && operation != kWithoutAllocating && shape->satisfiable()) {
      answer.is_unsatisfiable |= !fits_emptied(query);
    }
  } else if (allocates(operation)) {
    answer.booking = &own_ledger().book(answer.id, std::move(*booking));
    answer.is_booked = true;
  } else {
    own_ledger().weigh_unbooked(booking->placement);
    answer.booking = &(unbooked_ = std::move(*booking));
  }
  return answer;
}

void Engine::cancel(JobId id) {
  booking_of(id);
  own_ledger().release(id);
}

std::optional<Placement> Engine::place(const Query& query, std::optional<Window> window,
                                       std::span<const Place> avoid) {
  const std::shared_ptr<Shape> shape = own_shape_of(query);
  matcher().effort() = {};
  if (is_refereed(query)) return place_refereed(query, window, avoid);
  std::optional<Placement> placement = matcher().place(*shape, window, avoid);
  if (placement && referee_) referee_->tag(query.request(), *placement);
  return placement;
}

bool Engine::has_room(const Query& query, Window window) {
  const std::shared_ptr<Shape> shape = own_shape_of(query);
  matcher().effort() = {};
  if (is_refereed(query)) return place_refereed(query, window).has_value();
  return matcher().has_room(*shape, window);
}

bool Engine::may_fit_without(const Query& query, Window window,
                             std::span<const Booking* const> bookings) {
  std::vector<BranchId> nodes;
  for (const Booking* booking : bookings) {
    if (!add_nodes_of(tree(), booking->placement, nodes)) return true;
  }
  sort_without_repeats(nodes);
  const std::shared_ptr<Shape> shape = own_shape_of(query);
  const Amount lack = matcher().lack_beside(*shape, window, nodes);
  return lack == 0 || lack <= own_ledger().without(bookings, [&] {
    return matcher().most_from(*shape, window, nodes);
  });
}

bool Engine::may_start_before(const Query& query, const Booking& held) {
  return is_refereed(query) || matcher().may_start_before(*own_shape_of(query), held);
}

std::optional<Booking> Engine::place_earliest(const Query& query, Window starts, Time duration) {
  const std::shared_ptr<Shape> shape = own_shape_of(query);
  matcher().effort() = {};
  if (is_refereed(query)) return search_refereed(query, starts, duration);
  std::optional<Booking> booking = matcher().place_earliest(*shape, starts, duration);
  if (booking && referee_) referee_->tag(query.request(), booking->placement);
  return booking;
}

bool Engine::is_usable(const Query& query, const Placement& placement) {
  // Only a new search tells whether a referee's rules still hold.
  return !is_refereed(query) && matcher().is_usable(*own_shape_of(query), placement);
}

std::optional<Placement> Engine::shrink(const Query& smaller, const Placement& placement) {
  return matcher().shrink(*own_shape_of(smaller), placement);
}

bool Engine::gave_up() const { return machine_->matcher.effort().gave_up; }
std::uint64_t Engine::searches() const { return machine_->matcher.searches(); }
void Engine::forget_requests() { matcher().forget(); }
bool Engine::is_satisfiable(const Query& query) {
  return own_shape_of(query)->satisfiable() && fits_emptied(query);
}

JobId Engine::take_job_id() {
  const JobId id = next_job_id_;
  do {
    ++next_job_id_;
  } while (next_job_id_ <= highest_given_id_ && ledger().find(next_job_id_) != nullptr);
  return id;
}

void Engine::continue_ids_after(JobId id) {
  highest_given_id_ = std::max({highest_given_id_, next_job_id_, id});
  next_job_id_ = id;
  take_job_id();
}

std::shared_ptr<Shape> Engine::own_shape_of(const Query& query) {
  if (query.matcher_ == &matcher()) {
    if (std::shared_ptr<Shape> shape = query.shape_.lock()) return shape;
  }
  Warnings warnings = query.request().warnings;
  std::shared_ptr<Shape> shape = matcher().shape_of(query.request(), warnings);
  query.warnings_ = std::move(warnings);
  query.matcher_ = &matcher();
  query.shape_ = shape;
  return shape;
}

const Booking& Engine::booking_of(JobId id) const {
  const Booking* const booking = ledger().find(id);
  if (booking == nullptr) throw Error(fmt::format("nonexistent job {}", id));
  return *booking;
}

void Engine::set_down(VertexId v, bool down) {
  machine_->graph.set_down(v, down);
  own_ledger().set_down(v, down);
}

void Engine::set_property(VertexId v, std::string key, std::string value) {
  matcher().property_changed(key);
  if (referee_) referee_->forget();
  machine_->graph.set_property(v, std::move(key), std::move(value));
}

Settings Engine::inherited_settings() const {
  Settings inherited = settings_;
  inherited.divisible.clear();
  return inherited;
}

const Graph& Engine::graph() const { return machine_->graph; }
const Tree& Engine::tree() const { return machine_->tree; }
const Ledger& Engine::ledger() const { return machine_->ledger; }
Ledger& Engine::own_ledger() { return machine_->ledger; }
std::span<const SubsystemId> Engine::subsystems() const { return machine_->subsystems; }
std::span<const FilterRule> Engine::filter_rules() const { return machine_->filter_rules; }
Matcher& Engine::matcher() { return machine_->matcher; }

PathIndex& Engine::paths() const {
  if (!machine_->paths) machine_->paths.emplace(graph());
  return *machine_->paths;
}

const Listing& Engine::listing_of(const Placement& placement) {
  list_placement(tree(), placement, machine_->rules.auxiliary, listing_);
  return listing_;
}

double Engine::load() const {
  const PruneFilters& filters = ledger().filters();
  double load = 0;
  double load_of_branches = 0;
  for (TypeId type = 0; type < graph().type_count(); ++type) {
    if (filters.used(type) == 0) continue;
    const bool is_drawn = subsystems().size() > 1 && tree().facts(type).vertices == 0;
    double& most = tree().facts(type).leaves > 0 || is_drawn ? load : load_of_branches;
    Amount used = filters.used(type);
    Amount total = filters.total(type);
    // A draw is booked at every level, and is counted at one.
    if (const auto top = machine_->top_pools.find(type);
        is_drawn && top != machine_->top_pools.end()) {
      used = total = 0;
      for (const Place pool : top->second) {
        used += ledger().holds().peak_share(pool, {now(), now() + 1});
        total += tree().run_at(pool).size;
      }
    }
    most =
        std::max(most, static_cast<double>(used) / static_cast<double>(std::max<Amount>(total, 1)));
  }
  // Jobs that ask for bare nodes fill a machine without naming a leaf.
  return std::min(load > 0 ? load : load_of_branches, 1.0);
}

}  // namespace rq
