// Runs pugixml, and refuses what it would let pass in silence.
#include "io/xml_text.hpp"

#include <array>
#include <pugixml.hpp>

#include "base/spelling.hpp"

namespace rq {

void parse_xml(const Input& input, std::string_view top, pugi::xml_document& document) {
  const std::string expected = "expected a <" + std::string(top) + "> element, found ";
  const pugi::xml_parse_result result =
      document.load_buffer(input.text.data(), input.text.size(),
                           pugi::parse_default | pugi::parse_doctype, pugi::encoding_utf8);
  if (result.status == pugi::status_no_document_element) {
    throw Error(input.name, 0, expected + "no XML");
  }
  if (!result) throw input.error_at(result.offset, "bad XML: " + lower_case(result.description()));

  for (const pugi::xml_node child : document) {
    const auto fail = [&](const std::string& cause) {
      throw Error(input.name, input.line_at(child.offset_debug()), cause);
    };
    // pugixml would leave their references in the text as they stand.
    if (child.type() == pugi::node_doctype &&
        std::string_view(child.value()).find("<!ENTITY") != std::string_view::npos) {
      fail("XML entity declarations are not supported; write their values out");
    }
    if (child.type() != pugi::node_element) continue;
    if (child != document.document_element()) fail("bad XML: a second top-level element");
    if (local_name(child.name()) != top) fail(expected + "<" + child.name() + ">");
  }
}

std::string xml_escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"\t\n\r";
  constexpr std::array kEntities = {"&amp;", "&lt;", "&gt;", "&quot;", "&#9;", "&#10;", "&#13;"};
  std::string escaped;
  for (const char c : text) {
    if (const std::size_t special = kSpecial.find(c); special != std::string_view::npos) {
      escaped += kEntities[special];
    } else if (static_cast<unsigned char>(c) < ' ') {
      escaped += "\uFFFD";
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace rq
