#pragma once

#include <cstddef>

#include "sched/dispatcher.hpp"

namespace rq {

enum class Evicting { kAllowed, kForbidden };

/// Has the effect of trying each of a queue's jobs in order, but looks at few that do not
/// start. It stops after an eviction, which calls for a new pass.
void start_all_that_fit(Dispatcher& dispatcher, std::size_t queue, Evicting evicting);

}  // namespace rq
