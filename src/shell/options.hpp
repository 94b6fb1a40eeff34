#pragma once

#include <string>
#include <vector>

#include "engine/settings.hpp"
#include "graph/load_options.hpp"
#include "live/options.hpp"

namespace rq {

struct Options {
  /// "" for the built-in machine.
  std::string load_file;
  /// "" to tell it from the content.
  std::string load_format;
  LoadOptions load;
  std::size_t max_file_bytes = kDefaultMaxFileBytes;
  Settings settings;
  std::string match_format = "simple";
  /// "" for one queue.
  std::string queue_file;

  /// Kubernetes: the running pods, the files of classes and queues, and the level for all gangs.
  std::string pods_file;
  std::vector<std::string> object_files;
  std::string gang_level;

  std::string graph_output;
  std::string graph_format = "dot";
  std::string test_output;
  bool shows_times = false;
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
