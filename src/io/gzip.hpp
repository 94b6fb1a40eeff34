// Compresses text with zlib.
#pragma once

#include <string>
#include <string_view>

namespace rq {

/// Compresses for speed more than for size. `read_input` undoes it, and checks its checksum.
std::string gzip(std::string_view text);

}  // namespace rq
