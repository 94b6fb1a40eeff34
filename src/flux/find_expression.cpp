// Parses criteria, and the expression around them by recursive descent.
#include "flux/find_expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/spelling.hpp"

namespace rq {
namespace {

using CriterionKind = Criterion::Kind;

constexpr std::size_t kMaxFindDepth = 100;

constexpr std::array<std::string_view, 10> kKeys = {
    "status",   "sched-now",   "sched-future",   "names",      "property",
    "agfilter", "jobid-alloc", "jobid-reserved", "jobid-span", "jobid-tag"};

/// A key that has a fixed set of values, with one of them.
struct Choice {
  std::string_view key;
  std::string_view value;
  CriterionKind kind;
};

constexpr Choice kChoices[] = {
    {"status", "up", CriterionKind::kUp},
    {"status", "down", CriterionKind::kDown},
    {"sched-now", "allocated", CriterionKind::kAllocated},
    {"sched-now", "free", CriterionKind::kFreeNow},
    {"sched-future", "reserved", CriterionKind::kReserved},
    {"sched-future", "free", CriterionKind::kFreeInFuture},
    {"agfilter", "true", CriterionKind::kFilter},
    {"agfilter", "t", CriterionKind::kFilter},
    {"agfilter", "false", CriterionKind::kNoFilter},
    {"agfilter", "f", CriterionKind::kNoFilter},
};

Criterion read_choice(std::string_view key, std::string_view value) {
  const std::string wanted = lower_case(value);
  std::vector<std::string_view> valid;
  for (const Choice& choice : kChoices) {
    if (choice.key != key) continue;
    if (choice.value == wanted) return {choice.kind};
    valid.push_back(choice.value);
  }
  if (valid.empty()) throw Error(unknown_choice("criterion", key, kKeys));
  throw Error(unknown_choice(key, value, valid));
}

Criterion read_job(CriterionKind kind, std::string_view value) {
  const std::optional<std::int64_t> job = parse_integer(value.substr(value.starts_with('+')));
  if (!job || *job < 0) throw Error(fmt::format("{} is not a job id", quote_briefly(value)));
  return {kind, *job};
}

Criterion read_names(std::string_view value) {
  Criterion criterion{CriterionKind::kNames, 0, Hostlist::parse(value)};
  const std::string lower = lower_case(value);
  if (lower != value) criterion.names.append(Hostlist::parse(lower));
  return criterion;
}

Criterion read_property(std::string_view value) {
  const std::size_t equals = value.find('=');
  Criterion criterion{CriterionKind::kProperty};
  criterion.property = value.substr(0, equals);
  if (criterion.property.empty()) throw Error("'property=' needs NAME or NAME=VALUE");
  if (equals != std::string_view::npos) criterion.property_value = value.substr(equals + 1);
  return criterion;
}

Criterion read_criterion(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) {
    constexpr std::array<std::string_view, 2> kJoiners = {"and", "or"};
    throw Error(fmt::format("expected KEY=VALUE, not {}{}", quote_briefly(word),
                            did_you_mean(word, kJoiners)));
  }
  const std::string_view key = word.substr(0, equals);
  const std::string_view value = word.substr(equals + 1);
  if (key == "names") return read_names(value);
  if (key == "property") return read_property(value);
  if (key == "jobid-alloc") return read_job(CriterionKind::kJobAllocation, value);
  if (key == "jobid-reserved") return read_job(CriterionKind::kJobReservation, value);
  if (key == "jobid-span") return read_job(CriterionKind::kJobSpan, value);
  if (key == "jobid-tag") return read_job(CriterionKind::kJobTag, value);
  return read_choice(key, value);
}

}  // namespace

std::vector<std::string> criterion_openings() {
  std::vector<std::string> openings;
  for (const std::string_view key : kKeys) {
    const std::size_t before = openings.size();
    for (const Choice& choice : kChoices) {
      if (choice.key != key || choice.value.size() == 1) continue;
      openings.push_back(fmt::format("{}={}", key, choice.value));
    }
    if (openings.size() == before) openings.push_back(fmt::format("{}=", key));
  }
  return openings;
}

bool Criterion::matches_properties(const Properties& properties) const {
  const auto has = [&](const std::string& name) {
    const auto found = properties.find(name);
    if (found == properties.end()) return false;
    return !property_value || found->second == *property_value ||
           found->second == lower_case(*property_value);
  };
  if (properties.empty()) return false;
  if (has(property) || has(lower_case(property))) return true;
  // A graph file may also give a property whose very name has an '=' in it.
  return property_value && properties.contains(property + '=' + *property_value);
}

class FindExpression::Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  FindExpression parse() {
    expression_.terms_ = read_terms(0);
    if (!token_.empty()) throw Error("a ')' has no '(' before it");
    return std::move(expression_);
  }

 private:
  /// The next token is a parenthesis, a word, or "" at the end.
  void advance() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    token_ = rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(" \t\n()"), 1));
    rest_.remove_prefix(token_.size());
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  std::vector<Term> read_terms(std::size_t depth) {
    if (depth > kMaxFindDepth) {
      throw Error(fmt::format("nested too deeply: the limit is {} parentheses", kMaxFindDepth));
    }
    std::vector<Term> terms;
    terms.push_back(read_term(false, depth));
    while (!token_.empty() && token_ != ")") {
      const bool follows_or = accept("or");
      if (!follows_or) accept("and");
      terms.push_back(read_term(follows_or, depth));
    }
    return terms;
  }

  Term read_term(bool follows_or, std::size_t depth) {
    if (accept("(")) {
      Term term{follows_or, 0, read_terms(depth + 1)};
      if (!accept(")")) throw Error("a '(' is never closed");
      return term;
    }
    if (token_.empty()) throw Error("expected KEY=VALUE at the end of the expression");
    if (token_ == ")" || token_ == "and" || token_ == "or") {
      throw Error(fmt::format("expected KEY=VALUE before '{}'", token_));
    }
    expression_.criteria_.push_back(read_criterion(token_));
    advance();
    return {follows_or, expression_.criteria_.size() - 1};
  }

  std::string_view rest_;
  std::string_view token_;
  FindExpression expression_;
};

FindExpression FindExpression::parse(std::string_view text) { return Parser(text).parse(); }

}  // namespace rq
