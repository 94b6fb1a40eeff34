#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "base/stopwatch.hpp"
#include "engine/query.hpp"
#include "flux/jobspec.hpp"

namespace rq {

class Engine;
namespace kube {
struct Catalog;
}

/// Jobspecs and Kubernetes manifests by file name. A file is read again if it has changed, which
/// costs one look at it.
class JobspecCache {
 public:
  /// For requests to that engine, which must outlive it.
  explicit JobspecCache(const Engine& engine);

  /// The file as it was at `since` or later, so that a look at it since then need not be repeated.
  /// Throws if it cannot be read or parsed.
  const std::shared_ptr<const Query>& get(const std::string& path, Instant since = this_instant());
  /// For text that is in no file, and is not kept.
  std::shared_ptr<const Query> get(const Input& input) { return parse(input).query; }

  /// The classes and queues that manifests may name. Never null.
  const std::shared_ptr<const kube::Catalog>& catalog() const { return catalog_; }
  void use_catalog(std::shared_ptr<const kube::Catalog> catalog);
  /// `catalog()` and those declared in a file that was just got. Null if it declares none.
  std::shared_ptr<const kube::Catalog> catalog_with(const std::string& path) const;

 private:
  struct File {
    std::shared_ptr<const Query> query;
    std::shared_ptr<const kube::Catalog> catalog = {};
    /// Empty for a pipe, which is read every time.
    std::optional<FileVersion> version = {};
    Instant looked_at = 0;
    /// Kept while the file is so new that a further change could leave its version the same.
    std::string text = {};
  };

  File& read(const std::string& path, File* known);
  File parse(const Input& input);

  const Engine& engine_;
  std::shared_ptr<const kube::Catalog> catalog_;
  JobspecReader reader_;
  DocumentCache manifests_{kMaxJobspecValues};
  std::unordered_map<std::string, File> files_;
  std::size_t bytes_ = 0;
  /// Whoever feeds a pipe may change other files while we wait for it.
  Instant waited_until_ = 0;
};

}  // namespace rq
