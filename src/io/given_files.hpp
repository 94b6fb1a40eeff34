// Texts that stand in for files, so that a caller who has its input in memory can use whatever
// takes the name of a file.
#pragma once

#include <map>

#include "io/input.hpp"

namespace rq {

/// While it lives, `read_input` on this thread answers with these texts, by path, and leaves the
/// process's standard input alone.
class GivenFiles {
 public:
  using Texts = std::map<std::string, Input>;

  explicit GivenFiles(const Texts& texts);
  ~GivenFiles();
  GivenFiles(const GivenFiles&) = delete;
  GivenFiles& operator=(const GivenFiles&) = delete;

  /// Null if the path is to be read as usual.
  static const Input* find(const std::string& path);

 private:
  const Texts* outer_;
};

}  // namespace rq
