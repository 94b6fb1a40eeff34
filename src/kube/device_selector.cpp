// Recursive descent, into closures.
#include "kube/device_selector.hpp"

#include <algorithm>
#include <cctype>

#include "base/split.hpp"

namespace rq::kube {
namespace {

using Expression = std::function<DeviceValue(const Device&)>;

/// Kubernetes' own limit, which also bounds the depth of the closures.
constexpr std::size_t kMaxExpressionBytes = 10 << 10;
constexpr int kMaxExpressionDepth = 64;

struct UnsupportedSyntax {};

Expression constant(DeviceValue value) {
  return [value = std::move(value)](const Device&) { return value; };
}

bool are_comparable(const DeviceValue& a, const DeviceValue& b) {
  return a.index() != 0 && a.index() == b.index();
}

/// Fails unless both are of one type. `test` takes -1, 0 or 1.
template <class Test>
Expression compared(Expression left, Expression right, Test test) {
  return [left = std::move(left), right = std::move(right), test](const Device& d) -> DeviceValue {
    const DeviceValue a = left(d);
    const DeviceValue b = right(d);
    if (!are_comparable(a, b)) return {};
    return test(std::int64_t{a < b ? -1 : b < a ? 1 : 0});
  };
}

/// `decisive` is true for `||`. As in CEL, it hides a failure on the other side.
Expression joined(Expression left, Expression right, bool decisive) {
  return [left = std::move(left), right = std::move(right), decisive](const Device& d) {
    DeviceValue a = left(d);
    if (a == DeviceValue(decisive)) return a;
    const DeviceValue b = right(d);
    return b == DeviceValue(decisive) || a == b ? b : DeviceValue();
  };
}

/// An item that is equal hides a failure of the others.
Expression among(Expression subject, std::vector<Expression> items) {
  return [subject = std::move(subject), items = std::move(items)](const Device& d) -> DeviceValue {
    const DeviceValue value = subject(d);
    bool has_failed = false;
    for (const Expression& item : items) {
      const DeviceValue other = item(d);
      if (!are_comparable(value, other)) {
        has_failed = true;
      } else if (value == other) {
        return true;
      }
    }
    return has_failed ? DeviceValue() : DeviceValue(false);
  };
}

class SelectorParser {
 public:
  explicit SelectorParser(std::string_view text) : rest_(text) {}

  Expression parse() {
    Expression whole = either();
    if (!trim(rest_, kBlanks).empty()) throw UnsupportedSyntax();
    return whole;
  }

 private:
  static constexpr std::string_view kBlanks = " \t\r\n";

