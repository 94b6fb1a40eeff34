#pragma once

#include <string>
#include <vector>

#include "io/input.hpp"

namespace rq {

/// A named value, trimmed and never empty.
struct GraphmlDatum {
  /// The `attr.name` of its key, or the key's id if no name is declared.
  std::string name;
  std::string value;
  int line = 0;
  /// Whether the file has a <key> for it.
  bool declared = true;
};

/// A key's <default>, and the elements that the key is for.
struct GraphmlDefault {
  GraphmlDatum datum;
  bool for_nodes;
  bool for_edges;
};

/// A <node> or an <edge>.
struct GraphmlElement {
  std::string id;
  std::string source;
  std::string target;
  std::vector<GraphmlDatum> data;
  int line = 0;
  /// A node that holds a graph of its own, as an editor's group does.
  bool is_group = false;
  bool directed = true;
};

/// What a GraphML file says, free of key ids, namespaces and nesting. All is in file order.
struct GraphmlDocument {
  std::vector<GraphmlDefault> defaults;
  std::vector<GraphmlElement> nodes;
  std::vector<GraphmlElement> edges;
};

/// Throws if the text is not well-formed GraphML.
GraphmlDocument read_graphml(const Input& input);

}  // namespace rq
