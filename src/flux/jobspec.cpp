// Reads a jobspec's version, tasks and attributes.
#include "flux/jobspec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/spelling.hpp"
#include "flux/constraint.hpp"
#include "flux/resources.hpp"

namespace rq {
namespace {

template <std::size_t N>
using Keys = std::array<std::string_view, N>;

constexpr Keys<4> kTopKeys = {"version", "resources", "tasks", "attributes"};
constexpr Keys<5> kTaskKeys = {"command", "slot", "count", "distribution", "attributes"};
constexpr Keys<2> kAttributeKeys = {"system", "user"};
constexpr Keys<2> kPlacementKeys = {"duration", "constraints"};
constexpr Keys<12> kSystemKeys = {"duration", "constraints", "queue",        "environment",
                                  "cwd",      "job",         "shell",        "files",
                                  "bank",     "project",     "dependencies", "preemptible-after"};
constexpr std::int64_t kLastVersion = 9999;

bool is_among(std::string_view key, std::span<const std::string_view> known) {
  return std::find(known.begin(), known.end(), key) != known.end();
}

void warn_of_unknown(Value key, std::string_view what, std::span<const std::string_view> known,
                     Warnings& warnings) {
  warnings.push_back(
      key.located(fmt::format("unknown {} {} is ignored{}", what, quote_briefly(key.text()),
                              did_you_mean(key.text(), known))));
}

void check_string(Value value) {
  if (value.is_list() || value.is_map()) value.fail_expecting("a string");
}

void check_task_count(Value count) {
  if (count.members().size() != 1) {
    count.fail("a task's 'count' must have exactly one of 'per_slot', 'per_resource' and 'total'");
  }
  const auto [key, value] = count.members()[0];
  if (key.text() == "per_resource" && value.is_map()) {
    check_string(value.at("type"));
    check_string(value.at("count"));
  } else {
    check_string(value);
  }
}

/// Tasks play no part in a match, so only their form is checked.
void check_task(Value task, Warnings& warnings) {
  if (!task.is_map()) task.fail_expecting("a task: a map with 'command', 'slot' and 'count'");
  for (const auto [key, value] : task.members()) {
    const std::string_view name = key.text();
    if (name == "command") {
      for (const Value argument : value.items()) check_string(argument);
    } else if (name == "count") {
      check_task_count(value);
    } else if (name == "slot" || name == "distribution") {
      if (!value.is_scalar()) value.fail_expecting("a string");
    } else if (name == "attributes") {
      if (!value.is_map()) value.fail_expecting("a map");
    } else {
      warn_of_unknown(key, "task key", kTaskKeys, warnings);
    }
  }
  for (const std::string_view required : {"command", "slot"}) {
    if (!task.find(required)) task.fail(fmt::format("the task lacks a '{}'", required));
  }
  // Fluxion lets any third key stand in for the count.
  if (task.members().size() < 3) task.fail("the task lacks a 'count'");
}

Time read_duration(Value value) {
  const std::optional<double> seconds = value.try_number();
  if (!seconds || *seconds < 0 || *seconds > kHorizon) {
    value.fail_expecting(fmt::format("a number of seconds from 0 to {}", kHorizon));
  }
  return static_cast<Time>(std::ceil(*seconds));
}

void check_environment(Value environment) {
  if (!environment.is_map()) return;
  for (const Member variable : environment.members()) check_string(variable.value);
}

/// RFC 14 allows attributes that we do not know, but a misspelt one would misplace the job.
void note_unknown_attribute(Value system, Value key, Warnings& warnings) {
  for (const std::string_view& meant : kPlacementKeys) {
    const std::string suggestion = did_you_mean(key.text(), {&meant, 1});
    if (!suggestion.empty() && !system.find(meant)) {
      key.fail(fmt::format("unknown system attribute '{}'{}", key.text(), suggestion));
    }
  }
  warn_of_unknown(key, "system attribute", kSystemKeys, warnings);
}

void read_system_attributes(Value system, Request& request) {
  if (system.is_null() || (system.is_list() && system.items().empty())) return;
  if (system.is_scalar()) {
    request.warnings.push_back(system.located("'system' is not a map, and is ignored"));
    return;
  }
  for (const auto [key, value] : system.members()) {
    const std::string_view name = key.text();
    if (name == "duration") {
      request.duration = read_duration(value);
    } else if (name == "constraints") {
      request.constraint = parse_constraint(value);
    } else if (name == "queue") {
      if (!value.is_null()) request.queue = value.text();
    } else if (name == "job") {
      const std::optional<Value> own = value.is_map() ? value.find("name") : std::nullopt;
      if (own && own->is_scalar()) request.name = own->text();
    } else if (name == "cwd") {
      check_string(value);
    } else if (name == "environment") {
      check_environment(value);
    } else if (name == "dependencies") {
      if (value.is_null() || (value.is_list() && value.items().empty())) continue;
      request.warnings.push_back(
          key.located("'dependencies' are ignored: no job waits for another"));
    } else if (!is_among(name, kSystemKeys)) {
      note_unknown_attribute(system, key, request.warnings);
    }
  }
}

Value first_document(const Document& document, Warnings& warnings) {
  std::optional<Value> first;
  for (const Value root : document.roots().items()) {
    if (root.is_null()) continue;
    if (first) {
      warnings.push_back(root.located("a jobspec is one YAML document; the rest is ignored"));
      break;
    }
    first = root;
  }
  if (!first) throw Error(document.name(), 0, "the jobspec is empty");
  return *first;
}

/// The resources are the `known` ones, if those are given.
Request read_request(const Document& document, const std::vector<Entry>* known = nullptr) {
  Request request{document.name()};
  const Value top = first_document(document, request.warnings);
  if (!top.is_map()) {
    top.fail("a jobspec must be a map with 'version', 'resources', 'tasks' and 'attributes'");
  }
  top.allow_keys(kTopKeys);
  const auto section = [&](std::string_view key) {
    const std::optional<Value> value = top.find(key);
    if (!value) top.fail(fmt::format("the jobspec lacks '{}'", key));
    return *value;
  };

  const Value version = section("version");
  if (const std::int64_t number = version.integer(); number < 1 || number > kLastVersion) {
    version.fail_expecting(fmt::format("from 1 to {}", kLastVersion));
  }
  if (known != nullptr) {
    request.resources = *known;
  } else {
    request.resources = parse_resources(section("resources"), request.warnings);
  }
  for (const Value task : section("tasks").items()) check_task(task, request.warnings);
  if (const Value attributes = section("attributes"); !attributes.is_null()) {
    attributes.allow_keys(kAttributeKeys);
    if (const auto system = attributes.find("system")) read_system_attributes(*system, request);
  }
  return request;
}

}  // namespace

Request parse_jobspec(const Input& input) {
  return read_request(Document::parse(input, kMaxJobspecValues));
}

// yaml-cpp builds its tables on first use, which would otherwise triple the first job's wait.
JobspecReader::JobspecReader() {
  Document::parse({"", "a:\n  - b: [\"c\", 'd']  # e\n    f: {g: h}\n"});
}

Request JobspecReader::parse(const Input& input) {
  // What is stepped over is not counted, so the text must be too short to have too many values.
  const bool is_short_json = input.text.size() < kMaxJobspecValues && starts_like_json(input.text);
  return is_short_json ? parse_json(input) : read_request(documents_.parse(input));
}

Request JobspecReader::parse_json(const Input& input) {
  const std::array recurring{&resources_, &tasks_, &environment_};
  const Document document = Document::parse(input, kMaxJobspecValues, recurring);
  const std::optional<std::size_t> known = resources_.known();
  Request request = read_request(document, known ? &entries_[*known] : nullptr);
  // A part that is stepped over would not be warned of again.
  if (!request.warnings.empty()) return request;
  if (const auto number = resources_.remember()) entries_[*number] = request.resources;
  tasks_.remember();
  environment_.remember();
  return request;
}

}  // namespace rq
