#include "kube/patch.hpp"

#include <limits>

#include "io/document_builder.hpp"

namespace rq::kube {
namespace {

/// The item of a list that has the same name as `item`.
Field namesake_in(const Field& list, const Field& item) {
  Field found;
  list.for_each_item([&](const Field& other) {
    if (other->is_map() && other["name"].text() == item["name"].text()) found = other;
  });
  return found;
}

bool has_named_items(const Field& list) {
  return list.has_content() && list->is_list() && list->items()[0].is_map() &&
         list->items()[0].find("name");
}

void add_patched(const Field& base, const Field& patch, DocumentBuilder& builder) {
  const Field top = patch.otherwise(base);
  if (top->is_scalar()) {
    builder.add_scalar(top->line(), top.text(), top->is_quoted());
    return;
  }
  const bool merges = base && patch && (top->is_map() ? base->is_map() : has_named_items(patch));
  builder.open((merges ? base : top)->line(),
               top->is_map() ? Document::Kind::kMap : Document::Kind::kList);
  const Field first = merges ? base : top;
  const Field second = merges ? patch : Field();
  if (top->is_map()) {
    const auto add = [&](Value key, const Field& value, const Field& change) {
      if (!value) return;
      builder.add_scalar(key.line(), key.text(), true);
      add_patched(value, change, builder);
    };
    for (const auto [key, value] : first->members()) add(key, value, second[key.text()]);
    if (second) {
      for (const auto [key, value] : second->members()) {
        if (!first[key.text()]) add(key, value, {});
      }
    }
  } else {
    first.for_each_item(
        [&](const Field& item) { add_patched(item, namesake_in(second, item), builder); });
    second.for_each_item([&](const Field& item) {
      if (!namesake_in(first, item)) add_patched(item, {}, builder);
    });
  }
  builder.close();
}

}  // namespace

std::shared_ptr<const Document> patched(const Field& base, const Field& patch,
                                        const std::string& file) {
  // A builder's limits are in proportion to its input.
  const Input typical{file, std::string(4096, ' ')};
  DocumentBuilder builder(typical, std::numeric_limits<std::size_t>::max());
  add_patched(base, patch, builder);
  return std::make_shared<const Document>(builder.finish());
}

}  // namespace rq::kube
