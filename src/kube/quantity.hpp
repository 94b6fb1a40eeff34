#pragma once

#include <compare>
#include <string_view>

#include "base/numbers.hpp"

namespace rq::kube {

/// An amount as Kubernetes keeps it: not negative, and exact to a thousandth.
class Quantity {
 public:
  Quantity() = default;
  static Quantity of(Amount whole) { return Quantity(Wide{whole} * 1000); }
  /// Reads "100m", "1.5Gi", "129e6" and the like, rounding up. Throws with the cause alone.
  static Quantity parse(std::string_view text);

  /// Both round up, and stop at kUnbounded.
  Amount thousandths() const { return clamped(thousandths_); }
  Amount whole() const { return clamped((thousandths_ + 999) / 1000); }
  bool is_whole() const { return thousandths_ % 1000 == 0; }

  Quantity operator+(Quantity other) const { return Quantity(thousandths_ + other.thousandths_); }
  auto operator<=>(const Quantity&) const = default;  // NOLINT(modernize-use-nullptr)

 private:
  using Wide = __int128;
  /// Beyond any 64-bit amount, with room left to add two.
  static constexpr Wide kLargest = Wide{1} << 100;

  explicit Quantity(Wide thousandths)
      : thousandths_(thousandths < kLargest ? thousandths : kLargest) {}
  static Amount clamped(Wide n) { return n < kUnbounded ? static_cast<Amount>(n) : kUnbounded; }

  Wide thousandths_ = 0;
};

}  // namespace rq::kube
