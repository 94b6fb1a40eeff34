#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "engine/query.hpp"
#include "jobspec/jobspec.hpp"

namespace rq {

/// Jobspecs by file name. A file is read again if it has changed, which costs one look at it.
class JobspecCache {
 public:
  /// Throws if the file cannot be read or parsed.
  const std::shared_ptr<const Query>& get(const std::string& path);

 private:
  struct Version {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    std::int64_t changed_ns = 0;

    bool operator==(const Version&) const = default;
  };
  struct File {
    std::shared_ptr<const Query> query;
    Version version;
    /// Kept while the file is so new that a further change could leave its version the same.
    std::string text;
  };

  JobspecReader reader_;
  std::unordered_map<std::string, File> files_;
  std::size_t bytes_ = 0;
};

}  // namespace rq
