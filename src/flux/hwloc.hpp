// An hwloc topology, from its XML through libhwloc's objects to the graph of one node.
#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// The topology in the narrow dialect of XML that libhwloc reads without its plugins: no comments,
/// double quotes, few escapes. Throws for the faults whose line we can tell, as libhwloc never
/// does.
std::string plain_hwloc_xml(const Input& input);

/// One object of an hwloc topology.
struct HwlocObject {
  /// 0 for the machine.
  std::size_t depth = 0;
  /// hwloc's name for it ("Package", "L3Cache"), or for a device "Block", "GPU" or "CoProc".
  std::string type;
  std::int64_t logical_index = 0;
  /// For the machine, this is its host name.
  std::string name;
  /// As the file gives it, or empty: bytes of a cache, kilobytes of a block device.
  std::string size;
  /// "MAJOR:MINOR" of a block device, or empty.
  std::string device_id;
};

/// The topology that libhwloc reads from an XML file, parents first. It never looks at the machine
/// that we run on.
std::vector<HwlocObject> read_hwloc_objects(const Input& input, Warnings& warnings);

/// Reads one node's hwloc XML, and puts the node below a cluster.
Graph read_hwloc(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
