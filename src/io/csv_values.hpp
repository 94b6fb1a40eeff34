#pragma once

#include <optional>
#include <string_view>

#include "base/numbers.hpp"

// Numbers, durations and dates as they are spelt in the cells of tables.
namespace rq {

/// Without spaces at either end, no-break ones too.
std::string_view trimmed(std::string_view text);

/// A number below 1e15 with this decimal mark, whose thousands may be set apart by the other mark,
/// by spaces or by apostrophes.
std::optional<double> parse_decimal(std::string_view text, char decimal_mark);

/// '.' or ',' if the text is a number with only that one as the decimal mark, and otherwise 0.
char evident_decimal_mark(std::string_view text);

/// The seconds in "[D-]HH:MM:SS" or "MM:SS", either with decimals.
std::optional<double> parse_clock_duration(std::string_view text);

/// Whether it starts as a timestamp does, which is far quicker to tell than its value.
bool starts_with_date(std::string_view text);

/// The seconds since 1970 of "2021-10-05T11:26:12", or of the same with a space or slashes, without
/// seconds or with a zone.
std::optional<Time> parse_timestamp(std::string_view text);

}  // namespace rq
