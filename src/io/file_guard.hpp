// Keeps the process from overwriting a file that it reads, whichever of the two it does first. Any
// thread may call.
#pragma once

#include "io/file_version.hpp"

namespace rq {

/// Throws if the file is an output that is being written.
void note_input(const std::string& name, const FileVersion& version);

/// Marks a path as being written, for its lifetime.
class OutputClaim {
 public:
  /// `target` has its links followed. Throws if it has been read, or is claimed already.
  OutputClaim(const std::string& name, std::string target);
  ~OutputClaim();
  OutputClaim(const OutputClaim&) = delete;
  OutputClaim& operator=(const OutputClaim&) = delete;

  const std::string& target() const { return target_; }
  /// Throws if something has tried to read the file since.
  void check(const std::string& name) const;

 private:
  std::string target_;
};

}  // namespace rq
