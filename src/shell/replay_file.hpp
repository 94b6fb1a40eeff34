#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/output.hpp"

namespace rq {

/// A file that a long run is to write. A bad name shows before the run, and a run that fails leaves
/// the file as it was.
class PendingFile {
 public:
  /// Does nothing without a path. Throws if it cannot be written or is one of `in_use`, which it
  /// then joins.
  PendingFile(std::optional<std::string> path, std::vector<std::string>& in_use);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  bool is_wanted() const { return path_.has_value(); }
  /// Replaces its contents, if it is wanted. Throws if that fails.
  void write(const std::function<void(Output&)>& fill);

 private:
  std::optional<std::string> path_;
  /// Kept open, so that the reader of a named pipe does not see its end too soon.
  int descriptor_ = -1;
  bool is_placeholder_ = false;
};

}  // namespace rq
