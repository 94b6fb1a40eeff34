#include "formats/rv1_document.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "formats/json_reader.hpp"

namespace rq {
namespace {

/// An Idset or a Hostlist, with the string's place added to any error.
template <typename Set>
Set read_set(Json& value) {
  const std::string_view text = value.string();
  try {
    return Set::parse(text);
  } catch (const Error& error) {
    throw value.error(error.what());
  }
}

std::vector<Rv1Document::NamedSet> read_named_sets(Json& object) {
  std::vector<Rv1Document::NamedSet> sets;
  std::set<std::string_view> names;
  object.for_each_member([&](std::string_view name, Json& value) {
    if (name.empty()) throw value.error("a key is empty");
    if (!names.insert(name).second) throw value.error("'" + std::string(name) + "' is given twice");
    sets.push_back({std::string(name), read_set<Idset>(value), value.offset()});
  });
  return sets;
}

void read_portions(Json& array, Rv1Document& document) {
  array.for_each_element([&](Json& object) {
    Rv1Document::Portion portion{"", std::nullopt, 0, object.offset()};
    object.for_each_member([&](std::string_view key, Json& value) {
      if (key == "path") portion.path = value.string();
      if (key == "uniq_id") portion.serial = value.integer();
      if (key == "amount") portion.amount = value.integer();
    });
    if (portion.path.empty() || portion.amount <= 0) {
      throw object.error("a portion needs a 'path' and an 'amount' above 0");
    }
    document.portions.push_back(std::move(portion));
  });
}

void read_entry(Json& object, Rv1Document& document) {
  std::optional<Idset> ranks;
  std::optional<std::vector<Rv1Document::NamedSet>> children;
  object.for_each_member([&](std::string_view key, Json& value) {
    if (key == "rank") ranks = read_set<Idset>(value);
    if (key == "children") children = read_named_sets(value);
    if (key == "portions") read_portions(value, document);
  });
  if (!ranks || !children) throw object.error("an entry of R_lite needs 'rank' and 'children'");
  constexpr std::int64_t kMaxRank = std::numeric_limits<std::int32_t>::max();
  if (!ranks->empty() && ranks->ranges().back().last > kMaxRank) {
    throw object.error("a rank is above " + std::to_string(kMaxRank));
  }
  document.entries.push_back({std::move(*ranks), std::move(*children), object.offset()});
}

void read_r_lite(Json& array, Rv1Document& document) {
  array.for_each_element([&](Json& entry) { read_entry(entry, document); });
}

void read_execution(Json& execution, Rv1Document& document) {
  bool has_r_lite = false;
  execution.for_each_member([&](std::string_view key, Json& value) {
    if (key == "R_lite") {
      read_r_lite(value, document);
      has_r_lite = true;
    } else if (key == "nodelist") {
      Hostlist& hosts = document.hosts.emplace();
      value.for_each_element([&](Json& item) { hosts.append(read_set<Hostlist>(item)); });
    } else if (key == "properties") {
      document.properties = read_named_sets(value);
    } else if (key == "portions") {
      read_portions(value, document);
    } else if (key == "expiration") {
      document.expires = value.number() > 0;
    }
  });
  if (!has_r_lite) throw execution.error("'execution' has no 'R_lite'");
  if (!document.hosts) throw execution.error("'execution' has no 'nodelist'");
}

/// Returns the offset of `execution`.
std::size_t read_r(Json& top, Rv1Document& document) {
  bool has_version = false;
  std::optional<std::size_t> execution;
  top.for_each_member([&](std::string_view key, Json& value) {
    if (key == "version") {
      if (value.integer() != 1) throw value.error("only version 1 of R is known");
      has_version = true;
    } else if (key == "execution") {
      read_execution(value, document);
      execution = value.offset();
    } else if (key == "scheduling" && value.is_object()) {
      value.for_each_member(
          [&](std::string_view name, Json&) { document.has_scheduling_graph |= name == "graph"; });
    }
  });
  if (!execution) throw top.error("not an R: there is no 'execution' key");
  if (!has_version) throw top.error("the R has no 'version'");
  return *execution;
}

Idset join_ranks(const Input& input, const std::vector<Rv1Document::Entry>& entries) {
  std::vector<std::pair<Idset::Range, std::size_t>> ranges;
  for (const Rv1Document::Entry& entry : entries) {
    for (const Idset::Range& range : entry.ranks.ranges()) ranges.emplace_back(range, entry.offset);
  }
  std::ranges::stable_sort(ranges, {}, [](const auto& placed) { return placed.first.first; });
  Idset ranks;
  for (const auto& [range, offset] : ranges) {
    if (ranks.contains(range.first)) {
      throw input.error_at(offset, "rank " + std::to_string(range.first) + " is in two entries");
    }
    ranks.insert(range);
  }
  return ranks;
}

}  // namespace

Rv1Document::Rv1Document(const Input& input) {
  std::size_t execution = 0;
  JsonReader(input).read([&](Json& top) {
    if (top.is_array()) {
      read_r_lite(top, *this);
    } else {
      execution = read_r(top, *this);
    }
  });
  ranks = join_ranks(input, entries);
  if (hosts && hosts->size() < ranks.size()) {
    throw input.error_at(execution, "'nodelist' has fewer hosts (" + std::to_string(hosts->size()) +
                                        ") than 'R_lite' has ranks (" +
                                        std::to_string(ranks.size()) + ")");
  }
}

}  // namespace rq
