#include "capi/configuration.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "base/units.hpp"
#include "flux/result_writer.hpp"
#include "match/score/policy.hpp"
#include "site/load.hpp"

namespace rq::capi {
namespace {

using Text = std::string_view;

std::vector<std::string> list_of(Text value) {
  const std::vector<Text> items = split(value, ", ");
  return {items.begin(), items.end()};
}

struct Option {
  Text key;
  void (*set)(Configuration&, Text);
};

/// A policy is parsed here only so that a bad one is refused by the call that gave it.
constexpr Option kOptions[] = {
    {"load-format",
     [](Configuration& c, Text value) {
       if (!value.empty()) check_choice("format", value, load_format_names());
       c.load_format = value;
     }},
    {"load-allowlist", [](Configuration& c, Text value) { c.load.allowlist = list_of(value); }},
    {"divisible", [](Configuration& c, Text value) { c.settings.divisible = list_of(value); }},
    {"max-vertices",
     [](Configuration& c, Text value) {
       c.load.max_vertices = parse_limit(value, kHighestVertexLimit);
     }},
    {"max-file-size",
     [](Configuration& c, Text value) { c.max_file_bytes = parse_limit(value, kUnbounded); }},
    {"topology", [](Configuration& c, Text value) { c.load.topology = list_of(value); }},
    {"gang-within", [](Configuration& c, Text value) { c.gang_level = value; }},
    {"match-policy",
     [](Configuration& c, Text value) {
       parse_policy(value);
       c.settings.policy = value;
     }},
    {"match-subsystems", [](Configuration& c, Text value) { c.settings.subsystems = value; }},
    {"traverser-policy",
     [](Configuration& c, Text value) {
       is_flexible({.traverser = std::string(value)});
       c.settings.traverser = value;
     }},
    {"prune-filters", [](Configuration& c, Text value) { c.settings.prune_filters = value; }},
    {"match-format",
     [](Configuration& c, Text value) {
       check_choice("format", value, match_format_names());
       c.match_format = value;
     }},
};

}  // namespace

void Configuration::set(std::string_view key, std::string_view value) {
  std::vector<Text> keys;
  for (const Option& option : kOptions) keys.push_back(option.key);
  check_choice("option", key, keys);
  try {
    std::ranges::find(kOptions, key, &Option::key)->set(*this, value);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", key, error.what()));
  }
}

}  // namespace rq::capi
