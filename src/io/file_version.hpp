// Notices that a file has changed.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

struct stat;

namespace rq {

/// Tells one state of a plain file from another, without reading it.
struct FileVersion {
  std::uint64_t device;
  std::uint64_t inode;
  std::int64_t size;
  std::int64_t changed_ns;

  /// Both are empty for anything but a plain file.
  static std::optional<FileVersion> of(const std::string& path);
  static std::optional<FileVersion> of(const struct stat& status);

  /// Whether the file is so new that a further change could leave its version the same.
  bool may_change_unnoticed() const;

  auto operator<=>(const FileVersion&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace rq
