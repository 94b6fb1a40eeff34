// The folder of --keep: a saved state, and a journal of the requests that have changed it since.
// Both have the number of their generation, and a new state is what makes a generation count.
#pragma once

#include "io/open_file.hpp"
#include "live/http.hpp"
#include "site/site.hpp"

namespace rq::service {

class Keep {
 public:
  /// Makes the folder if it is absent. Throws if that fails, or if another process has it.
  explicit Keep(std::string folder);

  /// Empty if nothing has been kept yet.
  std::optional<std::string> state_file() const;
  /// The requests since that state. One that a crash cut short was never answered, and is left out.
  std::vector<HttpRequest> journal() const;

  /// Returns once it is on the disk. If it throws, the journal is as it was.
  void append(const HttpRequest& request);
  /// The journal has grown to where it is quicker to save the state.
  bool needs_checkpoint() const;
  /// Begins a generation with the site as it is, and with these requests. If it throws, the old one
  /// still holds.
  void checkpoint(Site& site, std::span<const HttpRequest> requests);

 private:
  std::string path_of(std::int64_t generation, std::string_view kind) const;

  std::string folder_;
  std::optional<OpenFile> lock_;
  std::unique_ptr<OpenFile> journal_;
  /// 0 before the first.
  std::int64_t generation_ = 0;
  std::size_t journal_bytes_ = 0;
  std::size_t state_bytes_ = 0;
};

}  // namespace rq::service
