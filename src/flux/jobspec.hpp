// Flux's jobspecs, read as requests.
#pragma once

#include <cstddef>

#include "io/document_cache.hpp"
#include "io/input.hpp"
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
  DocumentCache documents_{kMaxJobspecValues};
};

}  // namespace rq
