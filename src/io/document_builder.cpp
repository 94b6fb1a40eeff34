// Collects values into cells, checks keys and limits, and resolves YAML's merge keys.
#include "io/document_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace rq {
namespace {

using Kind = Document::Kind;

/// Cells count in 32 bits, and escapes can make a string half as long again.
constexpr std::size_t kMaxBytes = std::size_t{2} << 30;
constexpr std::uint32_t kLastLine = (1U << 28) - 1;
/// Aliases may add this many values, and so many more for each that is written out.
constexpr std::size_t kFreeAliasedValues = 1'000'000;
constexpr std::size_t kAliasedPerWritten = 20;
/// A long string counts as several values, since whoever reads an alias of it may copy it.
constexpr std::size_t kBytesPerValue = 256;
/// Up to here, comparing all pairs of keys is quicker than sorting them.
constexpr std::size_t kFewKeys = 16;

std::uint32_t clamped(int line) { return std::min<std::uint32_t>(line, kLastLine); }

}  // namespace

DocumentBuilder::DocumentBuilder(const Input& input, std::size_t max_values)
    : max_values_(max_values) {
  document_.name_ = input.name;
  if (input.text.size() > kMaxBytes) fail(0, "too large: the limit for YAML and JSON is 2 GiB");
  document_.strings_.reserve(input.text.size());
  document_.cells_.reserve(input.text.size() / 8);
  pending_.reserve(32);
  open_.reserve(16);
  open_.push_back({Kind::kList, 0, 0, 0});
}

/// A call would pass the cell through memory, bit field by bit field.
[[gnu::always_inline]] inline DocumentBuilder::Subtree DocumentBuilder::add(Cell cell,
                                                                            std::size_t weight) {
  if (open_.back().kind == Kind::kMap) {
    cell.follows_key = !expects_key();
    if (!cell.follows_key && cell.kind != Kind::kScalar) fail(cell.line, "a key must be a string");
    // A value that was left out has the place of whatever comes next.
    if (cell.kind == Kind::kNull) cell.line = pending_.back().line;
  }
  weight_ += weight;
  if (weight_ > max_values_) fail_past_limit(cell.line, "too many keys and values", max_values_);
  pending_.push_back(cell);
  return {cell, weight, 0};
}

DocumentBuilder::Subtree DocumentBuilder::add_null(int line) {
  if (expects_key()) return add_scalar(line, "null", false);
  return add(Cell{0, 0, clamped(line), Kind::kNull, false, false}, 1);
}

DocumentBuilder::Subtree DocumentBuilder::add_scalar(int line, std::string_view text, bool quoted) {
  const std::uint32_t begin = document_.strings_.size();
  const std::uint32_t size = text.size();
  document_.strings_ += text;
  return add(Cell{begin, size, clamped(line), Kind::kScalar, quoted, false},
             1 + size / kBytesPerValue);
}

void DocumentBuilder::add_alias(int line, const Subtree& original) {
  const std::size_t limit = kFreeAliasedValues + kAliasedPerWritten * (weight_ - aliased_weight_);
  aliased_weight_ += original.weight;
  if (aliased_weight_ > limit) fail_past_limit(line, "aliases expand to too many values", limit);
  check_depth(line, original.height);
  open_.back().height = std::max(open_.back().height, original.height + 1);
  Cell cell = original.cell;
  cell.line = clamped(line);
  cell.follows_key = false;
  add(cell, original.weight);
}

void DocumentBuilder::open(int line, Kind kind) {
  check_depth(line, 1);
  open_.push_back({kind, line, pending_.size(), weight_});
}

DocumentBuilder::Subtree DocumentBuilder::close() {
  const Container container = open_.back();
  open_.pop_back();
  if (container.kind == Kind::kMap) {
    check_unique_keys(container.first);
    resolve_merge_key(container.first);
  }
  std::vector<Cell>& cells = document_.cells_;
  const std::uint32_t begin = cells.size();
  cells.insert(cells.end(), pending_.begin() + container.first, pending_.end());
  pending_.resize(container.first);
  const std::uint32_t size = (cells.size() - begin) / (container.kind == Kind::kMap ? 2 : 1);

  open_.back().height = std::max(open_.back().height, container.height + 1);
  const Cell cell =
      add(Cell{begin, size, clamped(container.line), container.kind, false, false}, 1).cell;
  return {cell, weight_ - container.weight_before, container.height};
}

Document DocumentBuilder::finish() {
  std::vector<Cell>& cells = document_.cells_;
  const std::uint32_t begin = cells.size();
  cells.insert(cells.end(), pending_.begin(), pending_.end());
  const std::uint32_t size = pending_.size();
  cells.push_back(Cell{begin, size, 0, Kind::kList, false, false});
  return std::move(document_);
}

void DocumentBuilder::check_depth(int line, std::size_t height) const {
  if (open_.size() - 1 + height <= kMaxDocumentDepth) return;
  fail_past_limit(line, "nested too deeply", kMaxDocumentDepth, " levels");
}

void DocumentBuilder::fail_past_limit(int line, std::string_view what, std::size_t limit,
                                      std::string_view unit) const {
  fail(line, fmt::format("{}: the limit is {}{}", what, limit, unit));
}

void DocumentBuilder::check_unique_keys(std::size_t first) {
  const auto check_pair = [&](const Cell& earlier, const Cell& later) {
    if (document_.text(earlier) != document_.text(later)) return;
    const std::string key = quote_briefly(document_.text(later));
    fail(later.line, fmt::format("duplicate key {}, first on line {}", key, int(earlier.line)));
  };
  if (pending_.size() - first <= 2 * kFewKeys) {
    for (std::size_t i = first + 2; i < pending_.size(); i += 2) {
      for (std::size_t j = first; j < i; j += 2) check_pair(pending_[j], pending_[i]);
    }
    return;
  }
  sorted_keys_.clear();
  for (std::size_t i = first; i < pending_.size(); i += 2) sorted_keys_.push_back(&pending_[i]);
  std::sort(sorted_keys_.begin(), sorted_keys_.end(), [&](const Cell* a, const Cell* b) {
    return std::pair(document_.text(*a), a) < std::pair(document_.text(*b), b);
  });
  for (std::size_t i = 1; i < sorted_keys_.size(); ++i) {
    check_pair(*sorted_keys_[i - 1], *sorted_keys_[i]);
  }
}

// A map's own keys win over merged ones, and those of an earlier source over a later one's.
void DocumentBuilder::resolve_merge_key(std::size_t first) {
  std::size_t key = first;
  while (key < pending_.size() && (pending_[key].quoted || document_.text(pending_[key]) != "<<")) {
    key += 2;
  }
  if (key >= pending_.size()) return;
  const Cell value = pending_[key + 1];
  pending_.erase(pending_.begin() + key, pending_.begin() + key + 2);

  std::unordered_set<std::string_view> taken;
  for (std::size_t i = first; i < pending_.size(); i += 2) {
    taken.insert(document_.text(pending_[i]));
  }
  const std::span<const Cell> cells = document_.cells_;
  const std::span<const Cell> sources =
      value.kind == Kind::kList ? cells.subspan(value.begin, value.size) : std::span(&value, 1);
  for (const Cell& source : sources) {
    if (source.kind != Kind::kMap) fail(source.line, "'<<' must be a map or a list of maps");
    for (std::size_t i = source.begin; i < source.begin + 2 * source.size; i += 2) {
      if (!taken.insert(document_.text(cells[i])).second) continue;
      pending_.push_back(cells[i]);
      pending_.push_back(cells[i + 1]);
    }
  }
}

}  // namespace rq
