// What lies on a search's two stacks: picks of vertices, and the offers that they make up.
#pragma once

#include <cstdint>

#include "match/score/ranking.hpp"

namespace rq {

/// Some children in one word that an offer would take.
struct Pick {
  enum class Hold : std::uint8_t {
    /// Matched, but held only if something exclusive lies below.
    kShared,
    kExclusive,
    kWhole,
    /// `amount` of one divisible pool.
    kPart,
    /// A draw that is yet to be given pools. `word` is its index in Search::draws.
    kDraw,
    /// No vertex: it follows the picks that make one slot of an itemized request.
    kSlot,
  };

  Mask mask;
  Amount amount;
  WordId word;
  Hold hold;
  /// Of the step that it is for.
  std::uint8_t depth = 0;
  std::uint16_t entry = 0;

  bool has_vertices() const { return hold < Hold::kDraw; }
  Place place() const { return {word, lowest_bit(mask)}; }
};

/// A vertex with what it would be granted below itself, or a slot. It owns a range of the
/// search's picks.
struct Offer {
  Merit merit;
  Amount units;
  /// For a divisible pool, the units in which it can be cut; otherwise 0.
  Amount grain;
  std::uint32_t first_pick;
  std::uint32_t end_pick;
  /// The vertex, or a slot's holder.
  Place place;
};

}  // namespace rq
