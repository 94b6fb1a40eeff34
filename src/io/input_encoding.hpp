// The steps of decode_input. `name` is the file's, for errors.
#pragma once

#include <cstddef>

#include "base/error.hpp"

namespace rq {

Error too_large(std::string_view name, std::size_t max_bytes);

bool is_gzip(std::string_view bytes);
/// Allocates nothing until it knows that the result is within `max_bytes`.
std::string gunzip(std::string_view name, std::string_view bytes, std::size_t max_bytes);

/// Converts UTF-16 of either byte order, and drops a byte-order mark.
void convert_to_utf8(std::string_view name, std::string& bytes);

/// Turns CRLF and lone CR into LF.
void convert_line_ends(std::string& text);

}  // namespace rq
