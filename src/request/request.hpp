#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/idset.hpp"
#include "graph/graph.hpp"
#include "request/count.hpp"

namespace rq {

/// Decides which nodes a job may use. The answer depends on the graph alone.
class NodeFilter {
 public:
  virtual ~NodeFilter() = default;
  virtual bool admits(const Graph& graph, VertexId node) const = 0;
  /// Predicates with equal keys admit the same nodes.
  virtual const std::string& key() const = 0;
};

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
  /// For a pod: each slot lies on one node, anywhere below the entry above. Several may share one.
  bool on_one_node = false;
  /// For such a slot: the nodes that it may use, beyond what the whole request allows. May be null.
  std::shared_ptr<const NodeFilter> constraint = {};
  /// For such a slot beside others: its quorum is 0, so that it is left out if `count` has no room.
  bool is_optional = false;
  /// What a running job may be resized to, if that is not told by `count`.
  std::optional<Count> resize_range = {};
};

/// What a job wants, whichever kind of file it came from.
struct Request {
  /// The file, for messages.
  std::string source;
  std::vector<Entry> resources = {};
  /// 0 means until the horizon, which it never exceeds.
  Time duration = 0;
  /// Null if any node will do.
  std::shared_ptr<const NodeFilter> constraint = {};
  /// `attributes.system.queue`, or "".
  std::string queue = {};
  Warnings warnings = {};
  /// In a queue: an integer, the name of a priority class, or "".
  std::string priority = {};
  /// Whether it may evict jobs of lower priority, where its queue allows that.
  bool may_preempt = true;
};

}  // namespace rq
