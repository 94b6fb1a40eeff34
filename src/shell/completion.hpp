#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "site/site.hpp"

namespace rq {

/// The ways to complete `word`, which follows `before` on the line. Empty if it is a file name.
/// A resource that has children ends in '/'.
std::optional<std::vector<std::string>> complete(Site& site, std::string_view before,
                                                 std::string_view word);

}  // namespace rq
