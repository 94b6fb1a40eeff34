#pragma once

#include <string>
#include <vector>

namespace rq {

struct Options;
class Output;

using Serve = void (*)(const Options& options, Output& out, Output& err);

/// The whole of the program `resource-query`. Returns its exit status. Without `serve`, --serve
/// runs the program `resource-query-serve` in its place, so that no other run loads HTTP and TLS.
int run_resource_query(const std::vector<std::string>& arguments, Serve serve = nullptr);

}  // namespace rq
