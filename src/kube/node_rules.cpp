#include "kube/node_rules.hpp"

#include <algorithm>

namespace rq::kube {
namespace {

using Test = Requirement::Test;

constexpr std::string_view kOtherConstraint = "ruled out by a constraint";

std::optional<std::int64_t> as_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return parse_integer(text);
}

Test read_test(const Field& name) {
  const std::initializer_list<std::string_view> names = {"In",           "NotIn", "Exists",
                                                         "DoesNotExist", "Gt",    "Lt"};
  return static_cast<Test>(std::ranges::find(names, name.choice(names)) - names.begin());
}

Requirement read_requirement(const Field& item) {
  Requirement requirement{std::string(item.required("key").text()),
                          read_test(item.required("operator"))};
  if (requirement.label.empty()) item["key"]->fail("'key' is empty");
  item["values"].for_each_item([&](const Field& v) { requirement.values.emplace_back(v.text()); });
  std::ranges::sort(requirement.values);

  const std::size_t values = requirement.values.size();
  if (requirement.test == Test::kIn || requirement.test == Test::kNotIn) {
    if (values == 0) item->fail("the operators In and NotIn need values");
  } else if (requirement.test == Test::kGreater || requirement.test == Test::kLess) {
    if (values != 1) item->fail("the operators Gt and Lt need exactly one value");
  } else if (values != 0) {
    item->fail("the operators Exists and DoesNotExist take no values");
  }
  return requirement;
}

Requirement read_name_requirement(const Field& item) {
  Requirement requirement = read_requirement(item);
  item["key"].choice({"metadata.name"});
  item["operator"].choice({"In", "NotIn"});
  if (requirement.values.size() != 1) item->fail("matchFields takes exactly one value");
  requirement.label.clear();
  return requirement;
}

std::vector<Term> read_affinity(const Field& required) {
  constexpr std::string_view kTermKeys[] = {"matchExpressions", "matchFields"};
  const Field list = required.required("nodeSelectorTerms");
  if (!list.has_content()) list->fail("'nodeSelectorTerms' needs at least one term");
  std::vector<Term> terms;
  list.for_each_item([&](const Field& item) {
    item->allow_keys(kTermKeys);
    Term term = read_expressions(item["matchExpressions"]);
    item["matchFields"].for_each_item(
        [&](const Field& field) { term.push_back(read_name_requirement(field)); });
    // An empty term matches no node.
    if (!term.empty()) terms.push_back(std::move(term));
  });
  return terms;
}

/// Its length keeps a user's text from being mistaken for the key's own punctuation.
void append_text(std::string& key, std::string_view text) {
  key.append(std::to_string(text.size())).append(":").append(text);
}

void append_term(std::string& key, const Term& term) {
  for (const Requirement& requirement : term) {
    key += static_cast<char>('a' + static_cast<char>(requirement.test));
    append_text(key, requirement.label);
    for (const std::string& value : requirement.values) append_text(key, value);
  }
  key += ';';
}

std::string key_of(const NodeRules& rules) {
  std::string key = "pod ";
  append_text(key, rules.veto);
  append_term(key, rules.selector);
  if (rules.affinity) {
    key += '|';
    for (const Term& term : *rules.affinity) append_term(key, term);
  }
  for (const Toleration& toleration : rules.tolerations) {
    key += '~';
    append_text(key, toleration.key);
    append_text(key, toleration.effect);
    if (toleration.value) append_text(key, *toleration.value);
  }
  if (rules.also) key.append("&").append(rules.also->key());
  return key;
}

bool holds_on(const Requirement& requirement, const Graph& graph, VertexId node) {
  if (requirement.label.empty()) {
    const std::string name = graph.name(node);
    return requirement.holds(&name);
  }
  const Properties& labels = graph.properties(node);
  const auto label = labels.find(requirement.label);
  return requirement.holds(label == labels.end() ? nullptr : &label->second);
}

/// Null if all hold.
const Requirement* first_unmet(const Term& term, const Graph& graph, VertexId node) {
  const auto unmet =
      std::ranges::find_if(term, [&](const Requirement& r) { return !holds_on(r, graph, node); });
  return unmet == term.end() ? nullptr : &*unmet;
}

class PodPredicate final : public NodeFilter {
 public:
  explicit PodPredicate(NodeRules rules) : rules_(std::move(rules)), key_(key_of(rules_)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return rules_.veto.empty() && first_unmet(rules_.selector, graph, node) == nullptr &&
           meets_affinity(graph, node) &&
           !find_untolerated(rules_.tolerations, graph.properties(node)) &&
           (!rules_.also || rules_.also->admits(graph, node));
  }
  const std::string& key() const override { return key_; }

