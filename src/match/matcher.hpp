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
  void forget() {
    shapes_.clear();
    of_vertices_.clear();
  }
  /// Drops what was learnt from that property of any vertex.
  void property_changed(std::string_view property);

  /// The window must not start before now. Without one, it is the empty machine with everything up.
  /// Nothing is taken at or below the places to `avoid`.
  std::optional<Placement> place(Shape& shape, std::optional<Window> window,
                                 std::span<const Place> avoid = {});
  /// Whether `place` would succeed. Asked again after a few changes, it looks only at those.
  bool has_room(Shape& shape, Window window);
  /// Together these bound what would fit if only those nodes changed: how many more offers it needs
  /// than the other nodes make, or 0 if that cannot be said; and the most that those could make.
  Amount lack_beside(Shape& shape, Window window, std::span<const BranchId> nodes);
  Amount most_from(const Shape& shape, Window window, std::span<const BranchId> nodes) const;
  /// At the first of the `starts`, or else at the first end of a job among them at which it fits.
  std::optional<Booking> place_earliest(Shape& shape, Window starts, Time duration);
  /// False if the job that has this booking could not start earlier, even with the booking gone.
  bool may_start_before(const Shape& shape, const Booking& held) const;

  /// Whether nothing in a placement for the shape is down, or is refused by a filter.
  bool is_usable(Shape& shape, const Placement& placement) const;
  /// The part of an itemized placement that meets a shape with lower counts, if one does.
  std::optional<Placement> shrink(Shape& smaller, const Placement& placement);
  /// Whether the request's least number of nodes exceeds those that are up and that it admits.
  bool too_few_nodes_are_up(Shape& shape) const;

  /// Since it was last reset.
  Effort& effort() { return workspace_.effort; }
  /// The searches of its whole life.
  std::uint64_t searches() const { return searches_; }
  Workspace& workspace() { return workspace_; }
  PlacementBuilder& builder() { return builder_; }

 private:
  SearchCache cache_for_any_count(const Request& request);
  void add_variants(Shape& shape, PlanVariant literal);
  bool add_variant(Shape& shape, PlanVariant added);
  void make_room_for_a_shape();

  /// By counts alone, without a search.
  bool is_ruled_out(const PlanVariant& variant, std::optional<Window> window) const;
  std::optional<Placement> place(Shape& shape, PlanVariant& variant, std::optional<Window> window,
                                 std::span<const Place> avoid = {}, Hints hints = {});
  void add_to_placement(const Pick& pick);
  std::optional<Booking> place_earliest(Shape& shape, PlanVariant& variant, Window starts,
                                        Time duration);
  /// Tries the ends of jobs among the starts, and the first start too if it `tries_first`.
  std::optional<Booking> place_from(Shape& shape, PlanVariant& variant, Window starts,
                                    bool tries_first, Time duration);
  /// No start up to the result has enough.
  Time first_with_enough_units(const PlanVariant& variant, Window starts, Time duration) const;

  const Ledger& ledger_;
  const Rules& rules_;
  Workspace workspace_;
  PlacementBuilder builder_;
  std::uint64_t searches_ = 0;
  std::unordered_map<std::string, std::shared_ptr<Shape>> shapes_;
  std::unordered_map<std::string, std::shared_ptr<SearchCache::OfVertices>> of_vertices_;
};

}  // namespace rq
