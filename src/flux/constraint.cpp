// Parses a constraint into a tree of conditions with a canonical key, and evaluates it.
#include "flux/constraint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <variant>

#include "base/hostlist.hpp"
#include "base/spelling.hpp"

namespace rq {
namespace {

constexpr std::array<std::string_view, 6> kOperators = {"properties", "hostlist", "ranks",
                                                        "and",        "or",       "not"};

struct Condition;
using Conditions = std::vector<Condition>;

struct HasProperty {
  std::string name;
};
struct AllOf {
  Conditions operands;
};
struct AnyOf {
  Conditions operands;
};

struct Condition {
  std::variant<AllOf, AnyOf, HasProperty, Hostlist, Idset> test;
  /// Spells out `test`, without the negation.
  std::string text;
  bool negated = false;

  std::string key() const { return negated ? "!" + text : text; }
};

struct Evaluator {
  const Graph& graph;
  VertexId node;

  bool holds(const Condition& condition) const {
    return std::visit(*this, condition.test) != condition.negated;
  }
  bool operator()(const AllOf& all) const {
    return std::all_of(all.operands.begin(), all.operands.end(),
                       [this](const Condition& operand) { return holds(operand); });
  }
  bool operator()(const AnyOf& any) const {
    return std::any_of(any.operands.begin(), any.operands.end(),
                       [this](const Condition& operand) { return holds(operand); });
  }
  bool operator()(const HasProperty& property) const {
    return graph.properties(node).contains(property.name);
  }
  bool operator()(const Hostlist& hosts) const { return hosts.contains(graph.name(node)); }
  bool operator()(const Idset& ranks) const { return ranks.contains(graph.rank(node)); }
};

/// The length keeps a user's text from being mistaken for the key's own punctuation.
std::string leaf_text(std::string_view what, std::string_view argument) {
  return fmt::format("{}:{}:{}", what, argument.size(), argument);
}

Condition negation(Condition condition) {
  condition.negated = !condition.negated;
  return condition;
}

/// Operands are sorted and repeats dropped, so that their order does not show in the key.
template <class Junction>
Condition join(std::string_view name, Conditions operands) {
  const auto identity = [](const Condition& c) { return std::tie(c.text, c.negated); };
  std::sort(operands.begin(), operands.end(),
            [&](const Condition& a, const Condition& b) { return identity(a) < identity(b); });
  const auto same = [&](const Condition& a, const Condition& b) {
    return identity(a) == identity(b);
  };
  operands.erase(std::unique(operands.begin(), operands.end(), same), operands.end());
  if (operands.size() == 1) return std::move(operands.front());

  std::string text = fmt::format("{}(", name);
  for (const Condition& operand : operands) text += operand.key() + ' ';
  text += ')';
  return {Junction{std::move(operands)}, std::move(text)};
}

Condition all_of(Conditions operands) { return join<AllOf>("and", std::move(operands)); }
Condition any_of(Conditions operands) { return join<AnyOf>("or", std::move(operands)); }

Condition property_condition(Value value) {
  std::string_view name = value.text();
  if (!value.is_quoted() && (value.try_number() || name == "true" || name == "false")) {
    value.fail(fmt::format("a property must be a string: put {} in quotes", name));
  }
  const bool negated = name.starts_with('^');
  if (negated) name.remove_prefix(1);
  const std::size_t reserved = name.find_first_of("!&'\"^`|()");
  if (reserved != std::string_view::npos) {
    value.fail(fmt::format("invalid property {}: a name cannot contain {}",
                           quote_briefly(value.text()), name[reserved]));
  }
  return {HasProperty{std::string(name)}, leaf_text("property", name), negated};
}

Condition hosts_condition(Value list) {
  Hostlist hosts;
  for (const Value item : list.items()) hosts.append(item.parsed_by(Hostlist::parse));
  std::string text = leaf_text("hosts", hosts.text());
  return {std::move(hosts), std::move(text)};
}

Condition ranks_condition(Value value) {
  Idset ranks = value.parsed_by(Idset::parse);
  std::string text = leaf_text("ranks", ranks.text());
  return {std::move(ranks), std::move(text)};
}

Conditions read_each(Value list, Condition (*read)(Value)) {
  Conditions conditions;
  for (const Value item : list.items()) conditions.push_back(read(item));
  return conditions;
}

Condition read_condition(Value value) {
  if (!value.is_map()) value.fail_expecting("a constraint: a map of an operator to a list");
  const auto members = value.members();
  if (members.empty()) return all_of({});
  if (members.size() > 1) {
    members[1].key.fail("a constraint has only one operator; join several with 'and'");
  }
  const auto [key, operands] = members[0];
  const std::string_view name = key.text();
  if (name == "properties") return all_of(read_each(operands, property_condition));
  if (name == "hostlist") return hosts_condition(operands);
  if (name == "ranks") return any_of(read_each(operands, ranks_condition));
  if (name == "and") return all_of(read_each(operands, read_condition));
  if (name == "not") return negation(all_of(read_each(operands, read_condition)));
  if (name != "or") key.fail(unknown_choice("constraint operator", name, kOperators));
  // Against the custom of logic, RFC 31 makes an empty `or` true.
  return operands.items().empty() ? all_of({}) : any_of(read_each(operands, read_condition));
}

class Constraint final : public NodeFilter {
 public:
  explicit Constraint(Condition condition)
      : NodeFilter(condition.key()), condition_(std::move(condition)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return Evaluator{graph, node}.holds(condition_);
  }
  std::string reason(const Graph&, VertexId) const override { return "ruled out by a constraint"; }
  /// The key spells out every property that it names.
  bool depends_on(std::string_view property) const override {
    return key().find(property) != std::string::npos;
  }

 private:
  Condition condition_;
};

}  // namespace

FilterPtr parse_constraint(Value value) {
  Condition condition = read_condition(value);
  const AllOf* const all = std::get_if<AllOf>(&condition.test);
  if (all && all->operands.empty() && !condition.negated) return nullptr;
  return std::make_shared<Constraint>(std::move(condition));
}

}  // namespace rq
