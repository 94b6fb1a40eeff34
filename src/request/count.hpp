// The counts that an entry allows (RFC 14): one, a series, or a set. All are at least 1.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/idset.hpp"
#include "base/numbers.hpp"

namespace rq {

class Count {
 public:
  /// Exactly `count`.
  explicit Count(Amount count = 1) : min_(count), max_(count) {}
  /// `min`, `min op operand` and so on up to `max`, which may be kUnbounded. `op` is '+', '*' or
  /// '^'. Throws an Error with the cause alone if RFC 14 forbids the combination.
  static Count series(Amount min, Amount max, char op = '+', Amount operand = 1);
  static Count one_of(const Idset& counts);
  /// Reads an RFC 45 range ("2-16:2:*", "4+") or an RFC 22 idset ("4,9,16"). Throws likewise.
  static Count parse(std::string_view text);

  Amount min() const { return min_; }
  /// The largest count allowed, which may be less than the `max` that was written.
  Amount max() const { return max_; }
  bool is_fixed() const { return min_ == max_; }
  /// The largest count allowed that is at most `available`, or 0 if there is none.
  Amount largest_within(Amount available) const {
    if (available >= max_) return max_;
    return available < min_ ? 0 : largest_between(available);
  }
  /// As RFC 45 or RFC 22 writes it. Counts with equal texts are equal.
  std::string text() const;

 private:
  Amount largest_between(Amount available) const;

  Amount min_;
  Amount max_;
  char op_ = '+';
  Amount operand_ = 1;
  std::optional<Idset> set_;
};

}  // namespace rq
