#include "match/score/policy.hpp"

#include <fmt/core.h>

#include <array>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"

namespace rq {
namespace {

using enum Policy::Basis;

struct NamedPolicy {
  std::string_view name;
  Policy policy;
};

constexpr NamedPolicy kPolicies[] = {
    {"first", {.highest_first = true, .node_centric = true, .stops_early = true}},
    {"firstnodex",
     {.highest_first = true, .node_centric = true, .whole_nodes = true, .stops_early = true}},
    {"low", {}},
    {"high", {.highest_first = true}},
    {"lonode", {.node_centric = true}},
    {"hinode", {.highest_first = true, .node_centric = true}},
    {"lonodex", {.node_centric = true, .whole_nodes = true}},
    {"hinodex", {.highest_first = true, .node_centric = true, .whole_nodes = true}},
    {"locality", {.basis = kLocality, .node_centric = true}},
    {"variation", {.basis = kPerformanceClass}},
    {"pack", {.load = Policy::Load::kPack}},
    {"spread", {.load = Policy::Load::kSpread}},
};

constexpr auto kNames = [] {
  std::array<std::string_view, std::size(kPolicies) + 1> names;
  for (std::size_t i = 0; i < std::size(kPolicies); ++i) names[i] = kPolicies[i].name;
  names.back() = "best:N";
  return names;
}();

Policy parse_sample(std::string_view count) {
  const auto sample = parse_integer(count);
  if (!sample || *sample < 1) {
    throw Error(fmt::format("the N of best:N must be a whole number above 0, not '{}'", count));
  }
  return {.stops_early = true, .sample = static_cast<std::size_t>(*sample)};
}

bool parse_choice(std::string_view key, std::string_view value, std::string_view yes,
                  std::string_view no) {
  if (value != yes && value != no) throw Error(unknown_choice(key, value, std::array{yes, no}));
  return value == yes;
}

Policy parse_settings(std::string_view text) {
  constexpr std::string_view kKeys[] = {"policy", "node_centric", "node_exclusive",
                                        "stop_on_1_matches"};
  Policy policy{.highest_first = true};
  for (const std::string_view setting : split(text, " \t")) {
    const std::string_view key = setting.substr(0, setting.find('='));
    const std::string_view value = setting.substr(std::min(key.size() + 1, setting.size()));
    if (key == "policy") {
      policy.highest_first = parse_choice(key, value, "high", "low");
    } else if (key == "node_centric") {
      policy.node_centric = parse_choice(key, value, "true", "false");
    } else if (key == "node_exclusive") {
      policy.whole_nodes = parse_choice(key, value, "true", "false");
    } else if (key == "stop_on_1_matches") {
      policy.stops_early = parse_choice(key, value, "true", "false");
    } else {
      throw Error(unknown_choice("policy setting", key, kKeys));
    }
  }
  return policy;
}

}  // namespace

Policy parse_policy(std::string_view text) {
  for (const NamedPolicy& known : kPolicies) {
    if (known.name == text) return known.policy;
  }
  if (text.starts_with("best:")) return parse_sample(text.substr(5));
  if (text.find('=') != std::string_view::npos) return parse_settings(text);
  throw Error(unknown_choice("match policy", text, kNames));
}

std::span<const std::string_view> policy_names() { return kNames; }

}  // namespace rq
