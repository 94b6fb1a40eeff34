// Pods and the tags that carry them. Many bookings share each, so they are saved once, in lists.
#pragma once

#include <unordered_map>

#include "kube/catalog.hpp"
#include "state/saved.hpp"

namespace rq::saved {

class ClusterWriter {
 public:
  explicit ClusterWriter(const kube::Catalog& catalog);

  /// Empty for null.
  std::optional<Index> add(const TagPtr& tag);
  void add_pending(const TagPtr& tag) { cluster_.pending.push_back(*add(tag)); }
  Cluster finish() { return std::move(cluster_); }

 private:
  Index add(const kube::PodPtr& pod);

  Cluster cluster_;
  std::unordered_map<const void*, Index> indexes_;
};

class ClusterReader {
 public:
  explicit ClusterReader(Cluster cluster);

  /// Gives a new catalog what no object says.
  void begin(kube::Catalog& catalog) const;
  /// Makes the tags, once the catalog is whole.
  void make_tasks(const kube::CatalogPtr& catalog);
  TagPtr task(std::optional<Index> index) const {
    return index ? item_at(tasks_, *index) : nullptr;
  }
  std::vector<std::shared_ptr<const kube::FoundPod>> pending() const;

 private:
  Cluster cluster_;
  std::vector<kube::PodPtr> pods_;
  std::vector<std::shared_ptr<const kube::FoundPod>> tasks_;
};

/// The objects that a catalog has been given, from the one with that index on, as a file for each
/// that they came from. Each stands on the line where it stood, for the sake of messages.
Source objects_of(const kube::Catalog& catalog, std::size_t first);

}  // namespace rq::saved
