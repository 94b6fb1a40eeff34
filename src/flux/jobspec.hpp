// Flux's jobspecs, read as requests.
#pragma once

#include <array>
#include <cstddef>

#include "io/document_cache.hpp"
#include "io/input.hpp"
#include "io/recurring_member.hpp"
#include "request/request.hpp"

namespace rq {

inline constexpr std::size_t kMaxJobspecBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxJobspecValues = 200'000;

/// Reads an RFC 14 or RFC 25 jobspec, in YAML or JSON. Throws with file, line and cause.
Request parse_jobspec(const Input& input);

/// Reads many jobspecs, and is quick on those laid out like an earlier one. For one thread.
class JobspecReader {
 public:
  JobspecReader();

  /// Equal to parse_jobspec, errors included.
  Request parse(const Input& input);

 private:
  static constexpr std::size_t kKnownResources = 64;

  Request parse_json(const Input& input);

  DocumentCache documents_{kMaxJobspecValues};
  /// Flux's tools write JSON, in which mostly the name, the folder and the command are new.
  RecurringMember resources_{{"resources"}, kKnownResources};
  RecurringMember tasks_{{"tasks"}, 4};
  RecurringMember environment_{{"attributes", "system", "environment"}, 1};
  /// What each remembered text of `resources_` means.
  std::array<std::vector<Entry>, kKnownResources> entries_;
};

}  // namespace rq
