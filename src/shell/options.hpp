#pragma once

#include <string>
#include <vector>

#include "live/options.hpp"
#include "site/options.hpp"

namespace rq {

struct Options {
  SiteOptions site;

  std::string graph_output;
  std::string graph_format = "dot";
  std::string test_output;
  bool shows_times = false;
  bool json = false;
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
