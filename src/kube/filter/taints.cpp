#include "kube/filter/taints.hpp"

#include <algorithm>

namespace rq::kube {
namespace {

constexpr std::string_view kTaintPrefix = "taint:";

std::string read_effect(const Field& effect) {
  return std::string(effect.choice({"NoSchedule", "PreferNoSchedule", "NoExecute"}));
}

Taint read_taint(const Field& item) {
  return {std::string(item.required("key").text()), std::string(item["value"].text()),
          read_effect(item.required("effect"))};
}

Toleration read_toleration(const Field& item) {
  Toleration toleration{std::string(item["key"].text())};
  if (!item["effect"].text().empty()) toleration.effect = read_effect(item["effect"]);
  if (item["operator"].choice({"Equal", "Exists"}) == "Exists") {
    if (!item["value"].text().empty()) item["value"]->fail("the operator Exists takes no value");
  } else {
    if (toleration.key.empty()) item->fail("a toleration without a key needs `operator: Exists`");
    toleration.value = item["value"].text();
  }
  return toleration;
}

bool tolerates(std::span<const Toleration> tolerations, std::string_view key,
               std::string_view value, std::string_view effect) {
  return effect == "PreferNoSchedule" || std::ranges::any_of(tolerations, [&](const Toleration& t) {
           return (t.effect.empty() || t.effect == effect) && (t.key.empty() || t.key == key) &&
                  (!t.value || *t.value == value);
         });
}

/// The key of a taint that keeps the pod off the node, if there is one. A cordon comes first.
std::optional<std::string_view> find_untolerated(std::span<const Toleration> tolerations,
                                                 const Properties& node) {
  std::optional<std::string_view> found;
  for (auto taint = node.lower_bound(kTaintPrefix);
       taint != node.end() && taint->first.starts_with(kTaintPrefix); ++taint) {
    const std::string_view name = std::string_view(taint->first).substr(kTaintPrefix.size());
    const std::size_t colon = name.rfind(':');
    const std::string_view key = name.substr(0, colon);
    if (tolerates(tolerations, key, taint->second, name.substr(colon + 1))) continue;
    if (!found || key == kCordonTaint) found = key;
  }
  return found;
}

class TaintFilter final : public NodeFilter {
 public:
  explicit TaintFilter(std::vector<Toleration> tolerations)
      : NodeFilter(key_of(tolerations)), tolerations_(std::move(tolerations)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return !find_untolerated(tolerations_, graph.properties(node));
  }
  std::string reason(const Graph& graph, VertexId node) const override {
    const std::string taint(find_untolerated(tolerations_, graph.properties(node)).value_or(""));
    return taint == kCordonTaint ? "cordoned" : "with the taint " + taint;
  }
  bool depends_on(std::string_view property) const override {
    return property.starts_with(kTaintPrefix);
  }

 private:
  static std::string key_of(std::span<const Toleration> tolerations) {
    std::string key = "taints";
    for (const Toleration& toleration : tolerations) {
      append_to_key(key += '~', toleration.key);
      append_to_key(key, toleration.effect);
      if (toleration.value) append_to_key(key, *toleration.value);
    }
    return key;
  }

  std::vector<Toleration> tolerations_;
};

}  // namespace

std::vector<Taint> read_taints(const Field& list) { return list.read_items(read_taint); }

std::vector<Toleration> read_tolerations(const Field& list) {
  return list.read_items(read_toleration);
}

bool tolerates(std::span<const Toleration> tolerations, const Taint& taint) {
  return tolerates(tolerations, taint.key, taint.value, taint.effect);
}

std::string property_of(const Taint& taint) {
  return std::string(kTaintPrefix) + taint.key + ':' + taint.effect;
}

FilterPtr taint_filter(std::vector<Toleration> tolerations) {
  return std::make_shared<TaintFilter>(std::move(tolerations));
}

}  // namespace rq::kube
