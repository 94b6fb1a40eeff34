#include "t/support/program.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace rq::test {
namespace {

struct ScratchFolder {
  ScratchFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot make " + path);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::string path = std::filesystem::temp_directory_path() / "resource-query-test-XXXXXX";
};

}  // namespace

std::string build_folder() {
  const char* const folder = std::getenv("RQ_BUILD");
  return std::filesystem::absolute(folder != nullptr ? folder : "build");
}

Outcome run_shell(const std::string& line, std::string_view input) {
  const std::string out = scratch_path(".out");
  const std::string err = scratch_path(".err");
  const std::string command = "PATH='" + build_folder() + "':$PATH; (" + line + "\n) <'" +
                              scratch_file(".in", input) + "' >'" + out + "' 2>'" + err + "'";
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(out),
          contents_of(err)};
}

Outcome run_program(const std::string& arguments, std::string_view input) {
  return run_shell("resource-query " + arguments, input);
}

std::string scratch_path(std::string_view name) {
  static const ScratchFolder folder;
  return folder.path + "/" + std::string(name);
}

std::string scratch_file(std::string_view name, std::string_view text) {
  std::string path = scratch_path(name);
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

std::string contents_of(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace rq::test
