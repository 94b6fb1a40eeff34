#include "slurm/select/constraint.hpp"

#include <set>

#include "base/error.hpp"
#include "base/spelling.hpp"

namespace rq::slurm {
namespace {

constexpr std::size_t kMaxConstraintBytes = 4096;

class ConstraintParser {
 public:
  ConstraintParser(std::string_view text, const Config& config) : rest_(text), config_(config) {}

  Constraint parse() {
    if (rest_.size() > kMaxConstraintBytes) throw Error("the constraint is over 4096 bytes long");
    const NodeSet all = rest_.empty() ? ~config_.no_nodes() : expression(Level::kTop);
    if (!rest_.empty()) fail();
    if (result_.choices.empty()) result_.choices = {all};
    for (NodeSet& choice : result_.choices) choice &= all;
    return std::move(result_);
  }

 private:
  enum class Level { kTop, kBrackets, kParentheses };

  bool take(std::string_view marks) {
    if (rest_.empty() || marks.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void fail() const {
    throw Error(rest_.empty() ? "the constraint ends too soon"
                              : "the constraint makes no sense from " + quote_briefly(rest_));
  }

  NodeSet expression(Level level) {
    NodeSet nodes = term(level);
    for (;;) {
      if (take("&,")) {
        nodes &= term(level);
      } else if (take("|")) {
        nodes |= term(level);
      } else {
        return nodes;
      }
    }
  }

  /// "[a|b]" is a choice. "[a*1&b*2]" has only quotas, and takes nodes of no other kind.
  NodeSet brackets() {
    NodeSet any = config_.no_nodes();
    const std::size_t quotas = result_.quotas.size();
    std::vector<NodeSet> choices = {term(Level::kBrackets)};
    while (!take("]")) {
      if (take("|")) {
        choices.push_back(term(Level::kBrackets));
      } else if (take("&,")) {
        choices.back() &= term(Level::kBrackets);
      } else {
        fail();
      }
    }
    if (result_.quotas.size() > quotas) {
      for (std::size_t q = quotas; q < result_.quotas.size(); ++q) any |= result_.quotas[q].nodes;
      return any;
    }
    if (!result_.choices.empty()) throw Error("a constraint may have only one choice in brackets");
    for (const NodeSet& choice : choices) any |= choice;
    result_.choices = std::move(choices);
    return any;
  }

  NodeSet term(Level level) {
    if (level == Level::kTop && take("[")) return brackets();
    const bool is_group = level != Level::kParentheses && take("(");
    NodeSet nodes = is_group ? expression(Level::kParentheses) : with_feature(word());
    if (is_group && !take(")")) fail();
    if (!take("*")) return nodes;
    result_.quotas.push_back({nodes, parse_count(word(), 1, kMaxNodes)});
    return ~config_.no_nodes();
  }

  std::string_view word() {
    const std::string_view text = rest_.substr(0, rest_.find_first_of("&|,*[]()"));
    if (text.empty()) fail();
    rest_.remove_prefix(text.size());
    return text;
  }

  NodeSet with_feature(std::string_view feature) const {
    NodeSet nodes = config_.no_nodes();
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      nodes[n] = std::ranges::count(config_.nodes[n].features, feature) > 0;
    }
    if (nodes.any()) return nodes;
    std::set<std::string_view> all;
    for (const Node& node : config_.nodes) all.insert(node.features.begin(), node.features.end());
    throw Error("no node has the feature " + quote_briefly(feature) +
                did_you_mean(feature, std::vector(all.begin(), all.end())));
  }

  std::string_view rest_;
  const Config& config_;
  Constraint result_;
};

}  // namespace

Constraint read_constraint(std::string_view text, const Config& config) {
  return ConstraintParser(text, config).parse();
}

}  // namespace rq::slurm
