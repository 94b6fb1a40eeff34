#include "engine/labels.hpp"

#include <algorithm>

namespace rq {
namespace {

using Entries = std::vector<const Entry*>;

void add_matching(const std::vector<Entry>& entries, std::string_view type, Entries& matching) {
  for (const Entry& entry : entries) {
    if (entry.type == type) matching.push_back(&entry);
    if (entry.type == "slot" || entry.type == "xor_slot") add_matching(entry.with, type, matching);
  }
}

bool has_labels(const std::vector<Entry>& entries) {
  return std::ranges::any_of(entries, [](const Entry& entry) {
    return (!entry.label.empty() && entry.type != "slot") || has_labels(entry.with);
  });
}

}  // namespace

std::string_view label_of(const Tree& tree, const Request& request, VertexId vertex) {
  if (!has_labels(request.resources)) return "";
  std::vector<std::string_view> way_down;
  tree.any_on_way_to(tree.place_of(vertex), [&](Place place) {
    way_down.insert(way_down.begin(), tree.graph().type_name(tree.run_at(place).type));
    return false;
  });

  Entries above;
  Entries matching;
  for (const std::string_view type : way_down) {
    matching.clear();
    if (above.empty()) add_matching(request.resources, type, matching);
    for (const Entry* entry : above) add_matching(entry->with, type, matching);
    if (!matching.empty()) above = matching;
  }
  const auto differs = [&](const Entry* entry) { return entry->label != matching.front()->label; };
  if (matching.empty() || std::ranges::any_of(matching, differs)) return "";
  return matching.front()->label;
}

}  // namespace rq
