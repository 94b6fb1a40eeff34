// Slurm takes the operators from left to right. The result is in disjunctive normal form.
#include "traces/sacct_features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/split.hpp"

namespace rq {
namespace {

class FeatureReader {
 public:
  explicit FeatureReader(std::string_view text)
      : rest_(text), has_counts_(text.find('*') != std::string_view::npos) {}

  Features read() {
    const bool has_brackets = rest_.find('[') != std::string_view::npos;
    const std::optional<Choices> choices = expression(0);
    if (!choices || !rest_.empty()) return {"", "constraints that could not be read"};
    Features features{fmt::format("{}", fmt::join(*choices, "|"))};
    if (has_counts_) {
      features.caveat = "counts of nodes in constraints; any of the features will do";
    } else if (has_brackets) {
      features.caveat = "that a constraint in brackets wants the same choice on every node";
    }
    return features;
  }

 private:
  /// Any one will do. Each has its features split by '&'.
  using Choices = std::vector<std::string>;
  static constexpr std::size_t kMaxChoices = 256;
  static constexpr std::size_t kMaxChoiceBytes = 1024;
  static constexpr int kMaxDepth = 8;

  bool take(std::string_view any_of_these) {
    rest_ = trim(rest_, " ");
    if (rest_.empty() || any_of_these.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::optional<Choices> expression(int depth) {
    std::optional<Choices> left = term(depth);
    while (left && left->size() <= kMaxChoices) {
      const bool is_and = take("&,");
      if (!is_and && !take("|")) return left;
      const std::optional<Choices> right = term(depth);
      if (!right) break;
      // With counts, each part is about other nodes.
      if (is_and && !has_counts_) {
        left = both_of(*left, *right);
      } else {
        left->insert(left->end(), right->begin(), right->end());
      }
    }
    return std::nullopt;
  }

  static std::optional<Choices> both_of(const Choices& left, const Choices& right) {
    Choices product;
    for (const std::string& a : left) {
      for (const std::string& b : right) {
        if (product.size() == kMaxChoices || a.size() + b.size() > kMaxChoiceBytes) return {};
        product.push_back(fmt::format("{}&{}", a, b));
      }
    }
    return product;
  }

  std::optional<Choices> term(int depth) {
    std::optional<Choices> choices;
    if (take("([")) {
      if (depth < kMaxDepth) choices = expression(depth + 1);
      if (!take(")]")) return std::nullopt;
    } else if (const std::string_view name = take_word(); !name.empty()) {
      choices = Choices{std::string(name)};
    }
    if (take("*")) take_word();
    return choices;
  }

  std::string_view take_word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of("&,|()[]* "));
    rest_.remove_prefix(word.size());
    return word;
  }

  std::string_view rest_;
  bool has_counts_;
};

}  // namespace

Features read_features(std::string_view constraints) {
  if (constraints.empty() || constraints == "(null)") return {};
  return FeatureReader(constraints).read();
}

}  // namespace rq
