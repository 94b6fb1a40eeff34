#pragma once

#include <string>

#include "io/input.hpp"

namespace rq {

/// The topology in the narrow dialect of XML that libhwloc reads without its plugins: no comments,
/// double quotes, few escapes. Throws for the faults whose line we can tell, as libhwloc never
/// does.
std::string plain_hwloc_xml(const Input& input);

}  // namespace rq
