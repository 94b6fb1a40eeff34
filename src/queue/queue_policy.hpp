#pragma once

#include <span>
#include <string_view>

namespace rq {

std::span<const std::string_view> queue_policy_names();

}  // namespace rq
