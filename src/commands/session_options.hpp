#pragma once

#include <string>

#include "site/options.hpp"

namespace rq {

struct SessionOptions {
  SiteOptions site;

  std::string graph_output = {};
  std::string graph_format = "dot";
  std::string test_output = {};
  bool shows_times = false;
  bool json = false;
};

}  // namespace rq
