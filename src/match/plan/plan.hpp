// A request compiled against one machine: types resolved, units converted, exclusiveness settled.
#pragma once

#include "match/filter/rejections.hpp"
#include "match/score/policy.hpp"

namespace rq {

/// What stays the same from one match to the next.
struct Rules {
  Policy policy;
  /// Sibling slots are alternatives, and `xor_slot` is allowed.
  bool flexible = false;
  std::vector<SubsystemId> auxiliary;
};

/// A lower bound on the units of a type.
struct Demand {
  TypeId type;
  Amount units;
};

/// So many bundles of a vertex's own leaves, each of at least so many units.
struct LeafOrder {
  TypeId type;
  bool exclusive;
  Amount units;
  Amount bundles;

  /// How many leaves of that size it takes.
  Amount leaves(Amount size) const {
    return saturating_multiply(divide_rounding_up(units, size), bundles);
  }
};

/// An entry of a request, resolved against one tree.
struct Step {
  enum class Role { kVertex, kSlot, kDraw };

  Role role = Role::kVertex;
  /// The number of its entry in an itemized request, and how many steps lie above it.
  std::uint16_t entry = 0;
  std::uint8_t depth = 0;
  /// Not for a slot.
  TypeId type = kNone;
  /// In the pools' unit.
  Count count = Count(1);
  std::string unit = {};
  /// By kind: how many of `unit` make one of the pool's. Empty unless the pools' units differ.
  std::vector<Amount> scales = {};
  std::optional<Idset> ids = {};
  /// All the vertices of its type are divisible pools, in one unit.
  bool is_divisible = false;
  /// Wanted exclusively.
  bool exclusive = false;
  /// Taken with everything below.
  bool whole = false;
  /// Each of its slots lies on one node, and not on one that `rejections` has, if it is not null.
  bool on_one_node = false;
  std::shared_ptr<Rejections> rejections = {};
  /// It is left out if there is no room for it.
  bool is_optional = false;
  /// A draw's subsystem.
  SubsystemId subsystem = kNone;

  std::vector<Step> with = {};
  /// The entries of its `with` that are drawn from auxiliary subsystems.
  std::vector<Step> draws = {};
  /// For a slot under the flexible traverser: the alternatives, in place of `with`.
  std::vector<Step> shapes = {};
  /// The entries of `with` could want the same vertices.
  bool with_competes = false;
  /// For a monotone top entry that differs from three or more others only in its count: the index
  /// of the first.
  std::uint32_t first_alike = kNone;

  /// What a vertex offers for it depends on nothing but its likeness, and on the holds and weights
  /// below it.
  bool twins_offer_alike = false;

  /// What one offer needs below itself (for a slot, below its holder).
  std::vector<Demand> demands = {};
  /// The same with the offer's own vertex.
  std::vector<Demand> demands_from_above = {};
  /// All of a vertex's `with` in brief, if that is only fixed counts of leaves that any will do
  /// for.
  std::vector<LeafOrder> leaf_orders = {};

  bool is_slot() const { return role == Role::kSlot; }
  Amount scale_of(KindId kind) const { return scales.empty() ? 1 : scales[kind]; }
  /// Whether any open vertex of the type will do, so that a plain group can be taken as bits.
  bool takes_any() const { return with.empty() && draws.empty() && !ids && scales.empty(); }
};

/// A request ready for searching.
struct Plan {
  /// Its `with` is the request's `resources`, and its `demands` are those of the whole job.
  Step top;
  /// Vertices of these types are taken whole wherever the placement goes through them.
  std::vector<TypeId> whole_types;
  /// Ways to a vertex that the search also meets by an earlier way, and so keeps off.
  std::vector<Place> detours;
  /// No booking can make it fit where it did not, so that failures may be remembered.
  bool monotone = true;
  /// The same for each top entry by itself.
  bool entries_are_monotone = true;
  /// The same for each offer by itself, although offers may compete for what they draw.
  bool offers_are_monotone = true;
  bool competes = false;
  bool draws = false;
  /// The count of some draw is a range.
  bool draws_vary = false;
  /// Its entries have numbers, and every slot and vertex must leave a pick of its own.
  bool is_itemized = false;

  /// Variants for a request that fits nowhere literally: a node holds a top slot that is too wide
  /// for its sockets, and the slots share out a range.
  bool nodes_hold_slots = false;
  bool slots_share_ranges = false;
};

/// The request names a type that neither the graph nor the standard has.
class UnknownType : public Error {
 public:
  using Error::Error;
};

/// One plan for each way to choose among the request's `xor_slot`s, in the order to try them.
/// Throws if the request means nothing on this machine.
std::vector<Plan> make_plans(const Request& request, const Tree& tree, const Rules& rules,
                             Warnings& warnings);

}  // namespace rq
