// A record of the journal is a line with a checksum and a size, and then so many bytes: a line of
// JSON for the request, its body, and a line end.
#include "service/keep.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/split.hpp"
#include "io/members.hpp"

namespace rq {
namespace service {
namespace {

struct RecordHead {
  std::string path;
  std::vector<std::pair<std::string, std::string>> parameters;
};

}  // namespace
}  // namespace service

template <>
inline constexpr auto kMembers<service::RecordHead> =
    std::tuple{Named{"path", &service::RecordHead::path},
               Named{"parameters", &service::RecordHead::parameters}};

namespace service {
namespace {

std::int64_t checksum_of(std::string_view bytes) {
  return static_cast<std::int64_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string record_of(const HttpRequest& request) {
  std::string bytes;
  JsonWriter json(bytes);
  write_value(json,
              RecordHead{request.path, {request.parameters.begin(), request.parameters.end()}});
  bytes.append("\n").append(request.body).append("\n");
  return fmt::format("{} {}\n{}", checksum_of(bytes), bytes.size(), bytes);
}

HttpRequest request_in(std::string_view bytes, const std::string& file) {
  const Document document = Document::parse(decode_copy(file, take_until(bytes, '\n'), 1 << 20));
  RecordHead head;
  for (const Value root : document.roots().items()) read_value(root, head);
  return {"POST",
          head.path,
          {head.parameters.begin(), head.parameters.end()},
          std::string(bytes.substr(0, bytes.size() - 1))};
}

void write_to_disk(int file, std::string_view bytes, std::size_t offset, const std::string& path) {
  const auto at = static_cast<off_t>(offset);
  errno = ENOSPC;  // What a short write means.
  if (pwrite(file, bytes.data(), bytes.size(), at) == std::ssize(bytes) && fdatasync(file) == 0) {
    return;
  }
  const std::string message = errno_cause("write");
  throw Error(path, 0,
              ftruncate(file, at) == 0 ? message : message + ", and part may have been written");
}

}  // namespace

Keep::Keep(std::string folder) : folder_(std::move(folder)) {
  if (mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST) {
    throw Error(folder_, 0, errno_cause("make it"));
  }
  lock_.emplace(folder_, O_RDONLY | O_DIRECTORY);
  if (flock(lock_->fd(), LOCK_EX | LOCK_NB) != 0) {
    throw Error(folder_, 0, "another service keeps its bookings there");
  }
  for (const auto& file : std::filesystem::directory_iterator(folder_)) {
    if (file.path().extension() != ".state") continue;
    generation_ = std::max(generation_, parse_integer(file.path().stem().string()).value_or(0));
  }
}

std::string Keep::path_of(std::int64_t generation, std::string_view kind) const {
  return fmt::format("{}/{}.{}", folder_, generation, kind);
}

std::optional<std::string> Keep::state_file() const {
  return generation_ == 0 ? std::nullopt : std::optional(path_of(generation_, "state"));
}

std::vector<HttpRequest> Keep::journal() const {
  if (generation_ == 0) return {};
  const std::string path = path_of(generation_, "journal");
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(path, 0, errno_cause("open"));
  std::ostringstream text;
  text << file.rdbuf();

  std::vector<HttpRequest> requests;
  for (std::string_view rest = text.view(); !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::optional<std::int64_t> checksum = parse_integer(take_until(line, ' '));
    const std::string_view bytes =
        rest.substr(0, std::max<std::int64_t>(parse_integer(line).value_or(0), 0));
    rest.remove_prefix(bytes.size());
    if (!bytes.empty() && checksum == checksum_of(bytes)) {
      requests.push_back(request_in(bytes, path));
    } else if (!rest.empty()) {
      throw Error(path, 0, fmt::format("it is damaged after {} requests", requests.size()));
    }
  }
  return requests;
}

void Keep::append(const HttpRequest& request) {
  const std::string record = record_of(request);
  write_to_disk(journal_->fd(), record, journal_bytes_, path_of(generation_, "journal"));
  journal_bytes_ += record.size();
}

bool Keep::needs_checkpoint() const {
  // A state is compressed to about a tenth.
  return journal_bytes_ > std::max<std::size_t>(10 * state_bytes_, 1 << 20);
}

void Keep::checkpoint(Site& site, std::span<const HttpRequest> requests) {
  std::string records;
  for (const HttpRequest& request : requests) records += record_of(request);
  const std::string path = path_of(generation_ + 1, "journal");
  auto journal = std::make_unique<OpenFile>(path, O_WRONLY | O_CREAT | O_TRUNC);
  write_to_disk(journal->fd(), records, 0, path);
  site.save(path_of(generation_ + 1, "state"));

  for (const char* const kind : {"state", "journal"}) unlink(path_of(generation_, kind).c_str());
  ++generation_;
  journal_ = std::move(journal);
  journal_bytes_ = records.size();
  state_bytes_ = FileVersion::of(*state_file()).value_or(FileVersion()).size;
}

}  // namespace service
}  // namespace rq
