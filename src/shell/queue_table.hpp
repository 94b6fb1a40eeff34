#pragma once

#include <span>
#include <string>

#include "shell/queue_desk.hpp"

// What the `queue` command prints of these jobs.

namespace rq {

std::string queue_table(QueueDesk& desk, std::span<const QueuedJob* const> jobs);
std::string queue_json(QueueDesk& desk, std::span<const QueuedJob* const> jobs);

}  // namespace rq
