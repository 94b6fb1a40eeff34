// Writes an object as JSON, for a saved state.
#pragma once

#include "kube/object.hpp"

namespace rq::kube {

/// On one line, with its kind even if only its list had that, and without the API server's own
/// bookkeeping.
std::string json_of(const Object& object);

}  // namespace rq::kube
