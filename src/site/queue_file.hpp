// Our own file of queues, quotas and priority classes. Errors have file, line and cause.
#pragma once

#include "sched/queue_config.hpp"

namespace rq {

/// Within the limit for such a file.
Input read_queue_text(const std::string& path, std::size_t max_bytes);
QueueConfig read_queue_file(const std::string& path, std::size_t max_bytes);
QueueConfig parse_queue_file(const Input& input);

}  // namespace rq
