#include "kube/device_objects.hpp"

#include <fmt/core.h>

namespace rq::kube {
namespace {

DeviceSelector read_device_selector(const Field& item) {
  return DeviceSelector(item.required("cel").required("expression").text());
}

void note_unmodelled(const Field& map, std::initializer_list<std::string_view> keys,
                     std::string& note) {
  for (const std::string_view key : keys) {
    const Field field = map[key];
    if (field.has_content() && !(field->is_scalar() && field.text() == "false")) note = key;
  }
}

DeviceValue read_attribute(const Field& value) {
  if (const Field number = value["int"]) return number.integer();
  if (const Field truth = value["bool"]) return truth.is_true();
  if (const Field text = value["string"]) return std::string(text.text());
  const std::optional<SemanticVersion> version = parse_version(value["version"].text());
  return version ? DeviceValue(*version) : DeviceValue();
}

DeviceValue read_device_capacity(const Field& value) { return read_quantity(value["value"]); }

/// A name without a domain has that of the driver.
ByName<DeviceValue> read_qualified(const Field& map, const std::string& driver,
                                   DeviceValue (*read)(const Field&)) {
  ByName<DeviceValue> values;
  if (!map) return values;
  for (const auto [key, value] : map->members()) {
    const std::string name(key.text());
    values[name.find('/') == std::string::npos ? fmt::format("{}/{}", driver, name) : name] =
        read(value);
  }
  return values;
}

DeviceSlice read_slice(const Field& spec) {
  const std::string driver(spec.required("driver").text());
  const Field pool = spec.required("pool");
  DeviceSlice slice{fmt::format("{}/{}", driver, pool.required("name").text()),
                    pool["generation"] ? pool["generation"].integer() : 0,
                    std::string(spec["nodeName"].text())};
  if (const Field nodes = spec["nodeSelector"]) slice.nodes = read_node_selector(nodes);
  note_unmodelled(spec, {"perDeviceNodeSelection"}, slice.unmodelled);
  spec["devices"].for_each_item([&](const Field& item) {
    // v1beta1 has them one level down.
    const Field traits = item["basic"].otherwise(item);
    note_unmodelled(traits, {"consumesCounters", "taints", "allowMultipleAllocations"},
                    slice.unmodelled);
    slice.devices.push_back({fmt::format("{}/{}", slice.pool, item.required("name").text()), driver,
                             read_qualified(traits["attributes"], driver, read_attribute),
                             read_qualified(traits["capacity"], driver, read_device_capacity)});
  });
  return slice;
}

DeviceRequest read_device_request(std::string name, const Field& asked, DeviceClaim& claim) {
  note_unmodelled(asked, {"adminAccess", "capacity"}, claim.unmodelled);
  const bool takes_all = asked["allocationMode"].choice({"ExactCount", "All"}) == "All";
  return {std::move(name), std::string(asked.required("deviceClassName").text()),
          asked["selectors"].read_items(read_device_selector),
          takes_all ? std::nullopt : std::optional(asked["count"].count(1))};
}

DeviceClaim read_device_claim(const Field& spec, const Field& status) {
  DeviceClaim claim;
  spec["devices"]["requests"].for_each_item([&](const Field& request) {
    const std::string name(request.required("name").text());
    std::vector<DeviceRequest>& choices = claim.requests.emplace_back();
    request["firstAvailable"].for_each_item([&](const Field& choice) {
      choices.push_back(
          read_device_request(fmt::format("{}/{}", name, choice["name"].text()), choice, claim));
      // kube-scheduler 1.34 goes on with the first alternative after one device of this one.
      if (choices.size() > 1 && !choices.back().count) {
        claim.unmodelled = "`All` in a later alternative";
      }
    });
    if (!choices.empty()) return;
    choices.push_back(read_device_request(name, request["exactly"].otherwise(request), claim));
  });
  spec["devices"]["constraints"].for_each_item([&](const Field& item) {
    note_unmodelled(item, {"distinctAttribute"}, claim.unmodelled);
    if (const Field attribute = item["matchAttribute"]) {
      claim.constraints.push_back({std::string(attribute.text()), item["requests"].words()});
    }
  });

  const Field allocation = status["allocation"];
  claim.is_allocated = static_cast<bool>(allocation);
  allocation["devices"]["results"].for_each_item([&](const Field& result) {
    if (result["adminAccess"].is_true()) return;
    claim.devices.push_back(fmt::format("{}/{}/{}", result["driver"].text(), result["pool"].text(),
                                        result["device"].text()));
  });
  if (const Field nodes = allocation["nodeSelector"]) claim.nodes = read_node_selector(nodes);
  status["reservedFor"].for_each_item([&](const Field&) { ++claim.users; });
  return claim;
}

}  // namespace

bool DeviceObjects::add(const Object& object) {
  constexpr std::string_view kGroup = "resource.k8s.io";
  if (object.group != kGroup) return false;
  const Field spec = object.spec();
  if (object.is(kGroup, "DeviceClass")) {
    classes.insert_or_assign(object.name(), spec["selectors"].read_items(read_device_selector));
  } else if (object.is(kGroup, "ResourceSlice")) {
    slices.insert_or_assign(object.name(), read_slice(object.root.required("spec")));
  } else if (object.is(kGroup, "ResourceClaim")) {
    // Applying a claim again leaves it with its devices.
    DeviceClaim& claim = claims[object.full_name()];
    const Field status = object.root["status"];
    if (!claim.is_allocated || status) claim = read_device_claim(spec, status);
  } else if (object.is(kGroup, "ResourceClaimTemplate")) {
    templates[object.full_name()] = read_device_claim(spec["spec"], {});
  } else {
    return false;
  }
  return true;
}

}  // namespace rq::kube
