#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace rq {

/// The first line of the Error that `action` throws, or "" if it throws none.
template <typename Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(0, message.find('\n')));
  }
  return "";
}

}  // namespace rq
