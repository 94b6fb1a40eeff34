// Follows links to the target, so that they stay links, and keeps its permissions.
#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <atomic>
#include <filesystem>

#include "base/error.hpp"
#include "io/open_file.hpp"

namespace rq {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const std::string& name) { return {name, 0, errno_cause("write")}; }

/// Also for a link to a file that is yet to be made.
std::string target_of(fs::path path) {
  std::error_code unknown;
  for (int links = 0; links < 40 && fs::is_symlink(path, unknown); ++links) {
    path = path.parent_path() / fs::read_symlink(path, unknown);
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(path, unknown), unknown);
  return unknown ? path : target;
}

/// Standard output or error, if it goes to that file; otherwise -1.
int stream_to(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat own {};
    if (fstat(stream, &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino) {
      return stream;
    }
  }
  return -1;
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path) {
  static std::atomic<int> serial = 0;
  struct stat old {};
  const bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  if (const int stream = path == "-" ? STDOUT_FILENO : exists ? stream_to(old) : -1; stream >= 0) {
    descriptor_ = dup(stream);
  } else if (exists ? !S_ISREG(old.st_mode) : errno != ENOENT || path.empty()) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    const fs::path target = claim_.emplace(path, target_of(path)).target();
    temporary_ = target.parent_path() / fmt::format(".resource-query.{}.{}", getpid(), serial++);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (exists && descriptor_ >= 0) fchmod(descriptor_, old.st_mode & 0777);
  }
  if (descriptor_ < 0) throw cannot_write(path);
  out_.emplace(descriptor_, path);
}

OutputFile::~OutputFile() {
  out_.reset();
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::finish() {
  out_->flush();
  if (claim_) claim_->check(name_);
}

bool OutputFile::commit(bool is_whole) {
  finish();
  if (temporary_.empty()) return true;
  if (!is_whole && FileVersion::of(claim_->target())) return false;
  if (!is_whole && lseek(descriptor_, 0, SEEK_CUR) == 0) return true;
  if (rename(temporary_.c_str(), claim_->target().c_str()) != 0) throw cannot_write(name_);
  temporary_.clear();
  return true;
}

void OutputFile::commit_to_disk() {
  finish();
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0) throw cannot_write(name_);
  commit();
  const int folder = open(fs::path(claim_->target()).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  fsync(folder);
  close(folder);
}

}  // namespace rq
