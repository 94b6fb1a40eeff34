// Requests whose size can vary. `counts` has a number for each entry of a request, depth first.
#pragma once

#include <functional>

#include "sched/job.hpp"

namespace rq {

class Engine;

std::vector<Amount> least_counts(const Request& request);
/// Those that a running job has.
std::vector<Amount> counts_of(const QueuedJob& job);
bool has_ranges(const Request& request);
/// An entry whose count is 0 stays, and is the only kind to stay optional.
void set_counts(Request& request, std::span<const Amount> counts);
/// The need for exactly these counts. An optional entry is left out where its count is 0.
Need need_at(Request request, std::span<const Amount> counts);

/// Raises each range in turn as far as `fits` allows, from the least counts, which must fit. The
/// last need that it accepted is the one for the result.
std::vector<Amount> largest_counts(const Request& request,
                                   const std::function<bool(const Need&)>& fits);

/// The entry that `resize` changes, and its index in `counts`.
struct SizedEntry {
  const Entry* entry;
  std::size_t index;
};
/// Those that can vary, or else the one that `resize` would change.
std::vector<SizedEntry> sized_entries(const Request& request);
/// The entry with that label. Without one: the first range, or else the first count above 1, or
/// else the last slot. Throws if no entry has the label.
SizedEntry sized_entry(const Request& request, std::string_view label);

/// The need for `extra` more of one entry, below the vertex where `held` has the others. Throws if
/// there is no one such vertex, or it is closed.
Need need_to_grow(Engine& engine, const Request& request, std::span<const Amount> counts,
                  std::size_t index, Amount extra, const Placement& held);

/// `more` was placed for such a need, of the entry with that number.
Placement united(Engine& engine, const Placement& held, const Placement& more, std::size_t grown);

}  // namespace rq
