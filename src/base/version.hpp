// The version of this release.
#pragma once

#include <string_view>

namespace rq {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace rq
