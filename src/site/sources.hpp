// What a site has been told in the formats of other systems, in order. A saved state holds it, so
// that queues, classes and requests mean the same when they are read again.
#pragma once

#include "state/cluster.hpp"

namespace rq {

class Sources {
 public:
  void add(saved::Source source) { items_.push_back({std::move(source)}); }
  void add(saved::Source::Role role, const Input& input) {
    add({role, {{input.name, input.text}}});
  }
  /// The objects that the catalog has, from the one with that index on.
  void add_objects(kube::CatalogPtr catalog, std::size_t first) {
    items_.push_back({{}, std::move(catalog), first});
  }
  saved::Index last() const { return items_.size() - 1; }

  std::vector<saved::Source> all() const {
    std::vector<saved::Source> sources;
    sources.reserve(items_.size());
    for (const Item& item : items_) {
      sources.push_back(item.catalog ? saved::objects_of(*item.catalog, item.first) : item.source);
    }
    return sources;
  }

  /// The request that each of the scheduler's needs was made from.
  std::unordered_map<const Need*, saved::Index> of_needs;

 private:
  struct Item {
    saved::Source source;
    kube::CatalogPtr catalog = {};
    std::size_t first = 0;
  };

  std::vector<Item> items_;
};

}  // namespace rq
