// Sets of up to 64 siblings as bit masks.
#pragma once

#include <bit>
#include <cstdint>

namespace rq {

/// A set of up to 64 siblings.
using Mask = std::uint64_t;

inline constexpr Mask kAllBits = ~Mask{0};

constexpr Mask only(unsigned bit) { return Mask{1} << bit; }
constexpr bool has(Mask mask, unsigned bit) { return (mask >> bit & 1) != 0; }
/// The bits below `bit`, which may be 64.
constexpr Mask below(unsigned bit) { return bit < 64 ? only(bit) - 1 : kAllBits; }
constexpr int count_bits(Mask mask) { return std::popcount(mask); }
constexpr unsigned lowest_bit(Mask mask) { return std::countr_zero(mask); }
constexpr unsigned highest_bit(Mask mask) { return 63 - std::countl_zero(mask); }

/// The lowest unbroken stretch of set bits.
constexpr Mask lowest_stretch(Mask mask) { return mask & ~(mask + (mask & -mask)); }

constexpr Mask lowest_bits(Mask mask, std::int64_t count) {
  if (count >= count_bits(mask)) return mask;
  const Mask neighbours = below(count) << lowest_bit(mask);
  if ((mask & neighbours) == neighbours) return neighbours;
  Mask rest = mask;
  for (; count > 0; --count) rest &= rest - 1;
  return mask ^ rest;
}

constexpr Mask highest_bits(Mask mask, std::int64_t count) {
  if (count >= count_bits(mask)) return mask;
  const Mask neighbours = ~below(highest_bit(mask) + 1 - count) & below(highest_bit(mask) + 1);
  if ((mask & neighbours) == neighbours) return neighbours;
  return mask ^ lowest_bits(mask, count_bits(mask) - count);
}

/// `for (unsigned bit : Bits{mask})` visits the set bits from the lowest up.
struct Bits {
  Mask rest;

  Bits begin() const { return *this; }
  Bits end() const { return {0}; }
  unsigned operator*() const { return lowest_bit(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Bits&) const = default;
};

}  // namespace rq
