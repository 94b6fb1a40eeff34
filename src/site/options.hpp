// The one table of options, which the command line and the C API both set.
#pragma once

#include <functional>
#include <span>

#include "base/error.hpp"
#include "engine/settings.hpp"
#include "graph/load_options.hpp"

namespace rq {

namespace kube {
class Dump;
}

struct SiteOptions {
  /// "" for the built-in machine, or for one that comes from no file.
  std::string load_file = {};
  /// "" to tell it from the content.
  std::string load_format = {};
  LoadOptions load = {};
  std::size_t max_file_bytes = kDefaultMaxFileBytes;
  Settings settings = {};
  std::string match_format = "simple";
  /// "" for one queue.
  std::string queue_file = {};
  /// Kubernetes: the running pods, the files of classes and queues, and the level for all gangs.
  std::string pods_file = {};
  std::vector<std::string> object_files = {};
  std::string gang_level = {};
  bool tolerates_extended_resources = false;
  /// Slurm: what its commands printed, the date at which the clock shows 0, and who asks.
  std::vector<std::string> state_files = {};
  std::optional<Time> now = {};
  std::string user = {};
  /// Whether -P is `slurm`; empty if it was not given.
  std::optional<bool> picks_as_slurm = {};
  /// If it is set, it reads the machine and its objects from a cluster, in place of `load_file`.
  std::function<void(kube::Dump& dump, Warnings& warnings)> read_cluster = {};
  /// A saved state, in place of all the files above.
  std::string resume_file = {};
  /// Those of the table below that were given.
  std::vector<std::string_view> named = {};

  bool names(std::string_view option) const { return std::ranges::count(named, option) > 0; }
};

struct SiteOption {
  enum Topic { kMachine, kKubernetes, kSlurm, kMatching };
  /// What a command line means that gives it several times.
  enum Repeats { kLastCounts, kListsJoin, kEachCounts };

  Topic topic;
  std::string_view name;
  /// Its short form, or "".
  std::string_view letter;
  std::string_view value_name;
  std::string help;
  /// Throws, and changes nothing, if the value is bad on any machine.
  void (*set)(SiteOptions& options, std::string_view value);
  Repeats repeats = kLastCounts;

  void apply(SiteOptions& options, std::string_view value) const {
    set(options, value);
    options.named.push_back(name);
  }
};

std::span<const SiteOption> site_options();
/// By its long name. Throws an Error that names the option.
void set_option(SiteOptions& options, std::string_view name, std::string_view value);

}  // namespace rq
