// Checks a topology's XML and rewrites it for libhwloc's own small parser.
#include <hwloc.h>

#include <pugixml.hpp>

#include "flux/hwloc.hpp"
#include "io/xml_text.hpp"

namespace rq {
namespace {

bool is_bitmap(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdefABCDEFx,.") == text.npos;
}

[[noreturn]] void refuse_element(const Input& input, pugi::xml_node element,
                                 const std::string& cause) {
  throw Error(input.name, input.line_at(element.offset_debug()), cause);
}

void check_object(const Input& input, pugi::xml_node object) {
  const std::string name = object.attribute("type").value();
  if (name.empty()) refuse_element(input, object, "<object> has no 'type'");
  hwloc_obj_type_t type = HWLOC_OBJ_GROUP;
  const bool is_from_version_1 = name == "Cache" || name == "System";
  if (!is_from_version_1 && name != "Tile" && name != "Module" &&
      hwloc_type_sscanf(name.c_str(), &type, nullptr, 0) != 0) {
    refuse_element(input, object, "unknown object type '" + name + "'");
  }
  if (hwloc_obj_type_is_io(type) != 0 || type == HWLOC_OBJ_MISC) return;
  if (type != HWLOC_OBJ_GROUP && !object.attribute("cpuset")) {
    refuse_element(input, object, name + " object has no 'cpuset'");
  }
  for (const pugi::xml_attribute attribute : object.attributes()) {
    const std::string key = attribute.name();
    if ((key.ends_with("cpuset") || key.ends_with("nodeset")) && !is_bitmap(attribute.value())) {
      refuse_element(input, object,
                     key + " '" + attribute.value() + "' is not a bitmap such as 0x000000ff");
    }
  }
}

/// With a space before it; "" for an attribute that is absent.
std::string attribute_text(pugi::xml_attribute attribute) {
  if (!attribute) return "";
  return std::string(" ") + attribute.name() + "=\"" + xml_escaped(attribute.value()) + '"';
}

void write_content(const Input& input, pugi::xml_node parent, int depth, std::string& out) {
  // The cluster will stand above the machine.
  if (depth >= kMaxGraphDepth) {
    refuse_element(input, parent,
                   "elements are nested more than " + std::to_string(kMaxGraphDepth - 1) + " deep");
  }
  for (const pugi::xml_node child : parent) {
    if (child.type() != pugi::node_element) {
      out += xml_escaped(child.value());
      continue;
    }
    const std::string name = child.name();
    if (name == "object") check_object(input, child);
    // libhwloc reads the other attributes by the type, and so needs that first.
    const pugi::xml_attribute type = child.attribute("type");
    out += '<' + name + attribute_text(type);
    for (const pugi::xml_attribute attribute : child.attributes()) {
      if (attribute != type) out += attribute_text(attribute);
    }
    out += '>';
    write_content(input, child, depth + 1, out);
    out += "</" + name + '>';
  }
}

}  // namespace

std::string plain_hwloc_xml(const Input& input) {
  pugi::xml_document document;
  parse_xml(input, "topology", document);
  const pugi::xml_node top = document.document_element();
  if (!top.child("object")) refuse_element(input, top, "<topology> has no <object>");
  std::string out = "<topology" + attribute_text(top.attribute("version")) + '>';
  write_content(input, top, 0, out);
  return out + "</topology>\n";
}

}  // namespace rq