  /// Taints come before labels, as they do in kube-scheduler's messages.
  std::string objection(const Graph& graph, VertexId node) const {
    if (!rules_.veto.empty()) return rules_.veto;
    if (const auto taint = find_untolerated(rules_.tolerations, graph.properties(node))) {
      return *taint == kCordonTaint ? "cordoned" : "with the taint " + std::string(*taint);
    }
    if (const Requirement* const unmet = first_unmet(rules_.selector, graph, node)) {
      if (unmet->label.empty()) return "other than its nodeName";
      return "without the label " + unmet->label + '=' + unmet->values.front();
    }
    return std::string(meets_affinity(graph, node) ? kOtherConstraint
                                                   : "outside its node affinity");
  }

 private:
  bool meets_affinity(const Graph& graph, VertexId node) const {
    return !rules_.affinity || std::ranges::any_of(*rules_.affinity, [&](const Term& term) {
      return first_unmet(term, graph, node) == nullptr;
    });
  }

  NodeRules rules_;
  std::string key_;
};

}  // namespace

bool Requirement::holds(const std::string* value) const {
  if (value == nullptr) return test == Test::kNotIn || test == Test::kDoesNotExist;
  if (test == Test::kExists || test == Test::kDoesNotExist) return test == Test::kExists;
  if (test == Test::kIn || test == Test::kNotIn) {
    return std::ranges::binary_search(values, *value) == (test == Test::kIn);
  }
  const std::optional<std::int64_t> has = as_integer(*value);
  const std::optional<std::int64_t> bound = as_integer(values.front());
  return has && bound && (test == Test::kGreater ? *has > *bound : *has < *bound);
}

Term read_equalities(const Field& map) {
  Term term;
  for (const auto& [label, value] : map.strings()) {
    if (label.empty()) map->fail("a label's name is empty");
    term.push_back({label, Test::kIn, {value}});
  }
  return term;
}

Term read_expressions(const Field& list) {
  Term term;
  list.for_each_item([&](const Field& item) { term.push_back(read_requirement(item)); });
  return term;
}

NodeRules NodeRules::read(const Field& spec) {
  NodeRules rules{.selector = read_equalities(spec["nodeSelector"]),
                  .tolerations = read_tolerations(spec["tolerations"])};
  const Field required = spec["affinity"]["nodeAffinity"][kRequired];
  if (required) rules.affinity = read_affinity(required);
  if (const std::string_view node = spec["nodeName"].text(); !node.empty()) {
    // Such a pod goes past the scheduler to the kubelet, which heeds only NoExecute.
    rules.selector.push_back({"", Test::kIn, {std::string(node)}});
    rules.tolerations.push_back({.effect = "NoSchedule"});
  }
  return rules;
}

void NodeRules::add(const NodeRules& other) {
  selector.insert(selector.end(), other.selector.begin(), other.selector.end());
  tolerations.insert(tolerations.end(), other.tolerations.begin(), other.tolerations.end());
}

std::shared_ptr<const NodeFilter> make_predicate(NodeRules rules) {
  return std::make_shared<PodPredicate>(std::move(rules));
}

std::string objection_of(const NodeFilter& predicate, const Graph& graph, VertexId node) {
  const auto* const of_pod = dynamic_cast<const PodPredicate*>(&predicate);
  return of_pod != nullptr ? of_pod->objection(graph, node) : std::string(kOtherConstraint);
}

}  // namespace rq::kube
