#include "engine/jobspec_cache.hpp"

#include <sys/stat.h>

#include <ctime>

#include "engine/engine.hpp"
#include "formats/kube/manifest.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxFiles = 8192;
constexpr std::size_t kMaxBytes = std::size_t{32} << 20;

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// File times move in ticks: of the kernel's timer, or of whole seconds on some file systems.
bool may_change_unnoticed(const timespec& changed) {
  const std::int64_t tick_ns = changed.tv_nsec == 0 ? 2'000'000'000 : 20'000'000;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const std::int64_t age_ns = nanoseconds(now) - nanoseconds(changed);
  return age_ns < tick_ns && age_ns > -tick_ns;
}

}  // namespace

JobspecCache::JobspecCache(const Engine& engine)
    : engine_(engine), catalog_(std::make_shared<const kube::Catalog>()) {}

const std::shared_ptr<const Query>& JobspecCache::get(const std::string& path) {
  struct stat status {};
  const bool is_regular = ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  const Version version{status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_ctim)};
  auto known = files_.find(path);
  if (known != files_.end() && is_regular && known->second.version == version &&
      known->second.text.empty()) {
    return known->second.query;
  }

  const bool is_unsettled = !is_regular || may_change_unnoticed(status.st_ctim);
  Input input = read_input(path, kMaxJobspecBytes);
  if (known == files_.end() || input.text.empty() || known->second.text != input.text) {
    File file = parse(input);
    bytes_ += input.text.size();
    if (files_.size() >= kMaxFiles || bytes_ > kMaxBytes) {
      files_.clear();
      bytes_ = input.text.size();
    }
    known = files_.insert_or_assign(path, std::move(file)).first;
  }
  known->second.version = version;
  known->second.text = is_unsettled ? std::move(input.text) : std::string();
  return known->second.query;
}

void JobspecCache::use_catalog(std::shared_ptr<const kube::Catalog> catalog) {
  // A file that was read in the light of this very catalog need not be read again.
  std::erase_if(files_, [&](const auto& file) { return file.second.catalog != catalog; });
  for (auto& file : files_) file.second.catalog = nullptr;
  catalog_ = std::move(catalog);
}

std::shared_ptr<const kube::Catalog> JobspecCache::catalog_with(const std::string& path) const {
  const auto file = files_.find(path);
  return file == files_.end() ? nullptr : file->second.catalog;
}

JobspecCache::File JobspecCache::parse(const Input& input) {
  const Graph& graph = engine_.graph();
  if (input.text.find("kind") != std::string::npos) {
    if (const Document& document = manifests_.parse(input); kube::has_objects(document)) {
      kube::Manifest manifest = kube::read_manifest(document, *catalog_, graph);
      return {std::make_shared<const Query>(std::move(manifest.request)),
              std::move(manifest.catalog)};
    }
  }
  Request request = reader_.parse(input);
  if (kube::is_cluster(graph)) kube::adapt_to_cluster(request);
  return {std::make_shared<const Query>(std::move(request))};
}

}  // namespace rq
