#pragma once

#include <string>
#include <string_view>

namespace rq::test {

struct Outcome {
  /// 128 and the signal's number if one ended it.
  int status = 0;
  std::string out;
  std::string err;
};

/// Where the programs under test are, as an absolute path.
std::string build_folder();

/// Runs a line of sh from the top of the repository, with those programs first on PATH.
Outcome run_shell(const std::string& line, std::string_view input = {});
/// `arguments` are split and unquoted by sh.
Outcome run_program(const std::string& arguments, std::string_view input = {});

/// A path in a folder that is removed when the tests end.
std::string scratch_path(std::string_view name);
/// Writes such a file and returns its path.
std::string scratch_file(std::string_view name, std::string_view text);
std::string contents_of(const std::string& path);

}  // namespace rq::test
