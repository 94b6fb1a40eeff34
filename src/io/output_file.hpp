// A file that is written beside its target and then renamed, so that a run which fails leaves the
// old file whole. "-" is standard output. Devices and pipes are written in place.
#pragma once

#include "io/file_guard.hpp"
#include "io/output.hpp"

namespace rq {

class OutputFile {
 public:
  /// Throws if it cannot be written, or is a file that the process reads or writes.
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  Output& out() { return *out_; }
  /// Throws if anything could not be written. Several files are all finished before any is
  /// committed.
  void finish();
  /// Puts it in its target's place. That of a run which failed goes there only if it holds
  /// something and replaces nothing, so this returns false if it was dropped for the old file's
  /// sake.
  bool commit(bool is_whole = true);
  /// The same, so that it outlasts a loss of power.
  void commit_to_disk();

 private:
  std::string name_;
  int descriptor_ = -1;
  std::optional<OutputClaim> claim_;
  /// "" unless there is one to rename.
  std::string temporary_;
  std::optional<Output> out_;
};

}  // namespace rq
