#include "flux/hwloc_xml.hpp"

#include <hwloc.h>

#include <pugixml.hpp>

#include "graph/load_options.hpp"
#include "io/xml_text.hpp"

namespace rq {
namespace {

bool is_bitmap(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdefABCDEFx,.") == text.npos;
}

class Rewriter {
 public:
  explicit Rewriter(const Input& input) : input_(input) {}

  std::string rewrite(pugi::xml_node topology) && {
    if (!topology.child("object")) fail(topology, "<topology> has no <object>");
    const pugi::xml_attribute version = topology.attribute("version");
    out_ = "<topology";
    if (version) write_attribute(version);
    out_ += '>';
    write_content(topology, 0);
    out_ += "</topology>\n";
    return std::move(out_);
  }

 private:
  void write_content(pugi::xml_node parent, int depth) {
    // The cluster will stand above the machine.
    if (depth >= kMaxGraphDepth) {
      fail(parent, "elements are nested more than " + std::to_string(kMaxGraphDepth - 1) + " deep");
    }
    for (const pugi::xml_node child : parent) {
      if (child.type() != pugi::node_element) {
        out_ += xml_escaped(child.value());
        continue;
      }
      const std::string name = child.name();
      if (name == "object") check_object(child);
      out_ += '<' + name;
      // libhwloc reads the other attributes by the type, and so needs that first.
      const pugi::xml_attribute type = child.attribute("type");
      if (type) write_attribute(type);
      for (const pugi::xml_attribute attribute : child.attributes()) {
        if (attribute != type) write_attribute(attribute);
      }
      out_ += '>';
      write_content(child, depth + 1);
      out_ += "</" + name + '>';
    }
  }

  void write_attribute(pugi::xml_attribute attribute) {
    out_.append(" ").append(attribute.name()).append("=\"");
    out_.append(xml_escaped(attribute.value())).append("\"");
  }

  void check_object(pugi::xml_node object) const {
    const std::string name = object.attribute("type").value();
    if (name.empty()) fail(object, "<object> has no 'type'");
    hwloc_obj_type_t type = HWLOC_OBJ_GROUP;
    const bool is_from_version_1 = name == "Cache" || name == "System";
    if (!is_from_version_1 && name != "Tile" && name != "Module" &&
        hwloc_type_sscanf(name.c_str(), &type, nullptr, 0) != 0) {
      fail(object, "unknown object type '" + name + "'");
    }
    if (hwloc_obj_type_is_io(type) != 0 || type == HWLOC_OBJ_MISC) return;
    if (type != HWLOC_OBJ_GROUP && !object.attribute("cpuset")) {
      fail(object, name + " object has no 'cpuset'");
    }
    for (const pugi::xml_attribute attribute : object.attributes()) {
      const std::string key = attribute.name();
      if ((key.ends_with("cpuset") || key.ends_with("nodeset")) && !is_bitmap(attribute.value())) {
        fail(object, key + " '" + attribute.value() + "' is not a bitmap such as 0x000000ff");
      }
    }
  }

  [[noreturn]] void fail(pugi::xml_node element, const std::string& cause) const {
    throw Error(input_.name, input_.line_at(element.offset_debug()), cause);
  }

  const Input& input_;
  std::string out_;
};

}  // namespace

std::string plain_hwloc_xml(const Input& input) {
  pugi::xml_document document;
  parse_xml(input, "topology", document);
  return Rewriter(input).rewrite(document.document_element());
}

}  // namespace rq
