// Texts that stand in for files, so that a caller who has its input in memory can use whatever
// takes the name of a file.
#pragma once

#include <map>
#include <vector>

#include "io/input.hpp"

namespace rq {

/// While it lives, `read_input` on this thread answers with these texts, by path, and leaves the
/// process's standard input alone.
class GivenFiles {
 public:
  using Texts = std::map<std::string, Input>;

  /// If they `are_all`, no other file exists.
  explicit GivenFiles(const Texts& texts, bool are_all = false);
  ~GivenFiles();
  GivenFiles(const GivenFiles&) = delete;
  GivenFiles& operator=(const GivenFiles&) = delete;

  /// Null if the path is to be read as usual.
  static const Input* find(const std::string& path);

  /// Whether there is a plain file of that name, and those that match a pattern of the shell's.
  static bool exists(const std::string& path);
  static std::vector<std::string> matching(const std::string& pattern);

 private:
  const Texts& texts_;
  bool are_all_;
  const GivenFiles* outer_;
};

/// While it lives, it gets a copy of each file that `read_input` reads on this thread.
class ReadFiles {
 public:
  ReadFiles();
  ~ReadFiles();
  ReadFiles(const ReadFiles&) = delete;
  ReadFiles& operator=(const ReadFiles&) = delete;

  static void note(const std::string& path, const Input& input);

  GivenFiles::Texts texts;

 private:
  ReadFiles* outer_;
};

}  // namespace rq
