// Reads nested resource entries and their counts, within limits on number and depth.
#include "flux/resources.hpp"

#include <fmt/core.h>

#include <array>

#include "base/spelling.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxEntries = 10'000;
constexpr std::size_t kMaxEntryDepth = 64;
constexpr std::array<std::string_view, 7> kEntryKeys = {"type",  "count", "unit", "exclusive",
                                                        "label", "id",    "with"};
constexpr std::array<std::string_view, 4> kRangeKeys = {"min", "max", "operator", "operand"};

Count read_range(Value range, Warnings& warnings) {
  const std::optional<Value> max = range.find("max");
  const std::optional<Value> op = range.find("operator");
  const std::optional<Value> operand = range.find("operand");
  try {
    range.allow_keys(kRangeKeys);
  } catch (const Error& unknown_key) {
    // An unknown key may be a misspelling, unless no key is missing.
    if (!max || !op || !operand || !range.find("min")) throw;
    warnings.emplace_back(unknown_key.what());
  }
  if (op.has_value() != operand.has_value()) {
    range.fail("'operator' and 'operand' must be given together");
  }
  if (op && op->text().size() != 1) op->fail_expecting("'+', '*' or '^'");

  const Amount least = range.at("min").integer();
  const Amount most = max ? max->integer() : kUnbounded;
  const Amount step = operand ? operand->integer() : 1;
  try {
    return Count::series(least, most, op ? op->text()[0] : '+', step);
  } catch (const Error& error) {
    range.fail(fmt::format("invalid count: {}", error.what()));
  }
}

Count read_count(Value value, Warnings& warnings) {
  if (value.is_map()) return read_range(value, warnings);
  if (const std::optional<Amount> count = value.try_integer()) {
    if (*count < 1) value.fail_expecting("at least 1");
    return Count(*count);
  }
  if (value.try_number()) value.fail_expecting("an integer that fits in 64 bits");
  if (!value.is_scalar()) value.fail_expecting("an integer, a range or a set");
  return value.parsed_by(Count::parse);
}

Idset read_ids(Value value) {
  Idset ids = value.parsed_by(Idset::parse);
  if (ids.empty()) value.fail_expecting("a set of at least one id");
  return ids;
}

class EntryReader {
 public:
  explicit EntryReader(Warnings& warnings) : warnings_(warnings) {}

  std::vector<Entry> read_list(Value list, std::size_t depth) {
    const auto items = list.items();
    if (items.empty()) return {};
    if (depth > kMaxEntryDepth) {
      list.fail(
          fmt::format("resources are nested too deeply: the limit is {} levels", kMaxEntryDepth));
    }
    entry_count_ += items.size();
    if (entry_count_ > kMaxEntries) {
      list.fail(fmt::format("too many resource entries: the limit is {}", kMaxEntries));
    }
    std::vector<Entry> entries(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) read_entry(items[i], depth, entries[i]);
    return entries;
  }

 private:
  void read_entry(Value item, std::size_t depth, Entry& entry) {
    if (!item.is_map()) item.fail_expecting("a resource: a map with 'type' and 'count'");
    entry.line = item.line();
    bool has_count = false;
    for (const auto [key, value] : item.members()) {
      const std::string_view name = key.text();
      if (name == "type") {
        entry.type = value.text();
      } else if (name == "count") {
        entry.count = read_count(value, warnings_);
        has_count = true;
      } else if (name == "with") {
        entry.with = read_list(value, depth + 1);
      } else if (name == "label") {
        entry.label = value.text();
      } else if (name == "unit") {
        entry.unit = value.text();
      } else if (name == "exclusive") {
        entry.exclusive = value.boolean();
      } else if (name == "id") {
        entry.ids = read_ids(value);
      } else {
        key.fail(unknown_choice("resource key", name, kEntryKeys));
      }
    }
    const std::string_view type = entry.type;
    if (type.empty()) item.fail("the resource lacks a 'type'");
    if (!has_count) item.fail(fmt::format("the resource {} lacks a 'count'", quote_briefly(type)));
    if (type == "slot" && entry.label.empty() && !item.find("label")) {
      item.fail("a slot needs a 'label'");
    }
    if (type == "slot" || type == "xor_slot") check_slot(item, entry);
  }

  void check_slot(Value item, Entry& slot) {
    if (slot.with.empty()) item.fail("a slot needs at least one resource in its 'with'");
    if (slot.ids || !slot.unit.empty()) {
      warnings_.push_back(item.located("a slot has neither 'id' nor 'unit'; ignored"));
      slot.ids.reset();
      slot.unit.clear();
    }
  }

  Warnings& warnings_;
  std::size_t entry_count_ = 0;
};

}  // namespace

std::vector<Entry> parse_resources(Value list, Warnings& warnings) {
  if (list.items().empty()) list.fail("'resources' must have at least one entry");
  return EntryReader(warnings).read_list(list, 1);
}

}  // namespace rq
