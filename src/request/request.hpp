// What a job wants, whichever kind of file it came from.
#pragma once

#include <vector>

#include "base/error.hpp"
#include "request/count.hpp"
#include "request/filter.hpp"
#include "request/tag.hpp"

namespace rq {

/// One item of a jobspec's `resources`, or of a `with`.
struct Entry {
  /// A resource type, "slot" or "xor_slot".
  std::string type;
  Count count = Count(1);
  std::string unit = {};
  std::optional<bool> exclusive = {};
  /// Only vertices with these ids may match.
  std::optional<Idset> ids = {};
  std::string label = {};
  std::vector<Entry> with = {};
  /// Where it was written, for messages.
  int line = 0;
  /// For a task: each slot lies on one node, anywhere below the entry above. Several may share one.
  bool on_one_node = false;
  /// For such a slot: the nodes that it may use, beyond what the whole request allows. May be null.
  FilterPtr constraint = {};
  /// For such a slot beside others: its quorum is 0, so that it is left out if `count` has no room.
  bool is_optional = false;
  /// What a running job may be resized to, if that is not told by `count`.
  std::optional<Count> resize_range = {};
  /// From 1, depth first, once the request is itemized. It stays when other entries are dropped.
  std::uint16_t number = 0;
  /// For a task, if the machine has a Referee.
  TagPtr tag = {};
  /// For an optional slot in a queue: it starts at 0 even if there is room, until it is resized.
  bool is_dormant = false;
};

struct Request {
  /// The file, for messages.
  std::string source;
  std::vector<Entry> resources = {};
  /// 0 means until the horizon, which it never exceeds.
  Time duration = 0;
  /// Null if any node will do.
  FilterPtr constraint = {};
  /// "" for the default.
  std::string queue = {};
  Warnings warnings = {};
  /// In a queue: an integer, the name of a priority class, or "".
  std::string priority = {};
  /// Whether it may evict jobs of lower priority, where its queue allows that.
  bool may_preempt = true;
  /// What its owner calls it, or "".
  std::string name = {};
  /// Sets of tasks that have none yet. They matter only to a queue, where they can grow.
  std::vector<Entry> dormant = {};
  /// Rules that could not be judged and were left out, so that a fit proves nothing.
  Warnings doubts = {};
};

/// Appends pointers to the entries, depth first.
template <typename Entries, typename Pointer>
void list_entries(Entries& entries, std::vector<Pointer>& list) {
  for (auto& entry : entries) {
    list.push_back(&entry);
    list_entries(entry.with, list);
  }
}

inline std::vector<const Entry*> entries_of(const Request& request) {
  std::vector<const Entry*> list;
  list_entries(request.resources, list);
  return list;
}

/// Numbers the entries, so that a placement says which got what. That rules out the shortcuts
/// which treat many slots as one, so it is done only where it is wanted.
inline Request itemized(Request request) {
  std::vector<Entry*> entries;
  list_entries(request.resources, entries);
  if (entries.size() > UINT16_MAX) throw Error(request.source, 0, "it has over 65535 entries");
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i]->number = i + 1;
  return request;
}

/// For entries or steps of tasks: those at the top, or else those of the level that they share.
template <typename Items>
Items& slots_among(Items& top) {
  return top.front().on_one_node ? top : top.front().with;
}

/// As a queue takes it: itemized, and with its dormant sets.
inline Request for_a_queue(Request request) {
  for (Entry& set : request.dormant) slots_among(request.resources).push_back(std::move(set));
  request.dormant.clear();
  return itemized(std::move(request));
}

}  // namespace rq
