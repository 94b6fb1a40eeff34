#include "match/plan/xor_slots.hpp"

#include <fmt/core.h>

namespace rq {
namespace {

using Entries = std::vector<Entry>;

class Expander {
 public:
  explicit Expander(const Request& request) : request_(request) {}

  std::vector<Entries> expand(const Entries& entries) const {
    std::vector<Entries> lists(1);
    Entries choices;
    for (const Entry& entry : entries) {
      if (entry.type != "xor_slot") {
        lists = combine(lists, variants_of(entry));
        continue;
      }
      for (Entry& variant : variants_of(entry)) {
        variant.type = "slot";
        choices.push_back(std::move(variant));
      }
      check_count(choices.size(), entry);
    }
    return choices.empty() ? lists : combine(lists, choices);
  }

 private:
  Entries variants_of(const Entry& entry) const {
    Entries variants;
    Entry bare = entry;
    bare.with.clear();
    for (Entries& with : expand(entry.with)) {
      variants.push_back(bare);
      variants.back().with = std::move(with);
    }
    return variants;
  }

  std::vector<Entries> combine(const std::vector<Entries>& lists, const Entries& choices) const {
    check_count(lists.size() * choices.size(), choices.front());
    std::vector<Entries> longer;
    for (const Entries& list : lists) {
      for (const Entry& choice : choices) longer.emplace_back(list).push_back(choice);
    }
    return longer;
  }

  void check_count(std::size_t count, const Entry& entry) const {
    if (count <= kMaxXorAlternatives) return;
    throw Error(request_.source, entry.line,
                fmt::format("the xor_slots make more than {} alternatives", kMaxXorAlternatives));
  }

  const Request& request_;
};

}  // namespace

std::vector<Entries> expand_xor_slots(const Request& request) {
  return Expander(request).expand(request.resources);
}

}  // namespace rq
