#include "t/service/objects.hpp"

#include <fmt/core.h>

#include "base/numbers.hpp"
#include "base/split.hpp"
#include "io/document_builder.hpp"

namespace rq::test {

std::string node_json(std::string_view name, int cpus, std::string_view labels) {
  return fmt::format(R"({{"metadata": {{"name": "{}", "resourceVersion": "7", "labels": {{{}}}}},)"
                     R"( "status": {{"allocatable": {{"cpu": "{}", "pods": "110"}}}}}})",
                     name, labels, cpus);
}

TestPod TestPod::on(std::string_view other_node) const {
  TestPod bound = *this;
  bound.node = other_node;
  return bound;
}

std::string TestPod::json() const {
  return fmt::format(
      R"({{"kind": "Pod", "metadata": {{{0} "name": "{1}", "namespace": "ns", "uid": "uid-{1}",)"
      R"( "resourceVersion": "8", "labels": {{"kueue.x-k8s.io/pod-group-name": "{2}"}},)"
      R"( "annotations": {{{3} "kueue.x-k8s.io/pod-group-total-count": "{4}"}}}},)"
      R"( "spec": {{{5} "nodeName": "{6}",)"
      R"( "containers": [{{"resources": {{"requests": {{"cpu": "{7}"}}}}}}]}}, "status": {8}}})",
      metadata, name, gang, annotations, size, spec, node, cpus, status);
}

std::string event_json(std::string_view type, std::string_view object) {
  return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, object);
}

std::string list_json(std::string_view items, std::string_view next) {
  return fmt::format(
      R"({{"metadata": {{"resourceVersion": "5", "continue": "{}"}}, "items": [{}]}})", next,
      items);
}

std::string json_at(const std::string& json, std::string_view path) {
  if (!starts_like_json(json)) return "not JSON: " + json;
  const Document document = read_json({"reply", json}, kUnbounded);
  std::optional<Value> value = document.roots().items()[0];
  for (const std::string_view key : split(path, "/")) {
    if (value->is_map()) {
      value = value->find(key);
    } else if (const std::size_t index = *parse_integer(key); index < value->items().size()) {
      value = value->items()[index];
    } else {
      value.reset();
    }
    if (!value) return "absent";
  }
  if (!value->is_list()) return std::string(value->text());
  std::string text;
  for (const Value item : value->items()) text.append(text.empty() ? "" : " ").append(item.text());
  return text;
}

}  // namespace rq::test
