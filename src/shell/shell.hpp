#pragma once

#include <string>
#include <vector>

namespace rq {

/// The whole of the program `resource-query`. Returns its exit status.
int run_resource_query(const std::vector<std::string>& arguments);

}  // namespace rq
