#include "base/error.hpp"

#include <fmt/core.h>

namespace rq {

std::string Error::located(std::string_view file, int line, std::string_view cause) {
  if (line <= 0) return fmt::format("{}: {}", file, cause);
  return fmt::format("{}:{}: {}", file, line, cause);
}

}  // namespace rq
