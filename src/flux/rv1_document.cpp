// Parses R version 1, as Flux writes it today and as it did before it had a nodelist.
#include <set>
#include <utility>

#include "flux/json_reader.hpp"
#include "flux/rv1.hpp"

namespace rq {
namespace {

/// An Idset or a Hostlist, with the string's place added to any error.
template <typename Set>
Set read_set(const Json& value, std::string_view text) {
  try {
    return Set::parse(text);
  } catch (const Error& error) {
    throw value.error(error.what());
  }
}

/// Older files have a number, and -1 on every node of a machine without ranks.
Idset read_rank_set(Json& value) {
  const std::string_view text = value.string_or_digits();
  if (text != "-1") return read_set<Idset>(value, text);
  throw value.error(
      "a node has the rank -1; the format jgf reads a graph under 'scheduling' without ranks");
}

std::vector<Rv1Document::NamedSet> read_named_sets(Json& object) {
  std::vector<Rv1Document::NamedSet> sets;
  std::set<std::string_view> names;
  object.for_each_member([&](std::string_view name, Json& value) {
    if (name.empty()) throw value.error("a key is empty");
    if (!names.insert(name).second) throw value.error("'" + std::string(name) + "' is given twice");
    sets.push_back({std::string(name), read_set<Idset>(value, value.string()), value.offset()});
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
  Hostlist hosts;
  bool rank_is_number = false;
  object.for_each_member([&](std::string_view key, Json& value) {
    if (key == "rank") rank_is_number = !value.is_string();
    if (key == "rank") ranks = read_rank_set(value);
    if (key == "node") hosts = read_set<Hostlist>(value, value.string());
    if (key == "children") children = read_named_sets(value);
    if (key == "portions") read_portions(value, document);
  });
  if (!ranks || !children) throw object.error("an entry of R_lite needs 'rank' and 'children'");
  constexpr std::int64_t kMaxRank = std::numeric_limits<std::int32_t>::max();
  if (!ranks->empty() && ranks->ranges().back().last > kMaxRank) {
    throw object.error("a rank is above " + std::to_string(kMaxRank));
  }
  document.entries.push_back(
      {std::move(*ranks), std::move(*children), object.offset(), std::move(hosts), rank_is_number});
}

void read_r_lite(Json& array, Rv1Document& document) {
  array.for_each_element([&](Json& entry) { read_entry(entry, document); });
}

void read_execution(Json& execution, Rv1Document& document) {
  bool has_r_lite = false;
  execution.for_each_member([&](std::string_view key, Json& value) {
    has_r_lite |= key == "R_lite";
    if (key == "R_lite") read_r_lite(value, document);

    if (key == "properties") document.properties = read_named_sets(value);
    if (key == "portions") read_portions(value, document);
    if (key == "expiration") document.expires = value.number() > 0;
    if (key != "nodelist") return;
    Hostlist& hosts = document.hosts.emplace();
    value.for_each_element(
        [&](Json& item) { hosts.append(read_set<Hostlist>(item, item.string())); });
  });
  if (!has_r_lite) throw execution.error("'execution' has no 'R_lite'");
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
    } else if (key == "R_lite") {
      // The older `rlite` output is this key alone.
      read_r_lite(value, document);
      execution = value.offset();
      has_version = true;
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

/// The nodelist that the entries' own hosts amount to.
std::optional<Hostlist> join_hosts(const std::vector<Rv1Document::Entry>& entries) {
  std::map<std::int64_t, const Hostlist*> by_rank;
  for (const Rv1Document::Entry& entry : entries) {
    if (entry.ranks.empty()) continue;
    if (entry.hosts.size() != entry.ranks.size() || entry.ranks.ranges().size() > 1) return {};
    by_rank[entry.ranks.ranges().front().first] = &entry.hosts;
  }
  Hostlist all;
  for (const auto& [rank, hosts] : by_rank) all.append(*hosts);
  return all;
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
  for (const Entry& entry : entries) {
    if (!hosts || !entry.rank_is_number) continue;
    throw input.error_at(entry.offset, "expected a string for 'rank'");
  }
  if (!hosts) hosts = join_hosts(entries);
  if (hosts && hosts->size() < ranks.size()) {
    throw input.error_at(execution, "'nodelist' has fewer hosts (" + std::to_string(hosts->size()) +
                                        ") than 'R_lite' has ranks (" +
                                        std::to_string(ranks.size()) + ")");
  }
}

}  // namespace rq
