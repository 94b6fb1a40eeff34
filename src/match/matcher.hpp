// Finds placements. It never changes the graph or the ledger, which must outlive it.
#pragma once

#include "ledger/placement_builder.hpp"
#include "match/plan/shape.hpp"
#include "match/search/search.hpp"

namespace rq {

class Matcher {
 public:
  Matcher(const Ledger& ledger, const Rules& rules);

  /// The shape is shared with like requests, and is the matcher's to drop at the next call: keep a
  /// weak pointer. Throws if the request means nothing on this machine.
  std::shared_ptr<Shape> shape_of(const Request& request, Warnings& warnings);
  void forget() { shapes_.clear(); }
  /// Drops what was learnt from that property of any vertex.
  void property_changed(std::string_view property);

  /// The window must not start before now. Without one, it is the empty machine with everything up.
  /// Nothing is taken at or below the places to `avoid`.
  std::optional<Placement> place(Shape& shape, std::optional<Window> window,
                                 std::span<const Place> avoid = {});
  /// Now, or else at the first end of a job at which it fits.
  std::optional<Booking> place_earliest(Shape& shape, Time duration);

  /// Whether nothing in a placement for the shape is down, or is refused by a filter.
  bool is_usable(Shape& shape, const Placement& placement) const;
  /// The part of an itemized placement that meets a shape with lower counts, if one does.
  std::optional<Placement> shrink(Shape& smaller, const Placement& placement);
  /// Whether the request's least number of nodes exceeds those that are up and that it admits.
  bool too_few_nodes_are_up(Shape& shape) const;

  /// Since it was last reset.
  Effort& effort() { return workspace_.effort; }
  Workspace& workspace() { return workspace_; }
  PlacementBuilder& builder() { return builder_; }

 private:
  void add_variants(Shape& shape, Plan literal);
  bool add_variant(Shape& shape, Plan plan);
  void make_room_for_a_shape();

  std::optional<Placement> place(Shape& shape, PlanVariant& variant, std::optional<Window> window,
                                 std::span<const Place> avoid = {});
  void add_to_placement(const Pick& pick);
  /// Only starts before `limit` are tried.
  std::optional<Booking> place_earliest(Shape& shape, PlanVariant& variant, Time duration,
                                        Time limit);
  std::optional<Booking> place_later(Shape& shape, PlanVariant& variant, Time duration, Time from,
                                     Time limit);
  Time first_with_enough_units(const Plan& plan, Time t, Time duration) const;

  const Ledger& ledger_;
  const Rules& rules_;
  Workspace workspace_;
  PlacementBuilder builder_;
  std::unordered_map<std::string, std::shared_ptr<Shape>> shapes_;
};

}  // namespace rq
