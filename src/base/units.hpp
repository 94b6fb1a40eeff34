// Amounts with units, such as GiB and kW.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/numbers.hpp"

namespace rq {

/// `amount` of unit `from` in unit `to`, rounded up and saturating at kUnbounded. Knows SI and
/// binary prefixes on any base unit ("GiB", "kW", "MB/s"). Empty if the two do not convert.
std::optional<Amount> convert_units(Amount amount, std::string_view from, std::string_view to);

/// For people: "12", "64 GB", "2.8 TiB" for so many bytes, "1.5 W" for 1500 mW.
std::string size_text(Amount amount, std::string_view unit);

/// The unit without its prefix: "B" for "GiB".
std::string_view base_unit(std::string_view unit);

/// The value of an option such as --max-vertices. Throws unless it is from 1 to `most`.
std::int64_t parse_limit(std::string_view text, std::int64_t most);

}  // namespace rq
