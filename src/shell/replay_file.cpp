#include "shell/replay_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace rq {
namespace {

bool are_one_plain_file(const std::string& one, const std::string& other) {
  struct stat a {};
  struct stat b {};
  return stat(one.c_str(), &a) == 0 && S_ISREG(a.st_mode) && stat(other.c_str(), &b) == 0 &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

PendingFile::PendingFile(std::optional<std::string> path, std::vector<std::string>& in_use)
    : path_(std::move(path)) {
  if (!path_) return;
  for (const std::string& other : in_use) {
    if (are_one_plain_file(*path_, other)) {
      throw Error(*path_, 0, "this command also reads or writes that file; give another name");
    }
  }
  struct stat status {};
  is_placeholder_ = lstat(path_->c_str(), &status) != 0;
  descriptor_ = open(path_->c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw Error(*path_, 0, fmt::format("cannot write: {}", std::strerror(errno)));
  }
  in_use.push_back(*path_);
}

PendingFile::~PendingFile() {
  if (!path_) return;
  close(descriptor_);
  if (is_placeholder_) unlink(path_->c_str());
}

void PendingFile::write(const std::function<void(Output&)>& fill) {
  if (!path_) return;
  Output file(*path_);
  fill(file);
  file.flush();
  is_placeholder_ = false;
}

}  // namespace rq
