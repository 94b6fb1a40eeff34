#include "kube/filter/node_affinity.hpp"

#include <algorithm>

namespace rq::kube {
namespace {

using Test = Requirement::Test;

std::optional<std::int64_t> as_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return parse_integer(text);
}

Requirement read_requirement(const Field& item) {
  Requirement requirement{std::string(item.required("key").text()),
                          read_operator(item.required("operator"))};
  if (requirement.label.empty()) item["key"]->fail("'key' is empty");
  requirement.values = item["values"].words();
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

bool is_met(const Requirement& requirement, const Graph& graph, VertexId node) {
  if (requirement.label.empty()) {
    const std::string name = graph.name(node);
    return requirement.holds(&name);
  }
  return requirement.holds(find_named(graph.properties(node), requirement.label));
}

/// Null if all hold.
const Requirement* first_unmet(const Term& term, const Graph& graph, VertexId node) {
  const auto unmet =
      std::ranges::find_if(term, [&](const Requirement& r) { return !is_met(r, graph, node); });
  return unmet == term.end() ? nullptr : &*unmet;
}

void append_term(std::string& key, const Term& term) {
  for (const Requirement& requirement : term) {
    key += static_cast<char>('a' + static_cast<char>(requirement.test));
    append_to_key(key, requirement.label);
    for (const std::string& value : requirement.values) append_to_key(key, value);
  }
  key += ';';
}

class NodeAffinityFilter final : public NodeFilter {
 public:
  NodeAffinityFilter(std::string key, Term selector, std::vector<Term> terms)
      : NodeFilter(std::move(key)), selector_(std::move(selector)), terms_(std::move(terms)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return first_unmet(selector_, graph, node) == nullptr && holds_on(terms_, graph, node);
  }
  std::string reason(const Graph& graph, VertexId node) const override {
    const Requirement* const unmet = first_unmet(selector_, graph, node);
    if (unmet == nullptr) return "outside its node affinity";
    if (unmet->label.empty()) return "other than its nodeName";
    return "without the label " + unmet->label + '=' + unmet->values.front();
  }
  /// The key spells out every label that it tests.
  bool depends_on(std::string_view property) const override {
    return key().find(property) != std::string::npos;
  }

 private:
  Term selector_;
  std::vector<Term> terms_;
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

bool holds_on(const Term& term, const Properties& labels) {
  return std::ranges::all_of(term, [&](const Requirement& requirement) {
    return requirement.holds(find_named(labels, requirement.label));
  });
}

bool holds_on(std::span<const Term> terms, const Graph& graph, VertexId node) {
  return std::ranges::any_of(
      terms, [&](const Term& term) { return first_unmet(term, graph, node) == nullptr; });
}

Selector Selector::read(const Field& selector) {
  constexpr std::string_view kKeys[] = {"matchLabels", "matchExpressions"};
  if (!selector) return {};
  selector->allow_keys(kKeys);
  Term term = read_equalities(selector["matchLabels"]);
  std::ranges::move(selector["matchExpressions"].read_items(read_requirement),
                    std::back_inserter(term));
  return {std::move(term)};
}

const Term& Selector::required() const {
  static const Term kNothing;
  return term ? *term : kNothing;
}

void Selector::add_own(const Field& keys, Test test, const Properties& own) {
  keys.for_each_item([&](const Field& label) {
    const auto value = own.find(label.text());
    if (term && value != own.end()) term->push_back({value->first, test, {value->second}});
  });
}

std::string Selector::key() const {
  std::string key;
  if (term) append_term(key, *term);
  return key;
}

Term read_equalities(const Field& map) {
  Term term;
  for (const auto& [label, value] : map.strings()) {
    if (label.empty()) map->fail("a label's name is empty");
    term.push_back({label, Test::kIn, {value}});
  }
  return term;
}

Test read_operator(const Field& name) {
  const std::initializer_list<std::string_view> names = {"In",           "NotIn", "Exists",
                                                         "DoesNotExist", "Gt",    "Lt"};
  return static_cast<Test>(std::ranges::find(names, name.choice(names)) - names.begin());
}

std::vector<Term> read_node_selector(const Field& required) {
  constexpr std::string_view kTermKeys[] = {"matchExpressions", "matchFields"};
  const Field list = required.required("nodeSelectorTerms");
  if (!list.has_content()) list->fail("'nodeSelectorTerms' needs at least one term");
  std::vector<Term> terms;
  list.for_each_item([&](const Field& item) {
    item->allow_keys(kTermKeys);
    Term term = item["matchExpressions"].read_items(read_requirement);
    item["matchFields"].for_each_item(
        [&](const Field& field) { term.push_back(read_name_requirement(field)); });
    // An empty term matches no node.
    if (!term.empty()) terms.push_back(std::move(term));
  });
  return terms;
}

FilterPtr node_affinity_filter(Term selector, std::optional<std::vector<Term>> affinity) {
  if (selector.empty() && !affinity) return nullptr;
  std::vector<Term> terms = std::move(affinity).value_or(std::vector<Term>(1));
  std::string key = "labels ";
  append_term(key, selector);
  for (const Term& term : terms) append_term(key, term);
  return std::make_shared<NodeAffinityFilter>(std::move(key), std::move(selector),
                                              std::move(terms));
}

}  // namespace rq::kube