  bool take(std::string_view token) {
    rest_ = trim(rest_, kBlanks);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) throw UnsupportedSyntax();
  }
  std::string_view word() {
    rest_ = trim(rest_, kBlanks);
    const auto* const end = std::ranges::find_if(
        rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    const std::string_view taken(rest_.begin(), end);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::optional<std::string> try_string() {
    const char quote = take("\"") ? '"' : take("'") ? '\'' : '\0';
    if (quote == '\0') return std::nullopt;
    if (rest_.find(quote) == std::string_view::npos) throw UnsupportedSyntax();
    const std::string_view text = take_until(rest_, quote);
    if (text.find('\\') != std::string_view::npos) throw UnsupportedSyntax();
    return std::string(text);
  }
  /// And the bracket that follows it.
  std::string string_up_to(std::string_view bracket) {
    std::optional<std::string> text = try_string();
    if (!text || !take(bracket)) throw UnsupportedSyntax();
    return std::move(*text);
  }

  Expression either() {
    if (++depth_ > kMaxExpressionDepth) throw UnsupportedSyntax();
    Expression left = all();
    while (take("||")) left = joined(std::move(left), all(), true);
    --depth_;
    return left;
  }

  Expression all() {
    Expression left = relation();
    while (take("&&")) left = joined(std::move(left), relation(), false);
    return left;
  }

  Expression relation() {
    Expression left = negation();
    const auto by = [&](auto test) { return compared(std::move(left), negation(), test); };
    if (take("==")) return by([](std::int64_t order) { return order == 0; });
    if (take("!=")) return by([](std::int64_t order) { return order != 0; });
    if (take("<=")) return by([](std::int64_t order) { return order <= 0; });
    if (take(">=")) return by([](std::int64_t order) { return order >= 0; });
    if (take("<")) return by([](std::int64_t order) { return order < 0; });
    if (take(">")) return by([](std::int64_t order) { return order > 0; });
    if (!take("in")) return left;
    expect("[");
    std::vector<Expression> items;
    do {
      items.push_back(operand());
    } while (take(","));
    expect("]");
    return among(std::move(left), std::move(items));
  }

  Expression negation() {
    if (!take("!")) return call();
    return compared(call(), constant(false), [](std::int64_t order) { return order == 0; });
  }

  Expression call() {
    Expression subject = operand();
    if (!take(".")) return subject;
    const std::string_view method = word();
    expect("(");
    if (method == "startsWith" || method == "endsWith" || method == "contains") {
      return [subject = std::move(subject), first = method.front(),
              part = string_up_to(")")](const Device& device) -> DeviceValue {
        const DeviceValue value = subject(device);
        const auto* const text = std::get_if<std::string>(&value);
        if (text == nullptr) return {};
        return first == 's'   ? text->starts_with(part)
               : first == 'e' ? text->ends_with(part)
                              : text->find(part) != std::string::npos;
      };
    }
    Expression other = either();
    expect(")");
    const auto by = [&](auto test) { return compared(std::move(subject), std::move(other), test); };
    if (method == "compareTo") return by([](std::int64_t order) { return order; });
    if (method == "isGreaterThan") return by([](std::int64_t order) { return order > 0; });
    if (method == "isLessThan") return by([](std::int64_t order) { return order < 0; });
    throw UnsupportedSyntax();
  }

  Expression operand() {
    if (take("(")) {
      Expression inner = either();
      expect(")");
      return inner;
    }
    if (std::optional<std::string> text = try_string()) return constant(std::move(*text));
    const std::int64_t sign = take("-") ? -1 : 1;
    const std::string_view name = word();
    if (const auto number = parse_integer(name)) return constant(sign * *number);
    if (sign < 0) throw UnsupportedSyntax();
    if (name == "true" || name == "false") return constant(name == "true");
    if (name == "device") return part_of_device(false);
    expect("(");
    if (name == "quantity") return constant(Quantity::parse(string_up_to(")")));
    if (name == "semver") {
      if (const auto version = parse_version(string_up_to(")"))) return constant(*version);
    }
    if (name != "has" || word() != "device") throw UnsupportedSyntax();
    Expression is_there = part_of_device(true);
    expect(")");
    return is_there;
  }

  Expression part_of_device(bool only_whether) {
    expect(".");
    const std::string_view part = word();
    if (part == "driver" && !only_whether) return [](const Device& d) { return d.driver; };
    if (part != "attributes" && part != "capacity") throw UnsupportedSyntax();
    expect("[");
    std::string name = string_up_to("]") + '/';
    if (take("[")) {
      name += string_up_to("]");
    } else {
      expect(".");
      name += word();
    }
    return [map = part == "capacity" ? &Device::capacity : &Device::attributes, name,
            only_whether](const Device& device) -> DeviceValue {
      const DeviceValue* const value = find_named(device.*map, name);
      if (only_whether) return value != nullptr;
      return value == nullptr ? DeviceValue() : *value;
    };
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

std::optional<SemanticVersion> parse_version(std::string_view text) {
  SemanticVersion version{};
  for (std::int64_t& part : version) {
    const std::optional<std::int64_t> number = parse_integer(take_until(text, '.'));
    if (!number) return std::nullopt;
    part = *number;
  }
  return text.empty() ? std::optional(version) : std::nullopt;
}

DeviceSelector::DeviceSelector(std::string_view expression) : text_(expression) {
  if (expression.size() > kMaxExpressionBytes) return;
  try {
    evaluate_ = SelectorParser(expression).parse();
  } catch (const UnsupportedSyntax&) {
    // A pod that needs it is told so.
  } catch (const Error&) {
    // Likewise, for a quantity that is none.
  }
}

std::optional<bool> DeviceSelector::selects(const Device& device) const {
  const DeviceValue value = evaluate_(device);
  const bool* const truth = std::get_if<bool>(&value);
  return truth == nullptr ? std::nullopt : std::optional(*truth);
}

}  // namespace rq::kube
