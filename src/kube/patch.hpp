// Strategic merge patches, by which a TrainJob changes its runtime.
#pragma once

#include "kube/object.hpp"

namespace rq::kube {

/// A copy of `base` with a strategic merge patch applied: maps are merged, and so are the items of
/// lists that have the same `name`. One of the two must be present.
std::shared_ptr<const Document> patched(const Field& base, const Field& patch,
                                        const std::string& file);

}  // namespace rq::kube
