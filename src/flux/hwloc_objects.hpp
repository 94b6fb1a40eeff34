#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/input.hpp"

namespace rq {

/// One object of an hwloc topology.
struct HwlocObject {
  /// 0 for the machine.
  std::size_t depth = 0;
  /// hwloc's name for it ("Package", "L3Cache"), or for a device "Block", "GPU" or "CoProc".
  std::string type;
  std::int64_t logical_index = 0;
  /// Of the machine, its host name.
  std::string name;
  /// As the file gives it, or empty: bytes of a cache, kilobytes of a block device.
  std::string size;
  /// "MAJOR:MINOR" of a block device, or empty.
  std::string device_id;
};

/// The topology that libhwloc reads from an XML file, parents first. It never looks at the machine
/// that we run on.
std::vector<HwlocObject> read_hwloc_objects(const Input& input, Warnings& warnings);

}  // namespace rq
