// Parses and escapes XML.
#pragma once

#include "io/input.hpp"

namespace pugi {
class xml_document;
}

namespace rq {

/// Fills `document`, whose nodes' offsets are then those of the input's text. Throws unless that is
/// well-formed and its one top element has the name `top`, with any namespace prefix.
void parse_xml(const Input& input, std::string_view top, pugi::xml_document& document);

/// An element's name without its namespace prefix.
constexpr std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

/// Fit for an element's text or an attribute in double quotes. The control characters that XML
/// cannot hold become U+FFFD.
std::string xml_escaped(std::string_view text);

}  // namespace rq
