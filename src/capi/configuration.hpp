#pragma once

#include <string>
#include <string_view>

#include "engine/settings.hpp"
#include "graph/load_options.hpp"

namespace rq::capi {

/// What rq_set_option gathers for rq_load.
struct Configuration {
  /// "" to tell it from the content.
  std::string load_format;
  LoadOptions load;
  std::size_t max_file_bytes = kDefaultMaxFileBytes;
  std::string gang_level;
  Settings settings;
  std::string match_format = "simple";

  /// Throws, and changes nothing, if the key is unknown or the value is bad on any machine.
  void set(std::string_view key, std::string_view value);
};

}  // namespace rq::capi
