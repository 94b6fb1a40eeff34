// An ordered list of host names (RFC 29), kept as ranges so that a huge one costs nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

/// Errors carry the cause alone; callers add the place.
class Hostlist {
 public:
  /// Reads "login,node[0-3,7]-ib". As in Flux, leading zeros pad only the range that has them.
  static Hostlist parse(std::string_view text);

  /// Adds one name, taken literally.
  void append(std::string_view name);
  void append(const Hostlist& other) {
    groups_.insert(groups_.end(), other.groups_.begin(), other.groups_.end());
  }

  bool contains(std::string_view name) const;
  /// False if no name starts so.
  bool may_have_prefix(std::string_view prefix) const;
  bool empty() const { return groups_.empty(); }
  /// The number of names, repeats included, saturating.
  std::int64_t size() const;
  /// The first `count` names, or all if there are fewer.
  std::vector<std::string> first(std::size_t count) const;
  /// "login,node[0-3,7]"
  std::string text() const;

 private:
  struct Range {
    std::int64_t first;
    std::int64_t last;
    /// Numbers are padded with zeros to this many digits.
    std::size_t width;
  };
  /// prefix[ranges]suffix, or the prefix alone if there are no ranges.
  struct Group {
    std::string prefix;
    std::vector<Range> ranges = {};
    std::string suffix = {};
  };

  void append(std::string_view prefix, Range range, std::string_view suffix);
  void append_expression(std::string_view expression);

  std::vector<Group> groups_;
};

/// "quartz012" has the basename "quartz" and the id 12. Without a number that fits, the id is -1.
struct HostName {
  std::string basename;
  std::int64_t id;
};
HostName parse_host_name(std::string_view host);

}  // namespace rq
