// A set of non-negative integers (RFC 22), kept as ranges so that a huge one costs nothing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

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
  void insert(std::int64_t id) { insert(Range{id, id}); }
  void insert(Range range);
  void clear() { ranges_.clear(); }
  bool contains(std::int64_t id) const;
  bool empty() const { return ranges_.empty(); }
  /// The number of ids, saturating.
  std::int64_t size() const;
  /// Rising, and neither overlapping nor touching.
  const std::vector<Range>& ranges() const { return ranges_; }
  /// Visits every id, rising. Look at size() first if the set is a user's.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Range& range : ranges_) {
      for (std::int64_t id = range.first; id < range.last; ++id) visit(id);
      visit(range.last);
    }
  }
  /// "0-3,7"
  std::string text() const;

  bool operator==(const Idset&) const = default;

 private:
  std::vector<Range> ranges_;
};

}  // namespace rq
