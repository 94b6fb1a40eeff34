#include "kube/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"

namespace rq::kube {
namespace {

bool precedes(const ResourceList::Item& item, std::string_view name) { return item.name < name; }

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
  const auto found = std::lower_bound(items_.begin(), items_.end(), name, precedes);
  return found != items_.end() && found->name == name ? &found->quantity : nullptr;
}

Quantity& ResourceList::operator[](std::string_view name) {
  auto found = std::lower_bound(items_.begin(), items_.end(), name, precedes);
  if (found == items_.end() || found->name != name) {
    found = items_.insert(found, {std::string(name), {}});
  }
  return found->quantity;
}

void ResourceList::add(const ResourceList& other) {
  for (const Item& item : other.items_) {
    Quantity& own = (*this)[item.name];
    own = own + item.quantity;
  }
}

void ResourceList::raise_to(const ResourceList& other) {
  for (const Item& item : other.items_) {
    Quantity& own = (*this)[item.name];
    own = std::max(own, item.quantity);
  }
}

Quantity read_quantity(const Field& field) {
  if (!field) return {};
  if (!field->is_scalar()) field->fail_expecting("a quantity");
  // YAML gets to a bare number first, and reads 010 as 8.
  const std::optional<std::int64_t> bare = field->is_quoted() ? std::nullopt : field->try_integer();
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
