// The folder of --keep: a saved state, and a journal of the requests that have changed it since.
// Both have the number of their generation, and a new state is what makes a generation count.
#pragma once

#include "live/http.hpp"
#include "site/site.hpp"

namespace rq::service {

class Keep {
 public:
  /// Makes the folder if it is absent. Throws if that fails, or if another process has it.
  explicit Keep(std::string folder);
  Keep(const Keep&) = delete;
  Keep& operator=(const Keep&) = delete;

  /// Empty if nothing has been kept yet.
  std::optional<std::string> state_file() const;
  /// The requests since that state. One that a crash cut short was never answered, and is left out.
  std::vector<HttpRequest> journal() const;

  /// Returns once it is on the disk. If it throws, the journal is as it was.
  void append(const HttpRequest& request);
  /// The journal has grown to where it is quicker to save the state.
  bool is_due() const;
  /// Begins a generation with the site as it is, and with these requests. If it throws, the old one
  /// still holds.
  void renew(Site& site, std::span<const HttpRequest> requests);

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    Descriptor(const std::string& path, int flags);
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(Descriptor&& other) noexcept {
      std::swap(number, other.number);
      return *this;
    }

    int number = -1;
  };

  std::string path_of(std::int64_t generation, std::string_view kind) const;

  std::string folder_;
  Descriptor lock_;
  Descriptor journal_;
  /// 0 before the first.
  std::int64_t generation_ = 0;
  std::size_t journal_bytes_ = 0;
  std::size_t state_bytes_ = 0;
};

}  // namespace rq::service
