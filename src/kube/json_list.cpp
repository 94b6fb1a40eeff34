#include "kube/json_list.hpp"

#include <simdjson.h>

#include "io/document_builder.hpp"

namespace rq::kube {
namespace {

namespace json = simdjson::ondemand;

void copy(json::value value, std::span<const Wanted> wanted, DocumentBuilder& builder);

void copy_members(json::object object, std::span<const Wanted> wanted, DocumentBuilder& builder) {
  for (json::field member : object) {
    if (wanted.empty()) {
      builder.add_scalar(0, member.unescaped_key(), true);
      copy(member.value(), {}, builder);
      continue;
    }
    const json::raw_json_string key = member.key();
    for (const Wanted& part : wanted) {
      if (*key.raw() != part.key.front() || !key.unsafe_is_equal(part.key)) continue;
      builder.add_scalar(0, part.key, true);
      copy(member.value(), part.below, builder);
      break;
    }
  }
}

void copy(json::value value, std::span<const Wanted> wanted, DocumentBuilder& builder) {
  switch (value.type()) {
    case json::json_type::object:
      builder.open(0, Document::Kind::kMap);
      copy_members(value.get_object(), wanted, builder);
      builder.close();
      return;
    case json::json_type::array:
      builder.open(0, Document::Kind::kList);
      for (const json::value item : value.get_array()) copy(item, wanted, builder);
      builder.close();
      return;
    case json::json_type::string:
      builder.add_scalar(0, value.get_string(), true);
      return;
    case json::json_type::null:
      builder.add_null(0);
      return;
    default:
      const std::string_view token = value.raw_json_token();
      builder.add_scalar(0, token.substr(0, token.find_last_not_of(" \t\r\n") + 1), false);
  }
}

void visit_items(json::array items, const std::string& name, std::span<const Wanted> wanted,
                 const std::function<void(const Field&)>& visit) {
  // A builder makes room in proportion to its input, and this much does for most objects.
  const Input typical{name, std::string(1024, ' ')};
  for (const json::value item : items) {
    DocumentBuilder builder(typical, std::numeric_limits<std::size_t>::max());
    copy(item, wanted, builder);
    const Document document = builder.finish();
    visit(document.roots().items()[0]);
  }
}

}  // namespace

std::optional<std::string> skim_json_list(const Input& input, std::span<const Wanted> wanted,
                                          const std::function<void(const Field&)>& visit) {
  const std::string& text = input.text;
  if (!starts_like_json(text) || text[text.find_last_not_of(" \t\r\n")] != '}') return std::nullopt;
  try {
    json::parser parser;
    json::document document = parser.iterate(text.data(), text.size(), text.capacity());
    std::string kind;
    bool has_items = false;
    for (json::field member : document.get_object()) {
      const std::string_view key = member.unescaped_key();
      if (key == "kind") kind = std::string_view(member.value());
      if (key != "items") continue;
      if (std::exchange(has_items, true)) return std::nullopt;
      visit_items(member.value().get_array(), input.name, wanted, visit);
    }
    const bool more_follows = document.current_location().error() == simdjson::SUCCESS;
    if (has_items && !more_follows) return kind;
  } catch (const simdjson::simdjson_error&) {
  } catch (const Error&) {
  }
  return std::nullopt;
}

}  // namespace rq::kube
