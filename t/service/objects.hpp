#pragma once

#include <string>
#include <string_view>

namespace rq::test {

/// `labels` are members of a JSON object.
std::string node_json(std::string_view name, int cpus, std::string_view labels = "");

/// Its UID is its name after "uid-".
struct TestPod {
  std::string name;
  int cpus = 1;
  std::string gang = {};
  int size = 0;
  std::string node = {};
  /// Further members of these objects, each followed by a comma.
  std::string spec = {};
  std::string annotations = {};
  std::string metadata = {};
  std::string status = "{}";

  TestPod on(std::string_view other_node) const;
  std::string json() const;
};

std::string event_json(std::string_view type, std::string_view object);
std::string list_json(std::string_view items, std::string_view next = "");

/// What lies at a path of keys and indices, such as "nodes/0": a scalar's text, a list's scalars
/// joined by spaces, or "absent".
std::string json_at(const std::string& json, std::string_view path);

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace rq::test
