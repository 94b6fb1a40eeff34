#pragma once

#include <string>
#include <vector>

#include "commands/session_options.hpp"
#include "live/options.hpp"

namespace rq {

struct Options : SessionOptions {
  bool has_prompt = true;
  /// Files of commands, or commands joined by ';'.
  std::vector<std::string> scripts;

  service::Options service;

  /// If not empty, print this and do nothing else.
  std::string information;
};

/// Throws an Error that names the option.
Options parse_options(const std::vector<std::string>& arguments);

}  // namespace rq
