// Parses and prints idsets, and merges ranges that overlap or touch.
#include "base/idset.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {
namespace {

[[noreturn]] void refuse_idset(std::string_view text, std::string_view cause) {
  throw Error("invalid idset " + quote_briefly(text) + ": " + std::string(cause));
}

std::int64_t parse_id(std::string_view digits, std::string_view text) {
  if (digits.empty()) refuse_idset(text, "an id is missing");
  if (digits.find_first_not_of("0123456789") != std::string_view::npos) {
    refuse_idset(text, "expected ids and ranges such as 0-3,7");
  }
  if (digits.size() > 1 && digits.front() == '0') refuse_idset(text, "an id has a leading zero");
  if (const auto id = parse_integer(digits)) return *id;
  refuse_idset(text, "an id is too large");
}

}  // namespace

Idset Idset::parse(std::string_view text) {
  std::string_view list = text;
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  Idset set;
  for (std::size_t from = 0; !list.empty() && from <= list.size();) {
    const std::string_view item = list.substr(from, list.find(',', from) - from);
    const std::size_t dash = item.find('-');
    const std::int64_t first = parse_id(item.substr(0, dash), text);
    const std::int64_t last = dash == item.npos ? first : parse_id(item.substr(dash + 1), text);
    if (last < first || (!set.empty() && first <= set.ranges_.back().last)) {
      refuse_idset(text, "the ids must rise");
    }
    set.insert(Range{first, last});
    from += item.size() + 1;
  }
  return set;
}

void Idset::insert(Range range) {
  // Neighbours are found by subtracting, since the largest id has no successor.
  const auto lies_before = [&](const Range& known) { return known.last < range.first - 1; };
  if (ranges_.empty() || lies_before(ranges_.back())) return ranges_.push_back(range);
  const auto first = ranges_.back().first <= range.first
                         ? ranges_.end() - 1
                         : std::ranges::partition_point(ranges_, lies_before);
  const auto end = std::find_if(first, ranges_.end(),
                                [&](const Range& known) { return known.first - 1 > range.last; });
  if (first == end) {
    ranges_.insert(first, range);
    return;
  }
  *first = {std::min(first->first, range.first), std::max((end - 1)->last, range.last)};
  ranges_.erase(first + 1, end);
}

bool Idset::contains(std::int64_t id) const {
  const auto found = std::ranges::lower_bound(ranges_, id, {}, &Range::last);
  return found != ranges_.end() && found->first <= id;
}

std::int64_t Idset::size() const {
  std::int64_t total = 0;
  for (const Range& range : ranges_) {
    total = saturating_add(total, saturating_add(range.last - range.first, 1));
  }
  return total;
}

std::string Idset::text() const {
  std::string text;
  for (const Range& range : ranges_) {
    if (!text.empty()) text += ',';
    text += std::to_string(range.first);
    if (range.last > range.first) text.append(1, '-').append(std::to_string(range.last));
  }
  return text;
}

}  // namespace rq
