// Files are told apart by their versions, since a name may be a link and an inode may be reused.
#include "io/file_guard.hpp"

#include <map>
#include <mutex>
#include <set>

#include "base/error.hpp"

namespace rq {
namespace {

std::mutex guard_mutex;
std::set<FileVersion> inputs;
/// By target: the file that is to be replaced, if there is one.
std::map<std::string, std::optional<FileVersion>> outputs;

[[noreturn]] void refuse(const std::string& name) {
  throw Error(name, 0, "this run also reads or writes that file; give the output another name");
}

}  // namespace

void note_input(const std::string& name, const FileVersion& version) {
  const std::lock_guard lock(guard_mutex);
  inputs.insert(version);
  for (const auto& [target, old] : outputs) {
    if (old == version) refuse(name);
  }
}

OutputClaim::OutputClaim(const std::string& name, std::string target) : target_(std::move(target)) {
  const std::optional<FileVersion> old = FileVersion::of(target_);
  const std::lock_guard lock(guard_mutex);
  if ((old && inputs.contains(*old)) || !outputs.emplace(target_, old).second) refuse(name);
}

OutputClaim::~OutputClaim() {
  const std::lock_guard lock(guard_mutex);
  outputs.erase(target_);
}

void OutputClaim::check(const std::string& name) const {
  const std::lock_guard lock(guard_mutex);
  if (const auto& old = outputs.at(target_); old && inputs.contains(*old)) refuse(name);
}

}  // namespace rq
