// Cohorts and Volcano's queues name their parents.
#pragma once

#include <fmt/core.h>

#include "kube/object.hpp"

namespace rq::kube {

inline constexpr int kMostAncestors = 64;

/// Throws at an object that is its own ancestor, or has too many.
template <class Named>
void check_parents(const ByName<Named>& objects, const std::string& kind) {
  for (const auto& [name, object] : objects) {
    std::string way = quote_briefly(name);
    int ancestors = 0;
    for (const Named* at = &object;
         at != nullptr && !at->parent.empty() && ancestors <= kMostAncestors; ++ancestors) {
      way += " > " + quote_briefly(at->parent);
      if (at->parent == name) {
        object.origin.fail(fmt::format("the {}'s parents form a cycle: {}", kind, way));
      }
      at = find_named(objects, at->parent);
    }
  }
  for (const auto& [name, object] : objects) {
    int ancestors = 0;
    for (const Named* at = &object; at != nullptr; at = find_named(objects, at->parent)) {
      if (ancestors++ <= kMostAncestors) continue;
      object.origin.fail(fmt::format("the {} {} has more than {} ancestors", kind,
                                     quote_briefly(name), kMostAncestors));
    }
  }
}

}  // namespace rq::kube
