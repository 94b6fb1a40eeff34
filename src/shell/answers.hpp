#pragma once

#include "shell/session.hpp"

// The INFO blocks that follow a result. Their text is Fluxion's format, which scripts read.

namespace rq {

inline constexpr std::string_view kRule = "INFO: =============================\n";

/// Prints the instance's formatted placement, and the block for it.
void print_placed(Session& session, const TimedAnswer& answer);
void print_not_placed(Session& session, const TimedAnswer& answer);
void print_satisfiability(Session& session, const TimedAnswer& answer);

}  // namespace rq
