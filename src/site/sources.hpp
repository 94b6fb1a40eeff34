// What a site has been told in the formats of other systems, in order. A saved state holds it, so
// that queues, classes and requests mean the same when they are read again.
#pragma once

#include "state/cluster.hpp"

namespace rq {

inline saved::File saved_file(const Input& input) { return {input.name, input.text}; }

inline saved::Source request_source(const Input* file, std::optional<std::string> sbatch) {
  saved::Source source{saved::Source::Role::kRequest, {}, std::move(sbatch)};
  if (file != nullptr) source.files.push_back(saved_file(*file));
  return source;
}

/// Throws if it is larger than a file may be.
inline std::vector<Input> inputs_of(std::span<const saved::File> files, std::size_t max_bytes) {
  std::vector<Input> inputs;
  inputs.reserve(files.size());
  for (const auto& [name, text] : files) inputs.push_back(decode_copy(name, text, max_bytes));
  return inputs;
}

class Sources {
 public:
  void add(saved::Source source) { items_.push_back({std::move(source)}); }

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
