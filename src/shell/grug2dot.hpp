#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace rq {

/// The `grug2dot` program. `arguments` are those after its name; the result is its exit status.
int run_grug2dot(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err);

}  // namespace rq
