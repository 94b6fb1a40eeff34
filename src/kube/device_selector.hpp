// The common part of CEL, in which claims and classes select devices: comparisons of the driver,
// attributes and capacity, joined by `&&`, `||` and `!`.
#pragma once

#include <array>
#include <functional>
#include <variant>

#include "kube/resources.hpp"

namespace rq::kube {

/// Major, minor and patch.
using SemanticVersion = std::array<std::int64_t, 3>;
/// Nothing if it has more than those.
std::optional<SemanticVersion> parse_version(std::string_view text);

/// The first alternative is what cannot be worked out.
using DeviceValue =
    std::variant<std::monostate, bool, std::int64_t, std::string, Quantity, SemanticVersion>;

struct Device {
  /// "DRIVER/POOL/NAME"
  std::string id;
  std::string driver;
  /// By "DOMAIN/NAME".
  ByName<DeviceValue> attributes = {};
  ByName<DeviceValue> capacity = {};
};

class DeviceSelector {
 public:
  explicit DeviceSelector(std::string_view expression);

  const std::string& text() const { return text_; }
  bool is_understood() const { return static_cast<bool>(evaluate_); }
  /// Nothing if it fails for the device, as where it reads an attribute that is not there.
  std::optional<bool> selects(const Device& device) const;

 private:
  std::string text_;
  std::function<DeviceValue(const Device&)> evaluate_;
};

}  // namespace rq::kube
