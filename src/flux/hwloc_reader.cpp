// Makes the graph of one node from the objects of its hwloc topology.
#include <set>

#include "base/hostlist.hpp"
#include "flux/hwloc.hpp"

namespace rq {
namespace {

/// The vertex that an object becomes.
struct Resource {
  std::string type;
  std::int64_t id;
  std::string basename = type;
  Amount size = 1;
  std::string name = basename + std::to_string(id);
};

/// "cuda" of "cuda3", and "opencl1d" of "opencl1d3": each OpenCL platform lists its own cards.
std::string runtime_of(const HwlocObject& device) { return parse_host_name(device.name).basename; }

/// hwloc's other "GPU" devices are displays.
bool computes(const HwlocObject& device) {
  return device.type == "CoProc" ||
         (device.type == "GPU" && (runtime_of(device) == "rsmi" || runtime_of(device) == "nvml"));
}

/// The number by which the device's runtime knows it: 3 for "cuda3", "rsmi3" and "opencl0d3".
std::int64_t gpu_id(const HwlocObject& device) {
  for (const char* runtime : {"cuda", "rsmi", "nvml", "opencl", "ze"}) {
    if (device.name.starts_with(runtime)) return parse_host_name(device.name).id;
  }
  return device.logical_index;
}

class HwlocBuilder {
 public:
  HwlocBuilder(const std::string& file, const LoadOptions& options, Warnings& warnings)
      : file_(file), options_(options), warnings_(warnings) {}

  Graph build(const std::vector<HwlocObject>& objects) && {
    if (options_.allows("gpu")) find_gpus(objects);
    graph_.set_root(kContainment, add({"cluster", 0}));
    // The parent for each depth. The children of an object that is left out move up.
    std::vector<VertexId> parents = {graph_.root(kContainment)};
    for (const HwlocObject& object : objects) {
      parents.resize(object.depth + 1);
      VertexId v = parents.back();
      if (const auto resource = resource_of(object); resource && is_allowed(*resource)) {
        v = add(*resource);
        graph_.add_edges(kContainment, parents.back(), v);
        if (resource->type == "storage") {
          graph_.set_property(v, "LinuxDeviceID",
                              object.device_id.empty() ? "-1" : object.device_id);
        }
      }
      parents.push_back(v);
    }
    return std::move(graph_);
  }

 private:
  std::optional<Resource> resource_of(const HwlocObject& object) {
    const std::string& type = object.type;
    const std::int64_t index = object.logical_index;
    if (type == "Machine") return node_of(object);
    if (type == "Group") return Resource{"group", index};
    if (type == "NUMANode") return Resource{"numanode", index};
    if (type == "Package") return Resource{"socket", index};
    if (type == "Core") return Resource{"core", index};
    if (type == "PU") return Resource{"pu", index};
    if (type == "Block") return storage_of(object);
    if (gpus_.contains(&object)) return Resource{"gpu", gpu_id(object)};
    if (type.starts_with('L') && type.ends_with("Cache")) {
      return Resource{"cache", index, type.substr(0, 2) + "cache", size_of(object) / 1024};
    }
    return std::nullopt;
  }

  std::optional<Resource> node_of(const HwlocObject& machine) {
    if (!machine.name.empty()) {
      const auto [basename, id] = parse_host_name(machine.name);
      return Resource{"node", id, basename, 1, machine.name};
    }
    warn("the Machine object has no HostName, so there is no node: its parts go below the cluster");
    return std::nullopt;
  }

  std::optional<Resource> storage_of(const HwlocObject& device) {
    if (!options_.allows("storage")) return std::nullopt;
    if (device.size.empty()) {
      warn("block device '" + device.name + "' has no Size, and is left out");
      return std::nullopt;
    }
    return Resource{"storage", device.logical_index, "storage", size_of(device) / 1'000'000};
  }

  Amount size_of(const HwlocObject& object) const {
    const std::string digits = object.size.substr(0, object.size.find_first_not_of("0123456789"));
    if (const auto size = parse_integer(digits)) return *size;
    throw Error(file_, 0,
                object.type + " object '" + object.name + "' has the size '" + object.size +
                    "', which is not a whole number of at most 64 bits");
  }

  /// A level of cache can be asked for by its basename.
  bool is_allowed(const Resource& resource) const {
    return options_.allows(resource.type) ||
           (resource.type == "cache" && options_.allows(resource.basename));
  }

  /// Every runtime lists a card again, and a partitioned card once for each partition. So a card's
  /// gpus are those of the runtime that lists most, and of equals the vendor's own.
  void find_gpus(const std::vector<HwlocObject>& objects) {
    using Devices = std::vector<const HwlocObject*>;
    std::map<const HwlocObject*, std::map<std::string, Devices>> cards;
    Devices trail;
    for (const HwlocObject& object : objects) {
      trail.resize(object.depth);
      // A device within a device is a tile of it, such as "ze0.1".
      if (computes(object) && !trail.empty() && !computes(*trail.back())) {
        cards[trail.back()][runtime_of(object)].push_back(&object);
      }
      trail.push_back(&object);
    }
    std::map<std::int64_t, std::string> names;
    for (const auto& [card, runtimes] : cards) {
      const auto& [runtime, devices] = *std::ranges::max_element(runtimes, {}, [](const auto& r) {
        return std::tuple(r.second.size(), r.first != "nvml", !r.first.starts_with("opencl"));
      });
      if (card->type != "PCIDev" && runtimes.size() > 1) {
        warn("no PCI device says which gpus are one card, so only those named '" + runtime +
             "' count");
      }
      for (const HwlocObject* device : devices) {
        gpus_.insert(device);
        const auto [named, is_new] = names.emplace(gpu_id(*device), device->name);
        if (is_new) continue;
        warn("'" + named->second + "' and '" + device->name + "' are two gpus with one id");
      }
    }
  }

  VertexId add(const Resource& resource) {
    if (graph_.size() >= options_.max_vertices) {
      throw Error(file_, 0,
                  "the machine has more than " + std::to_string(options_.max_vertices) +
                      " vertices (raise the limit with --max-vertices)");
    }
    const TypeId type = graph_.add_type(resource.type);
    const Kind kind{.type = type, .basename = resource.basename, .size = resource.size};
    return graph_.add_vertex(graph_.add_kind_named(kind, resource.name, resource.id), resource.id,
                             type == kNode ? 0 : -1);
  }

  void warn(const std::string& remark) { warnings_.push_back(Error::located(file_, 0, remark)); }

  const std::string& file_;
  const LoadOptions& options_;
  Warnings& warnings_;
  Graph graph_;
  std::set<const HwlocObject*> gpus_;
};

}  // namespace

Graph read_hwloc(const Input& input, const LoadOptions& options, Warnings& warnings) {
  return HwlocBuilder(input.name, options, warnings).build(read_hwloc_objects(input, warnings));
}

}  // namespace rq
