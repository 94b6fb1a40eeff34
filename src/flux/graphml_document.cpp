// Walks GraphML's elements with pugixml, and refuses those that look mistyped.
#include <pugixml.hpp>

#include "base/split.hpp"
#include "flux/grug.hpp"
#include "io/xml_text.hpp"

namespace rq {
namespace {

/// Groups within groups.
constexpr int kMaxNesting = 100;

std::string_view tag(pugi::xml_node element) { return local_name(element.name()); }

/// The element's own text, which comments and CDATA sections may have cut into pieces.
std::string trimmed_text(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node piece : element) text += piece.value();
  return std::string(trim(text, " \t\r\n"));
}

class GraphmlReader {
 public:
  explicit GraphmlReader(const Input& input) : input_(input) {}

  GraphmlDocument read() && {
    parse_xml(input_, "graphml", xml_);
    const pugi::xml_node top = xml_.document_element();
    // Keys may follow the graph that uses them.
    for (const pugi::xml_node child : top) {
      if (tag(child) == "key") read_key(child);
    }
    for (const pugi::xml_node child : top) {
      if (tag(child) == "graph") {
        read_graph(child, 0);
      } else {
        skip(child, {"key", "data", "desc"});
      }
    }
    return std::move(document_);
  }

 private:
  void read_key(pugi::xml_node key) {
    const std::string id = required(key, "id");
    const std::string name = key.attribute("attr.name").as_string(id.c_str());
    if (key_names_.try_emplace(id, name).first->second != name) {
      fail(key, "key '" + id + "' is declared twice, with different names");
    }
    const std::string_view domain = key.attribute("for").as_string("all");
    for (const pugi::xml_node child : key) {
      if (tag(child) != "default") continue;
      const GraphmlDatum datum{name, trimmed_text(child), line_of(child)};
      if (datum.value.empty()) continue;
      document_.defaults.push_back(
          {datum, domain == "node" || domain == "all", domain == "edge" || domain == "all"});
    }
  }

  void read_graph(pugi::xml_node graph, int nesting) {
    if (nesting > kMaxNesting) {
      fail(graph, "graphs are nested more than " + std::to_string(kMaxNesting) + " deep");
    }
    const bool directed = std::string_view(graph.attribute("edgedefault").value()) != "undirected";
    for (const pugi::xml_node child : graph) {
      if (tag(child) == "node") {
        read_node(child, nesting);
      } else if (tag(child) == "edge") {
        GraphmlElement& edge = document_.edges.emplace_back(read_element(child));
        edge.source = required(child, "source");
        edge.target = required(child, "target");
        edge.directed = child.attribute("directed").as_bool(directed);
      } else {
        skip(child, {"data", "desc"});
      }
    }
  }

  void read_node(pugi::xml_node node, int nesting) {
    const std::size_t index = document_.nodes.size();
    document_.nodes.push_back(read_element(node));
    document_.nodes[index].id = required(node, "id");
    for (const pugi::xml_node child : node) {
      if (tag(child) != "graph") continue;
      document_.nodes[index].is_group = true;
      read_graph(child, nesting + 1);
    }
  }

  GraphmlElement read_element(pugi::xml_node xml) {
    GraphmlElement element;
    element.line = line_of(xml);
    for (const pugi::xml_node child : xml) {
      if (tag(child) == "graph" && tag(xml) == "node") continue;
      if (tag(child) != "data") {
        skip(child, {"desc", "port"});
        continue;
      }
      const std::string id = required(child, "key");
      std::string value = trimmed_text(child);
      if (value.empty()) continue;
      const auto key = key_names_.find(id);
      const bool declared = key != key_names_.end();
      element.data.push_back(
          {declared ? key->second : id, std::move(value), line_of(child), declared});
    }
    return element;
  }

  /// Passes over text, the `harmless` elements and other namespaces' extensions. Anything else may
  /// be a mistyped <edge> or <data>, whose loss would change the machine.
  void skip(pugi::xml_node child, std::initializer_list<std::string_view> harmless) {
    if (child.type() != pugi::node_element) return;
    if (std::ranges::find(harmless, tag(child)) != harmless.end()) return;
    const auto prefix = [](pugi::xml_node element) {
      return std::string_view(element.name(), tag(element).data());
    };
    if (prefix(child) != prefix(child.parent()) || child.attribute("xmlns")) return;
    fail(child,
         "unexpected <" + std::string(child.name()) + "> in <" + child.parent().name() + ">");
  }

  std::string required(pugi::xml_node element, const char* attribute) {
    const pugi::xml_attribute found = element.attribute(attribute);
    if (!found) fail(element, "<" + std::string(tag(element)) + "> has no '" + attribute + "'");
    return found.value();
  }

  /// Counts from the place last asked for, so that a whole file takes linear time.
  int line_of(pugi::xml_node element) {
    const std::ptrdiff_t offset = element.offset_debug();
    const auto text = input_.text.begin();
    line_ += offset >= offset_ ? std::count(text + offset_, text + offset, '\n')
                               : -std::count(text + offset, text + offset_, '\n');
    offset_ = offset;
    return line_;
  }

  [[noreturn]] void fail(pugi::xml_node element, const std::string& cause) {
    throw Error(input_.name, line_of(element), cause);
  }

  const Input& input_;
  pugi::xml_document xml_;
  std::map<std::string, std::string> key_names_;
  GraphmlDocument document_;
  std::ptrdiff_t offset_ = 0;
  int line_ = 1;
};

}  // namespace

GraphmlDocument read_graphml(const Input& input) { return GraphmlReader(input).read(); }

}  // namespace rq
