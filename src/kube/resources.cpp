#include "kube/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.hpp"
#include "base/units.hpp"

namespace rq::kube {
namespace {

/// What a suffix multiplies by: 10^tens * 1024^kibis.
struct Scale {
  std::int64_t tens = 0;
  std::size_t kibis = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  constexpr std::size_t kAbsent = std::string_view::npos;
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    if (const std::size_t at = std::string_view("mun").find(suffix[0]); at != kAbsent) {
      return Scale{-3 * static_cast<std::int64_t>(at + 1)};
    }
    if (const std::size_t at = std::string_view("kMGTPE").find(suffix[0]); at != kAbsent) {
      return Scale{3 * static_cast<std::int64_t>(at + 1)};
    }
    return std::nullopt;
  }
  if (suffix.substr(1) == "i") {
    const std::size_t at = std::string_view("KMGTPE").find(suffix[0]);
    return at == kAbsent ? std::nullopt : std::optional(Scale{0, at + 1});
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  suffix.remove_prefix(suffix[1] == '+' && !suffix.substr(2).starts_with('-') ? 2 : 1);
  const std::optional<std::int64_t> exponent = parse_integer(suffix);
  if (!exponent) return std::nullopt;
  return Scale{std::clamp<std::int64_t>(*exponent, -(1LL << 40), 1LL << 40)};
}

std::string_view take_digits(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

/// In decimal, so that a fraction of any length is rounded only once.
void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (std::size_t i = digits.size(); i-- > 0;) {
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

bool is_in_bytes(std::string_view resource) {
  return resource == "memory" || resource == "ephemeral-storage" || is_hugepages(resource);
}

/// With the largest suffix that leaves a whole number.
std::string bytes_text(Amount bytes, Amount base) {
  constexpr std::string_view kDecimal[] = {"", "k", "M", "G", "T", "P", "E"};
  constexpr std::string_view kBinary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  std::size_t steps = 0;
  for (; bytes != 0 && bytes % base == 0; bytes /= base) ++steps;
  return fmt::format("{}{}", bytes, (base == 1000 ? kDecimal : kBinary)[steps]);
}

}  // namespace

Quantity Quantity::parse(std::string_view text) {
  std::string_view rest = trim(text, " \t");
  const bool is_empty = rest.empty();
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  std::string digits(take_digits(rest));
  std::int64_t whole_digits = std::ssize(digits);
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    digits += take_digits(rest);
  }
  const std::optional<Scale> scale = scale_of(rest);
  if (is_empty || !scale) {
    throw Error(
        fmt::format("{} is not a quantity: expected a number, then perhaps one of m, k, M, "
                    "G, T, P, E, Ki, Mi, Gi, Ti, Pi, Ei or an exponent",
                    quote_briefly(text)));
  }
  if (digits.find_first_not_of('0') == std::string::npos) return {};
  if (negative) throw Error(fmt::format("the quantity {} is negative", quote_briefly(text)));

  whole_digits -= std::ssize(digits);
  for (std::size_t i = 0; i < scale->kibis; ++i) multiply_by_1024(digits);
  whole_digits += std::ssize(digits);

  // The digits down to the thousandths count, and any beyond them round up.
  const std::int64_t counted = std::max<std::int64_t>(whole_digits + scale->tens + 3, 0);
  Wide thousandths = 0;
  for (std::int64_t i = 0; i < counted && thousandths < kLargest; ++i) {
    thousandths = thousandths * 10 + (i < std::ssize(digits) ? digits[i] - '0' : 0);
  }
  if (digits.find_first_not_of('0', counted) != std::string::npos) ++thousandths;
  const Quantity quantity(thousandths);
  return scale->kibis > 0 ? std::min(quantity, of(kUnbounded)) : quantity;
}

ResourceList ResourceList::read(const Field& map) {
  ResourceList list;
  if (!map) return list;
  list.items_.reserve(map->members().size());
  for (const auto [key, value] : map->members()) {
    list.items_.push_back({std::string(key.text()), read_quantity(value)});
  }
  std::ranges::sort(list.items_, {}, &Item::name);
  return list;
}

const Quantity* ResourceList::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(items_, name, {}, &Item::name);
  return found != items_.end() && found->name == name ? &found->quantity : nullptr;
}

Quantity& ResourceList::operator[](std::string_view name) {
  auto found = std::ranges::lower_bound(items_, name, {}, &Item::name);
  if (found == items_.end() || found->name != name) {
    found = items_.insert(found, {std::string(name), {}});
  }
  return found->quantity;
}

void ResourceList::add(const ResourceList& other) {
  for (const Item& item : other.items_) (*this)[item.name] += item.quantity;
}

void ResourceList::raise_to(const ResourceList& other) {
  for (const Item& item : other.items_) {
    Quantity& own = (*this)[item.name];
    own = std::max(own, item.quantity);
  }
}

bool ResourceList::is_within(const ResourceList& other) const {
  return std::ranges::all_of(items_, [&](const Item& item) {
    const Quantity* const bound = other.find(item.name);
    return item.quantity <= (bound == nullptr ? Quantity() : *bound);
  });
}

void ResourceList::fill_from(const ResourceList& other) {
  for (const Item& item : other.items_) {
    if (find(item.name) == nullptr) (*this)[item.name] = item.quantity;
  }
}

std::string quantity_text(std::string_view resource, Quantity quantity) {
  const Units units = to_units(resource == "storage" ? "memory" : resource, quantity);
  return amount_text(units.amount, units.unit);
}

Quantity read_quantity(const Field& field) {
  if (!field) return {};
  if (!field->is_scalar()) field->fail_expecting("a quantity");
  // YAML gets to a bare number first, and reads 010 as 8.
  const std::optional<std::int64_t> bare = field->is_quoted() ? std::nullopt : field.try_integer();
  return bare && *bare >= 0 ? Quantity::of(*bare) : field->parsed_by(Quantity::parse);
}

bool is_requestable(std::string_view resource) {
  return resource == "cpu" || is_in_bytes(resource) || resource.find('/') != std::string_view::npos;
}

bool is_extended(std::string_view resource) {
  return resource.find('/') != std::string_view::npos &&
         resource.find("kubernetes.io/") == std::string_view::npos;
}

Units to_units(std::string_view resource, Quantity quantity) {
  if (resource == "cpu") return {"core", quantity.thousandths(), kMilliCpuUnit};
  return {std::string(resource == "nvidia.com/gpu" ? "gpu" : resource), quantity.whole(),
          is_in_bytes(resource) ? "B" : ""};
}

std::vector<Units> to_units(const ResourceList& resources) {
  std::vector<Units> units;
  units.reserve(resources.items().size());
  for (const ResourceList::Item& item : resources.items()) {
    if (item.quantity > Quantity()) units.push_back(to_units(item.name, item.quantity));
  }
  return units;
}

std::string_view resource_name(std::string_view type) {
  if (type == "core") return "cpu";
  return type == "gpu" ? "nvidia.com/gpu" : type;
}

std::string amount_text(Amount amount, std::string_view unit) {
  if (unit == kMilliCpuUnit) {
    return amount % 1000 == 0 ? std::to_string(amount / 1000) : std::to_string(amount) + 'm';
  }
  if (unit != "B") return std::to_string(amount);
  std::string binary = bytes_text(amount, 1024);
  std::string decimal = bytes_text(amount, 1000);
  return binary.size() <= decimal.size() ? binary : decimal;
}

std::string rough_amount_text(Amount amount, std::string_view unit) {
  constexpr std::size_t kLongest = std::string_view("1023Mi").size();
  std::string exact = amount_text(amount, unit);
  if (unit != "B" || exact.size() <= kLongest) return exact;
  std::size_t steps = 0;
  for (; amount >= Amount{1} << 20; amount >>= 10) ++steps;
  return fmt::format("{}.{:02}{}i", amount >> 10, amount % 1024 * 100 / 1024, "KMGTPE"[steps]);
}

Units units_on(const Graph& graph, Units units) {
  if (is_cluster(graph)) return units;
  if (units.type == "core") return {"core", divide_rounding_up(units.amount, 1000), ""};
  const auto is_bare_memory = [&](const Kind& kind) {
    return kind.unit.empty() && graph.type_name(kind.type) == "memory";
  };
  if (units.type == "memory" && std::ranges::any_of(graph.kinds(), is_bare_memory)) {
    return {"memory", *convert_units(units.amount, "B", "GB"), ""};
  }
  return units;
}

}  // namespace rq::kube
