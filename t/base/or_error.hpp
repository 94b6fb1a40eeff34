#pragma once

#include <string>

#include "base/error.hpp"

namespace rq {

/// The text that the action returns, or the message of the Error that it throws.
template <class Action>
std::string or_error(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace rq
