// Reads jobspecs and Kubernetes manifests, and keeps those of files. A file is read again if it has
// changed, which costs one look at it.
#pragma once

#include <unordered_map>

#include "base/stopwatch.hpp"
#include "engine/engine.hpp"
#include "flux/jobspec.hpp"
#include "kube/catalog.hpp"

namespace rq {

namespace slurm {
struct JobOptions;
}

/// A request as a front end has it: the name of a file, or text that is in none.
struct Jobspec {
  const std::string& name;
  const Input* text = nullptr;
  /// The file is taken as it was then or later, so that a look at it since need not be repeated.
  Instant asked_at = this_instant();
  /// Options as they are typed after `sbatch`. With them, the name may be "" for no script.
  std::optional<std::string> sbatch = {};
};

class JobspecCache {
 public:
  struct Parsed {
    std::shared_ptr<const Query> query;
    /// `catalog()` and the classes and queues that the file declares. Null if it declares none.
    std::shared_ptr<const kube::Catalog> catalog = {};
    /// Null unless it is a batch script.
    std::shared_ptr<const slurm::JobOptions> script = {};
  };

  /// For requests to that engine, which must outlive it.
  explicit JobspecCache(const Engine& engine) : engine_(engine) {}

  /// Valid until the next call. Throws if it cannot be read or parsed.
  const Parsed& get(const Jobspec& jobspec);
  /// What `get` has just parsed, or had parsed before; null for options without a script.
  const Input* text_of(const Jobspec& jobspec);
  /// Whoever feeds a pipe may change other files while we wait for it.
  void note_wait() { waited_until_ = this_instant(); }
  /// What a manifest means depends on the graph.
  void forget() {
    files_.clear();
    bytes_ = 0;
  }

  /// The classes and queues that manifests may name. Never null.
  const std::shared_ptr<const kube::Catalog>& catalog() const { return catalog_; }
  void use_catalog(std::shared_ptr<const kube::Catalog> catalog);

  /// What a batch script means here. If it is empty, that is what it means on any machine.
  std::function<Request(const slurm::JobOptions&)> translate_script;

 private:
  struct File : Parsed {
    /// Empty for a pipe, which is read every time.
    std::optional<FileVersion> version = {};
    Instant looked_at = 0;
    std::string text = {};
    /// It is not so new that a further change could leave its version the same.
    bool is_settled = false;
  };

  File& read(const std::string& path, File* known);
  Parsed parse(const Input& input);
  Parsed parse_script(const Input* script, std::string_view typed);

  const Engine& engine_;
  std::shared_ptr<const kube::Catalog> catalog_ = std::make_shared<kube::Catalog>();
  JobspecReader reader_;
  DocumentCache manifests_{kMaxJobspecValues};
  std::unordered_map<std::string, File> files_;
  Parsed last_text_;
  Input last_file_;
  std::size_t bytes_ = 0;
  Instant waited_until_ = 0;
};

}  // namespace rq
