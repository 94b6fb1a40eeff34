// Words for messages: suggestions for a mistyped name, plurals and case.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace rq {

/// "; did you mean 'NAME'?" for the known name nearest to a mistyped one, or "" if none is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string_view> known);

/// "unknown WHAT 'TYPED'", a suggestion if there is one, and the valid names.
std::string unknown_choice(std::string_view what, std::string_view typed,
                           std::span<const std::string_view> known);

/// Throws that as an Error, unless the name is known. Returns its index.
std::size_t check_choice(std::string_view what, std::string_view typed,
                         std::span<const std::string_view> known);

/// "nodes", "switches", "proxies", "chassis"
std::string plural_of(std::string_view noun);

/// "1 node", "2 nodes"
std::string counted(std::int64_t count, std::string_view noun);

/// "a, b and c"
std::string in_a_row(std::span<const std::string> words);

/// ASCII only.
std::string lower_case(std::string_view text);

}  // namespace rq
