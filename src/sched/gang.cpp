#include "sched/gang.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "engine/engine.hpp"
#include "request/subtree_filter.hpp"

namespace rq {
namespace {

bool can_vary(const Entry* entry) { return entry->is_optional || !entry->count.is_fixed(); }

void drop_optional(std::vector<Entry>& entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.is_optional; });
  for (Entry& entry : entries) drop_optional(entry.with);
}

/// Appends the entries from one of these down to `goal`, if it lies there.
bool find_way(const std::vector<Entry>& entries, const Entry* goal,
              std::vector<const Entry*>& way) {
  for (const Entry& entry : entries) {
    way.push_back(&entry);
    if (&entry == goal || find_way(entry.with, goal, way)) return true;
    way.pop_back();
  }
  return false;
}

/// The one vertex that a placement has for an entry, which must leave room below it for more.
VertexId vertex_for(const Tree& tree, const Placement& held, const Entry& entry) {
  std::vector<VertexId> found;
  for_each_grant(held.grants, [&](const Grant& grant) {
    if (grant.entry == entry.number) found.push_back(grant.claim.vertex);
  });
  if (found.size() == 1 && !held.closes(tree, tree.place_of(found.front()))) return found.front();
  throw Error(
      fmt::format("what is to grow must lie at the top of the request or below one shared "
                  "vertex, and '{}' on line {} is not one",
                  entry.type, entry.line));
}

/// On the way down to the entry that has grown, `more` repeats what `grants` has.
void merge_grants(std::vector<Grant>& grants, std::span<const Grant> more, std::size_t grown) {
  for (const Grant& grant : more) {
    const auto same = std::ranges::find(grants, grant.entry, &Grant::entry);
    if (grant.entry == grown || same == grants.end()) {
      grants.push_back(grant);
    } else {
      merge_grants(same->with, grant.with, grown);
    }
  }
}

}  // namespace

std::vector<Amount> least_counts(const Request& request) {
  std::vector<Amount> counts;
  for (const Entry* entry : entries_of(request)) {
    counts.push_back(entry->is_optional ? 0 : entry->count.min());
  }
  return counts;
}

std::vector<Amount> counts_of(const QueuedJob& job) {
  return job.counts.empty() ? least_counts(*job.need->request) : job.counts;
}

bool has_ranges(const Request& request) {
  return std::ranges::any_of(entries_of(request), can_vary);
}

void set_counts(Request& request, std::span<const Amount> counts) {
  std::vector<Entry*> entries;
  list_entries(request.resources, entries);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i]->is_optional = counts[i] == 0;
    if (counts[i] > 0) entries[i]->count = Count(counts[i]);
  }
}

Need need_at(Request request, std::span<const Amount> counts) {
  set_counts(request, counts);
  drop_optional(request.resources);
  return {.quorum = std::make_shared<const Query>(std::move(request))};
}

std::vector<Amount> largest_counts(const Request& request,
                                   const std::function<bool(const Need&)>& fits) {
  const std::vector<const Entry*> entries = entries_of(request);
  std::vector<Amount> counts = least_counts(request);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i]->is_dormant) continue;
    const Count& range = entries[i]->count;
    const auto raise_within = [&](Amount limit) {
      std::vector<Amount> larger = counts;
      larger[i] = range.largest_within(limit);
      if (larger[i] > counts[i] && !fits(need_at(request, larger))) return false;
      counts = std::move(larger);
      return true;
    };
    // A range may have no end, so the limit doubles until it fails, and the gap is then halved.
    Amount good = counts[i];
    std::optional<Amount> bad;
    while (bad ? good + 1 < *bad : good < range.max()) {
      const Amount limit = bad ? good + (*bad - good) / 2
                               : std::clamp(saturating_multiply(good, 2), range.min(), range.max());
      (raise_within(limit) ? good : bad.emplace()) = limit;
    }
  }
  return counts;
}

SizedEntry sized_entry(const Request& request, std::string_view label) {
  const std::vector<const Entry*> entries = entries_of(request);
  const auto at = [&](auto found) {
    return SizedEntry{*found, std::size_t(found - entries.begin())};
  };
  if (!label.empty()) {
    const auto labelled = std::ranges::find(entries, label, &Entry::label);
    if (labelled != entries.end()) return at(labelled);
    std::vector<std::string_view> labels;
    for (const Entry* entry : entries) {
      if (!entry->label.empty()) labels.push_back(entry->label);
    }
    throw Error(unknown_choice("slot", label, labels));
  }
  const auto range = std::ranges::find_if(entries, can_vary);
  if (range != entries.end()) return at(range);

  // The count of what is in a slot is the shape of a worker, not the number of workers.
  std::vector<const Entry*> way;
  auto choice = entries.begin();
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    way.clear();
    find_way(request.resources, *entry, way);
    way.pop_back();
    if (std::ranges::count(way, "slot", &Entry::type) > 0) continue;
    if ((*entry)->count.min() > 1) return at(entry);
    if ((*entry)->type == "slot") choice = entry;
  }
  return at(choice);
}

std::vector<SizedEntry> sized_entries(const Request& request) {
  const std::vector<const Entry*> entries = entries_of(request);
  std::vector<SizedEntry> sized;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (can_vary(entries[i])) sized.push_back({entries[i], i});
  }
  if (sized.empty()) sized.push_back(sized_entry(request, ""));
  return sized;
}

Need need_to_grow(Engine& engine, const Request& request, std::span<const Amount> counts,
                  std::size_t index, Amount extra, const Placement& held) {
  Request now = request;
  set_counts(now, counts);
  std::vector<const Entry*> way;
  find_way(now.resources, entries_of(now)[index], way);

  Request more = request;
  more.resources = {*way.back()};
  more.resources.front().count = Count(extra);
  more.resources.front().is_optional = false;
  // A single slot only makes what it holds exclusive, and may be repeated around the extra.
  for (way.pop_back(); !way.empty(); way.pop_back()) {
    Entry above = *way.back();
    above.with = std::move(more.resources);
    if (above.type != "slot" || above.count.min() > 1) {
      const Graph& graph = engine.graph();
      const VertexId v = vertex_for(engine.tree(), held, above);
      if (graph.id(v) >= 0) above.ids.emplace().insert(graph.id(v));
      const SubsystemId dominant = engine.tree().dominant();
      more.constraint =
          both(more.constraint, std::make_shared<SubtreeFilter>(dominant, graph.path(dominant, v)));
    }
    more.resources = {std::move(above)};
  }
  return {.quorum = std::make_shared<const Query>(std::move(more))};
}

Placement united(Engine& engine, const Placement& held, const Placement& more, std::size_t grown) {
  std::vector<Claim> claims = claims_of(engine.tree(), held);
  std::ranges::copy(claims_of(engine.tree(), more), std::back_inserter(claims));
  Placement all = engine.placement_of(claims);
  std::vector<Grant> grants = held.grants.copy();
  merge_grants(grants, more.grants, grown);
  all.grants = std::move(grants);
  return all;
}

}  // namespace rq
