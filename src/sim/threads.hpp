// Runs tasks that share nothing on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace rq {

/// Calls `task` with each index below `count`, on at most `threads` threads or, for 0, on one for
/// each processor. Meanwhile `tick`, which may be empty, is called now and then on the caller's.
/// Tasks are taken in order and none is begun after one has thrown, so the error that is passed on
/// is that of the first to have one, however many threads there are.
void run_on_threads(std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& task,
                    const std::function<void()>& tick = {});

}  // namespace rq
