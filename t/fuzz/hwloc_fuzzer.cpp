// Checks and rewrites the bytes as hwloc's XML. libhwloc itself runs in a process of its own, where
// a crash is an ordinary error.

#include <cstdint>

#include "flux/hwloc.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    rq::plain_hwloc_xml({"fuzz", std::string(reinterpret_cast<const char*>(data), size)});
  } catch (const rq::Error&) {
  }
  return 0;
}
