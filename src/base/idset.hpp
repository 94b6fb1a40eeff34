#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

/// A set of non-negative integers (RFC 22), kept as ranges so that a huge one costs nothing.
class Idset {
 public:
  struct Range {
    std::int64_t first;
    std::int64_t last;
    bool operator==(const Range&) const = default;
  };

  /// Reads "0-3,7" or "[0-3,7]". Throws an Error with the cause alone; callers add the place.
  static Idset parse(std::string_view text);

  /// Constant time when ids come in rising order.
  void insert(std::int64_t id);
  bool contains(std::int64_t id) const;
  bool empty() const { return ranges_.empty(); }
  /// The number of ids, saturating.
  std::int64_t size() const;
  /// Rising, and neither overlapping nor touching.
  const std::vector<Range>& ranges() const { return ranges_; }
  /// "0-3,7"
  std::string text() const;

  bool operator==(const Idset&) const = default;

 private:
  std::vector<Range> ranges_;
};

}  // namespace rq
