// Each option with its help and its check, which runs before a large machine is loaded for nothing.
#include "site/options.hpp"

#include <fmt/format.h>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "base/units.hpp"
#include "flux/result_writer.hpp"
#include "match/score/policy.hpp"
#include "site/load.hpp"
#include "slurm/values.hpp"

namespace rq {
namespace {

using enum SiteOption::Topic;
using enum SiteOption::Repeats;
using Text = std::string_view;

std::vector<std::string> list_of(Text value) {
  const std::vector<Text> items = split(value, ", ");
  return {items.begin(), items.end()};
}

}  // namespace

std::span<const SiteOption> site_options() {
  static const SiteOption options[] = {
      {kMachine, "resume", "", "FILE", "go on from what `save` wrote",
       [](SiteOptions& o, Text value) {
         if (value.empty()) throw Error("it needs a file");
         o.resume_file = value;
       }},
      {kMachine, "load-format", "f", "FORMAT",
       fmt::format("{}; by default told from the content", fmt::join(load_format_names(), ", ")),
       [](SiteOptions& o, Text value) {
         if (!value.empty()) check_choice("format", value, load_format_names());
         o.load_format = value;
       }},
      {kMachine, "load-allowlist", "W", "TYPES", "load only these types",
       [](SiteOptions& o, Text value) { o.load.allowlist = list_of(value); }, kListsJoin},
      {kMachine, "divisible", "", "TYPES", "share out these types' pools by the unit",
       [](SiteOptions& o, Text value) { o.settings.divisible = list_of(value); }, kListsJoin},
      {kMachine, "reserve-vtx-vec", "r", "N", "a hint of the graph's size",
       [](SiteOptions& o, Text value) {
         o.load.expected_vertices = parse_limit(value, kHighestVertexLimit);
       }},
      {kMachine, "max-vertices", "", "N",
       fmt::format("refuse a larger graph ({})", LoadOptions().max_vertices),
       [](SiteOptions& o, Text value) {
         o.load.max_vertices = parse_limit(value, kHighestVertexLimit);
       }},
      {kMachine, "max-file-size", "", "N",
       fmt::format("refuse a file of more bytes ({} GiB)", kDefaultMaxFileBytes >> 30),
       [](SiteOptions& o, Text value) { o.max_file_bytes = parse_limit(value, kUnbounded); }},
      {kKubernetes, "topology", "", "LABELS", "make levels of these node labels, widest first",
       [](SiteOptions& o, Text value) { o.load.topology = list_of(value); }, kListsJoin},
      {kKubernetes, "pods", "", "FILE", "book the running pods",
       [](SiteOptions& o, Text value) { o.pods_file = value; }},
      {kKubernetes, "objects", "", "FILE",
       "read classes, queues, volumes and more; may be repeated",
       [](SiteOptions& o, Text value) { o.object_files.emplace_back(value); }, kEachCounts},
      {kKubernetes, "gang-within", "", "LEVEL", "place all of a manifest's pods in one zone, say",
       [](SiteOptions& o, Text value) { o.gang_level = value; }},
      {kKubernetes, "enable-admission-plugins", "", "NAMES",
       "ExtendedResourceToleration, if the API server has it on",
       [](SiteOptions& o, Text value) {
         constexpr Text kPlugins[] = {"ExtendedResourceToleration"};
         for (const std::string& name : list_of(value)) check_choice("plugin", name, kPlugins);
         o.tolerates_extended_resources = !list_of(value).empty();
       },
       kListsJoin},

      {kSlurm, "state", "", "FILE",
       "read what scontrol, sacctmgr or sshare printed, or a folder of such files; may be repeated",
       [](SiteOptions& o, Text value) { o.state_files.emplace_back(value); }, kEachCounts},
      {kSlurm, "now", "", "TIME", "the date on the clock; by default that of the state files",
       [](SiteOptions& o, Text value) { o.now = slurm::parse_date(value); }},
      {kSlurm, "user", "", "NAME", "the one who asks",
       [](SiteOptions& o, Text value) { o.user = value; }},

      {kMatching, "match-policy", "P", "POLICY",
       fmt::format("{}, slurm; by default first, or slurm on a Slurm cluster",
                   fmt::join(policy_names(), ", ")),
       [](SiteOptions& o, Text value) {
         if (value != "slurm") {
           parse_policy(value);
           o.settings.policy = value;
         }
         o.picks_as_slurm = value == "slurm";
       }},
      {kMatching, "match-subsystems", "S", "NAMES",
       "CA (the default), PA, C+PA, ALL and the like, or subsystems joined by +",
       [](SiteOptions& o, Text value) { o.settings.subsystems = value; }},
      {kMatching, "traverser-policy", "T", "NAME", "simple (the default), flexible",
       [](SiteOptions& o, Text value) {
         is_flexible({.traverser = std::string(value)});
         o.settings.traverser = value;
       }},
      {kMatching, "prune-filters", "p", "HIGH:LOW",
       "count free LOW at each HIGH (ALL:core,ALL:node); may be repeated",
       [](SiteOptions& o, Text value) {
         o.settings.prune_filters = fmt::format("{}", fmt::join(list_of(value), ","));
       },
       kListsJoin},
      {kMatching, "match-format", "F", "FORMAT",
       fmt::format("{}; by default simple", fmt::join(match_format_names(), ", ")),
       [](SiteOptions& o, Text value) {
         check_choice("format", value, match_format_names());
         o.match_format = value;
       }},
      {kMatching, "queues", "", "FILE", "declare queues, quotas and priority classes",
       [](SiteOptions& o, Text value) { o.queue_file = value; }},
  };
  return options;
}

void set_option(SiteOptions& options, std::string_view name, std::string_view value) {
  std::vector<Text> names;
  for (const SiteOption& option : site_options()) names.push_back(option.name);
  const SiteOption& option = site_options()[check_choice("option", name, names)];
  try {
    option.apply(options, value);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace rq
