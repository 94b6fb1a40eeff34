// Kubernetes' resources and quantities, and the types and units that they have in a graph.
#pragma once

#include <compare>

#include "base/numbers.hpp"
#include "kube/object.hpp"

namespace rq::kube {

/// An amount as Kubernetes keeps it: not negative, and exact to a thousandth.
class Quantity {
 public:
  Quantity() = default;
  static Quantity of(Amount whole) { return Quantity(Wide{whole} * 1000); }
  /// Reads "100m", "1.5Gi", "129e6" and the like, rounding up. Throws with the cause alone.
  static Quantity parse(std::string_view text);

  /// Both round up, and stop at kUnbounded.
  Amount thousandths() const { return clamped(thousandths_); }
  Amount whole() const { return clamped((thousandths_ + 999) / 1000); }
  bool is_whole() const { return thousandths_ % 1000 == 0; }

  Quantity times(Amount n) const {
    return Quantity(n > 0 && thousandths_ > kLargest / n ? kLargest : thousandths_ * n);
  }
  /// Not below 0.
  Quantity minus(Quantity other) const {
    return Quantity(thousandths_ > other.thousandths_ ? thousandths_ - other.thousandths_ : 0);
  }
  void operator+=(Quantity other) { *this = Quantity(thousandths_ + other.thousandths_); }
  auto operator<=>(const Quantity&) const = default;  // NOLINT(modernize-use-nullptr)

 private:
  using Wide = __int128;
  /// Beyond any 64-bit amount, with room left to add two.
  static constexpr Wide kLargest = Wide{1} << 100;

  explicit Quantity(Wide thousandths)
      : thousandths_(thousandths < kLargest ? thousandths : kLargest) {}
  static Amount clamped(Wide n) { return n < kUnbounded ? static_cast<Amount>(n) : kUnbounded; }

  Wide thousandths_ = 0;
};

/// The unit of a cluster's `core` pools: a thousandth of kCpuUnit.
inline constexpr std::string_view kMilliCpuUnit = "mCPU";
inline constexpr std::string_view kCpuUnit = "CPU";
/// The pool of which every pod takes one.
inline constexpr std::string_view kPodsType = "pods";

/// Quantities by their names in Kubernetes.
class ResourceList {
 public:
  struct Item {
    std::string name;
    Quantity quantity;
  };

  static ResourceList read(const Field& map);

  /// Null if it is not listed, which differs from being listed as 0.
  const Quantity* find(std::string_view name) const;
  /// Lists the name, as 0, if it is new.
  Quantity& operator[](std::string_view name);
  void add(const ResourceList& other);
  void raise_to(const ResourceList& other);

  /// Whether the other has at least as much of each.
  bool is_within(const ResourceList& other) const;
  /// Takes on those of the other's that it does not list.
  void fill_from(const ResourceList& other);

  /// By name.
  const std::vector<Item>& items() const { return items_; }

 private:
  std::vector<Item> items_;
};

Quantity read_quantity(const Field& field);

/// Whether a container can ask for it: one of Kubernetes' own resources, or an extended one.
bool is_requestable(std::string_view resource);
/// Named with a domain, as in "nvidia.com/gpu".
bool is_extended(std::string_view resource);
inline bool is_hugepages(std::string_view resource) { return resource.starts_with("hugepages-"); }

/// An amount of a resource in the graph's terms.
struct Units {
  std::string type;
  Amount amount;
  /// A literal.
  std::string_view unit;

  bool operator==(const Units&) const = default;
};

/// "cpu" is the type `core` and "nvidia.com/gpu" is `gpu`. Other resources keep their names.
Units to_units(std::string_view resource, Quantity quantity);
/// Of those above zero.
std::vector<Units> to_units(const ResourceList& resources);

/// As a manifest would have it.
std::string quantity_text(std::string_view resource, Quantity quantity);

/// The other way round: "cpu" for `core`.
std::string_view resource_name(std::string_view type);
/// As a manifest would have it: "1500m", "4Gi", "2G".
std::string amount_text(Amount amount, std::string_view unit);
/// The same, but rounded down where it would be long: "1.52Gi".
std::string rough_amount_text(Amount amount, std::string_view unit);

/// Whether the graph was made from Kubernetes nodes, or is a part or a saved copy of such a graph.
inline bool is_cluster(const Graph& graph) { return graph.find_type(kPodsType).has_value(); }

/// Other machines count whole cores, and memory without a unit in GB. Amounts are rounded up.
Units units_on(const Graph& graph, Units units);

}  // namespace rq::kube
