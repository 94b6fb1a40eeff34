#include "site/jobspec_cache.hpp"

#include <algorithm>

#include "kube/manifest.hpp"
#include "site/load.hpp"
#include "slurm/neutral/machine.hpp"
#include "slurm/sbatch.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxFiles = 8192;
constexpr std::size_t kMaxBytes = std::size_t{32} << 20;

bool has_labels(const std::vector<Entry>& entries) {
  return std::ranges::any_of(entries, [](const Entry& entry) {
    return (!entry.label.empty() && !entry.type.ends_with("slot")) || has_labels(entry.with);
  });
}

}  // namespace

const JobspecCache::Parsed& JobspecCache::get(const Jobspec& jobspec) {
  if (jobspec.sbatch) {
    if (jobspec.text != nullptr || jobspec.name.empty()) {
      return last_text_ = parse_script(jobspec.text, *jobspec.sbatch);
    }
    last_file_ = read_input(jobspec.name, kMaxJobspecBytes);
    return last_text_ = parse_script(&last_file_, *jobspec.sbatch);
  }
  if (jobspec.text != nullptr) return last_text_ = parse(*jobspec.text);
  const std::string& path = jobspec.name;
  const auto found = files_.find(path);
  File* file = found == files_.end() ? nullptr : &found->second;
  if (file != nullptr && file->looked_at > std::max(jobspec.asked_at, waited_until_)) return *file;

  const Instant now = this_instant();
  if (file == nullptr || !file->is_settled || file->version != FileVersion::of(path)) {
    file = &read(path, file);
  }
  file->looked_at = now;
  return *file;
}

JobspecCache::File& JobspecCache::read(const std::string& path, File* known) {
  Input input = read_input(path, kMaxJobspecBytes);
  if (!input.version) note_wait();
  const bool is_settled = input.version && !input.version->may_change_unnoticed();
  if (known == nullptr || known->text != input.text) {
    File file{parse(input)};
    if (files_.size() >= kMaxFiles || bytes_ + input.text.size() > kMaxBytes) forget();
    bytes_ += input.text.size();
    known = &files_.insert_or_assign(path, std::move(file)).first->second;
  }
  known->version = input.version;
  known->is_settled = is_settled;
  known->text = std::move(input.text);
  return *known;
}

const Input* JobspecCache::text_of(const Jobspec& jobspec) {
  if (jobspec.text != nullptr || jobspec.name.empty()) return jobspec.text;
  if (!jobspec.sbatch) {
    const File& file = files_.at(jobspec.name);
    last_file_ = {file.query->request().source, file.text};
  }
  return &last_file_;
}

void JobspecCache::use_catalog(std::shared_ptr<const kube::Catalog> catalog) {
  // A file that was read in the light of this very catalog need not be read again.
  std::erase_if(files_, [&](const auto& file) { return file.second.catalog != catalog; });
  for (auto& file : files_) file.second.catalog = nullptr;
  catalog_ = std::move(catalog);
}

JobspecCache::Parsed JobspecCache::parse_script(const Input* script, std::string_view typed) {
  auto options = std::make_shared<const slurm::JobOptions>(slurm::read_job_options(script, typed));
  Request request = translate_script ? translate_script(*options) : slurm::plain_request(*options);
  if (!translate_script) system_of(engine_.graph()).adapt(request);
  return {std::make_shared<const Query>(std::move(request)), nullptr, std::move(options)};
}

JobspecCache::Parsed JobspecCache::parse(const Input& input) {
  if (slurm::is_batch_script(input.text)) return parse_script(&input, "");
  const Graph& graph = engine_.graph();
  if (input.text.find("kind") != std::string::npos) {
    if (const Document& document = manifests_.parse(input); kube::has_objects(document)) {
      kube::Manifest manifest = kube::read_manifest(document, catalog_, graph);
      return {std::make_shared<const Query>(std::move(manifest.request)),
              std::move(manifest.catalog)};
    }
  }
  Request request = reader_.parse(input);
  system_of(graph).adapt(request);
  // JGF gives each vertex the label of the entry that got it.
  if (has_labels(request.resources)) request = itemized(std::move(request));
  return {std::make_shared<const Query>(std::move(request))};
}

}  // namespace rq
