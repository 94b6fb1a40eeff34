#include "commands/installation.hpp"

#include <filesystem>

namespace rq {

std::string folder_of_programs() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
}

std::string note_on_examples() {
  const std::filesystem::path shared =
      std::filesystem::path(folder_of_programs()).parent_path() / "share/resource-query";
  std::error_code absent;
  if (!std::filesystem::is_directory(shared / "data", absent)) return "";
  return "The examples' folder data/ is in " + shared.string() + ".\n";
}

}  // namespace rq
