#include "io/given_files.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <utility>

namespace rq {
namespace {

thread_local const GivenFiles* given_files = nullptr;
thread_local ReadFiles* read_files = nullptr;

}  // namespace

GivenFiles::GivenFiles(const Texts& texts, bool are_all)
    : texts_(texts), are_all_(are_all), outer_(std::exchange(given_files, this)) {}

GivenFiles::~GivenFiles() { given_files = outer_; }

const Input* GivenFiles::find(const std::string& path) {
  if (given_files == nullptr) return nullptr;
  const auto found = given_files->texts_.find(path);
  if (found != given_files->texts_.end()) return &found->second;
  if (path == "-" || given_files->are_all_) throw UnreadableFile(path, 0, "no input was given");
  return nullptr;
}

bool GivenFiles::exists(const std::string& path) {
  if (given_files != nullptr && given_files->are_all_) return given_files->texts_.contains(path);
  return FileVersion::of(path).has_value();
}

std::vector<std::string> GivenFiles::matching(const std::string& pattern) {
  std::vector<std::string> paths;
  if (given_files != nullptr && given_files->are_all_) {
    for (const auto& [path, text] : given_files->texts_) {
      if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0) paths.push_back(path);
    }
    return paths;
  }
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

ReadFiles::ReadFiles() : outer_(std::exchange(read_files, this)) {}

ReadFiles::~ReadFiles() { read_files = outer_; }

void ReadFiles::note(const std::string& path, const Input& input) {
  if (read_files != nullptr) read_files->texts.emplace(path, input);
}

}  // namespace rq
