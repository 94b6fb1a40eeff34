#include "match/plan/xor_slots.hpp"

#include <fmt/core.h>

#include <utility>

namespace rq {
namespace {

using Entries = std::vector<Entry>;

void check_alternatives(std::size_t count, std::string_view source, const Entry& entry) {
  constexpr std::size_t kMost = 1000;
  if (count <= kMost) return;
  throw Error(source, entry.line,
              fmt::format("the xor_slots make more than {} alternatives", kMost));
}

/// Each of the lists, followed by each of the choices.
std::vector<Entries> cross_product(const std::vector<Entries>& lists, const Entries& choices,
                                   std::string_view source) {
  check_alternatives(lists.size() * choices.size(), source, choices.front());
  std::vector<Entries> longer;
  for (const Entries& list : lists) {
    for (const Entry& choice : choices) longer.emplace_back(list).push_back(choice);
  }
  return longer;
}

}  // namespace

std::vector<Entries> expand_xor_slots(const Entries& entries, std::string_view source) {
  std::vector<Entries> lists(1);
  Entries choices;
  for (Entry entry : entries) {
    const bool is_choice = entry.type == "xor_slot";
    if (is_choice) entry.type = "slot";
    Entries variants;
    for (Entries& with : expand_xor_slots(std::exchange(entry.with, {}), source)) {
      (is_choice ? choices : variants).emplace_back(entry).with = std::move(with);
    }
    check_alternatives(choices.size(), source, entry);
    if (!is_choice) lists = cross_product(lists, variants, source);
  }
  return choices.empty() ? lists : cross_product(lists, choices, source);
}

}  // namespace rq
