// A saved state as a file: JSON, compressed with gzip, whose checksum shows damage.
#pragma once

#include "io/input.hpp"
#include "state/saved.hpp"

namespace rq::saved {

inline constexpr std::string_view kFormatName = "resource-query state";
inline constexpr int kFormatVersion = 1;

/// The JSON.
std::string text_of(const State& state);
/// Whether the text begins as that does.
bool is_state(const Input& input);
/// Throws if it is something else, damaged, or of a later version.
State read_state(const Input& input);

}  // namespace rq::saved
