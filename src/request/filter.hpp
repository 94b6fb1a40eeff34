// Which nodes a job may use. Each rule is one filter in one file, and matching, explaining, queues
// and replays all ask the same ones.
#pragma once

#include <memory>
#include <string>

#include "graph/graph.hpp"

namespace rq {

class NodeFilter {
 public:
  virtual ~NodeFilter() = default;

  virtual bool admits(const Graph& graph, VertexId node) const = 0;
  /// What a node is that it does not admit, in words that suit one node or many: "cordoned".
  virtual std::string reason(const Graph& graph, VertexId node) const = 0;
  /// Whether a change to that property of a node can change an answer.
  virtual bool depends_on(std::string_view property) const = 0;
  /// Filters with equal keys admit the same nodes.
  const std::string& key() const { return key_; }

 protected:
  explicit NodeFilter(std::string key) : key_(std::move(key)) {}

 private:
  std::string key_;
};

/// Null admits every node.
using FilterPtr = std::shared_ptr<const NodeFilter>;

/// Admits the nodes that both admit. Where both refuse one, the reason is the first's.
FilterPtr both(FilterPtr first, FilterPtr second);

/// For a key. Its length keeps a user's text from being taken for the key's own punctuation.
inline void append_to_key(std::string& key, std::string_view text) {
  append_number(key, std::ssize(text));
  key.append(":").append(text);
}

}  // namespace rq
